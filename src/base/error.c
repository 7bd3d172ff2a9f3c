#include <sleet/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool sleet_fail(sleet_error *err, sleet_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->kind = kind;
    err->reason = "failed";
    return false;
}

bool sleet_reject(sleet_error *err, const char *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->kind = SLEET_ERR_INPUT;
    err->reason = reason;
    return false;
}

bool sleet_error_prefix(sleet_error *err, const char *format, ...)
{
    char cause[sizeof err->message];
    memcpy(cause, err->message, sizeof cause);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);

    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s", cause);
    return false;
}
