/* One line per event on standard error. Safe from any thread. Control characters are replaced. */
#ifndef SLEET_LOG_H
#define SLEET_LOG_H

#include <sleet/error.h>

typedef enum sleet_log_level {
    SLEET_LOG_INFO,
    SLEET_LOG_WARN,
    SLEET_LOG_ERROR,
    SLEET_LOG_OFF,
} sleet_log_level;

void sleet_log_set_level(sleet_log_level least);
void sleet_log(sleet_log_level level, const char *format, ...) SLEET_PRINTF(2, 3);

#endif
