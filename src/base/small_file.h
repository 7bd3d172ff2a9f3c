#ifndef SLEET_BASE_SMALL_FILE_H
#define SLEET_BASE_SMALL_FILE_H

#include <sleet/buffer.h>

/* Appends a file's first `max_bytes`. The error is SLEET_ERR_CONFIG, and does not name the file. */
bool sleet_read_small_file(const char *path, size_t max_bytes, sleet_buf *text, sleet_error *err);

#endif
