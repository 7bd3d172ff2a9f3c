/* Secrets from files and from the environment. Errors are SLEET_ERR_CONFIG, and quote neither a secret nor
 * a path, which may be a secret put in the wrong place. */
#ifndef SLEET_BASE_SECRET_H
#define SLEET_BASE_SECRET_H

#include <sleet/buffer.h>

/* Appends a small text file, less a byte order mark and the white space at its end. It must not be empty. */
bool sleet_read_secret(const char *path, sleet_buf *text, sleet_error *err);

/* Appends the environment variable `name`, or if that is unset or empty, the file that NAME_FILE names.
 * `is_set` tells whether either is there, and may be NULL. */
bool sleet_read_variable(const char *name, sleet_buf *value, bool *is_set, sleet_error *err);

#endif
