#include "base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"

static _Atomic sleet_log_level least_level = SLEET_LOG_INFO;

void sleet_log_set_level(sleet_log_level least)
{
    least_level = least;
}

void sleet_make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = '?';
}

void sleet_log(sleet_log_level level, const char *format, ...)
{
    static const char *const names[] = {"info", "warning", "error"};
    if (level < least_level || level >= SLEET_LOG_OFF)
        return;

    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sleet_make_printable(message);

    int64_t now_ms = sleet_wall_ms();
    time_t seconds = (time_t)(now_ms / 1000);
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    fprintf(stderr, "%s.%03dZ %s %s\n", stamp, (int)(now_ms % 1000), names[level], message);
}
