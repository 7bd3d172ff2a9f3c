#include "kafka/properties.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/secret.h"
#include "topology/substitute.h"

#define VARIABLE "SLEET_KAFKA_CONFIG"

static char *trim(char *text)
{
    for (size_t len = strlen(text); len && isspace((unsigned char)text[len - 1]); len--)
        text[len - 1] = '\0';
    return text + strspn(text, " \t");
}

static bool read_line(char *line, sleet_property_fn *on_property, void *context, sleet_error *err)
{
    if (!line[0] || line[0] == '#')
        return true;
    const char *name = trim(strsep(&line, "="));
    /* Anything else may be part of a secret, which librdkafka's error would quote. */
    if (!line || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._")])
        return sleet_fail(err, SLEET_ERR_CONFIG, "a line must read name=value, with the name in lower case");
    sleet_buf value = {0};
    bool ok = sleet_substitute(trim(line), &value, err) &&
              on_property(context, (sleet_pair){name, sleet_buf_text(&value)}, err);
    sleet_buf_free(&value);
    return ok;
}

bool sleet_kafka_each_property(sleet_property_fn *on_property, void *context, sleet_error *err)
{
    const char *path = getenv(VARIABLE);
    if (!path || !*path)
        return true;
    sleet_buf text = {0};
    bool ok = sleet_read_secret(path, &text, err) || sleet_error_prefix(err, VARIABLE);
    char *rest = (char *)sleet_buf_text(&text);
    for (int number = 1; ok && rest; number++)
        ok = read_line(trim(strsep(&rest, "\n")), on_property, context, err) ||
             sleet_error_prefix(err, "%s:%d", path, number);
    sleet_buf_free(&text);
    return ok;
}
