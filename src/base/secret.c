#include "base/secret.h"

#include <stdlib.h>

#include "base/small_file.h"
#include "base/text.h"

#define BYTES_MAX (1 << 20)

bool sleet_read_secret(const char *path, sleet_buf *text, sleet_error *err)
{
    sleet_buf file = {0};
    bool ok = sleet_read_small_file(path, BYTES_MAX + 1, &file, err);
    if (ok && file.len > BYTES_MAX)
        ok = sleet_fail(err, SLEET_ERR_CONFIG, "the file is over %d MiB", BYTES_MAX >> 20);
    if (ok && strlen(sleet_buf_text(&file)) < file.len)
        ok = sleet_fail(err, SLEET_ERR_CONFIG, "the file holds a zero byte: save it as UTF-8 text");
    if (ok) {
        sleet_str secret = without_byte_order_mark(sleet_buf_str(&file));
        while (secret.len && strchr(" \t\r\n", secret.data[secret.len - 1]))
            secret.len--;
        sleet_buf_append(text, secret.data, secret.len);
        /* Or a failed export would quietly turn a channel off. */
        ok = secret.len || sleet_fail(err, SLEET_ERR_CONFIG, "the file is empty");
    }
    sleet_buf_free(&file);
    return ok;
}

bool sleet_read_variable(const char *name, sleet_buf *value, bool *is_set, sleet_error *err)
{
    char *file_variable = sleet_format("%s_FILE", name);
    const char *direct = getenv(name);
    const char *path = getenv(file_variable);
    bool from_file = !(direct && *direct) && path && *path;
    bool ok =
        !from_file || sleet_read_secret(path, value, err) || sleet_error_prefix(err, "%s", file_variable);
    if (direct)
        sleet_buf_append_text(value, direct);
    if (is_set)
        *is_set = direct || from_file;
    free(file_variable);
    return ok;
}
