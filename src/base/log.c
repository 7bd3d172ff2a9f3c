#include "base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistr.h>

#include "base/clock.h"

#define MESSAGE_BYTES 2048

static _Atomic sleet_log_level least_level = SLEET_LOG_INFO;
static _Atomic bool as_json;

void sleet_log_set_level(sleet_log_level least)
{
    least_level = least;
}

bool sleet_log_set_format(const char *name, sleet_error *err)
{
    as_json = name && strcmp(name, "json") == 0;
    return as_json || !name || !name[0] || strcmp(name, "text") == 0 ||
           sleet_fail(err, SLEET_ERR_CONFIG, "expected text or json, not \"%s\"", name);
}

bool sleet_log_is_json(void)
{
    return as_json;
}

static bool is_printable(ucs4_t code)
{
    return code >= ' ' && (code < 0x7f || code > 0x9f) && code != 0x2028 && code != 0x2029;
}

void sleet_make_printable(char *text)
{
    char *to = text;
    for (const char *end = text + strlen(text); text < end;) {
        ucs4_t code = 0;
        int decoded = u8_mbtoucr(&code, (const uint8_t *)text, (size_t)(end - text));
        size_t len = decoded > 0 ? (size_t)decoded : 1;
        if (decoded > 0 && is_printable(code))
            to = (char *)memmove(to, text, len) + len;
        else
            *to++ = '?';
        text += len;
    }
    *to = '\0';
}

/* Without the JSON writer, which allocates: running out of memory is logged too. */
static void print_json(const char *time, const char *level, const char *printable)
{
    char escaped[2 * MESSAGE_BYTES];
    char *to = escaped;
    for (; *printable; printable++) {
        if (*printable == '"' || *printable == '\\')
            *to++ = '\\';
        *to++ = *printable;
    }
    *to = '\0';
    fprintf(stderr, "{\"time\":\"%s\",\"level\":\"%s\",\"message\":\"%s\"}\n", time, level, escaped);
}

void sleet_log(sleet_log_level level, const char *format, ...)
{
    static const char *const names[] = {"info", "warning", "error"};
    if (level < least_level || level >= SLEET_LOG_OFF)
        return;

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sleet_make_printable(message);

    int64_t now_ms = sleet_wall_ms();
    time_t seconds = (time_t)(now_ms / 1000);
    struct tm parts;
    char stamp[32];
    size_t len = strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(stamp + len, sizeof stamp - len, ".%03dZ", (int)(now_ms % 1000));
    if (as_json)
        print_json(stamp, names[level], message);
    else
        fprintf(stderr, "%s %s %s\n", stamp, names[level], message);
}
