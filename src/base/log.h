/* One line per event on standard error. Safe from any thread. Control characters are replaced. */
#ifndef SLEET_BASE_LOG_H
#define SLEET_BASE_LOG_H

#include <sleet/error.h>

typedef enum sleet_log_level {
    SLEET_LOG_INFO,
    SLEET_LOG_WARN,
    SLEET_LOG_ERROR,
    SLEET_LOG_OFF,
} sleet_log_level;

void sleet_log_set_level(sleet_log_level least);
void sleet_log(sleet_log_level level, const char *format, ...) SLEET_PRINTF(2, 3);

/* Replaces control characters, so that users' text cannot forge a line or steer a terminal. */
void sleet_make_printable(char *text);

#endif
