#ifndef SLEET_BASE_LOG_H
#define SLEET_BASE_LOG_H

#include <sleet/log.h>

/* "text", which NULL and "" also mean, or "json" for one object a line. */
bool sleet_log_set_format(const char *name, sleet_error *err);
/* Safe in a signal handler. */
bool sleet_log_is_json(void);

/* Puts '?' for each control character, line separator and byte that is not UTF-8, so that users' text
 * cannot forge a line or steer a terminal. */
void sleet_make_printable(char *text);

#endif
