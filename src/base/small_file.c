#include "base/small_file.h"

#include <errno.h>
#include <stdio.h>

bool sleet_read_small_file(const char *path, size_t max_bytes, sleet_buf *text, sleet_error *err)
{
    char *room = sleet_buf_reserve(text, max_bytes);
    FILE *file = fopen(path, "rbe");
    if (file)
        text->len += fread(room, 1, max_bytes, file);
    bool ok = (file && !ferror(file)) ||
              sleet_fail(err, SLEET_ERR_CONFIG, "cannot read the file: %s", strerror(errno));
    if (file)
        fclose(file);
    return ok;
}
