#include "cli/lines.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES (256 << 10)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static void add_line(cli_lines *lines, sleet_str line)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (line.len >= mark && memcmp(line.data, BYTE_ORDER_MARK, mark) == 0)
        line = (sleet_str){line.data + mark, line.len - mark};
    if (line.len && line.data[line.len - 1] == '\r')
        line.len--;
    lines->blank_count += sleet_str_is_blank(line);
    sleet_record record = {.value = line, .offset = ++lines->line_number};
    sleet_buf_append(&lines->records, &record, sizeof record);
}

bool cli_lines_next(cli_lines *lines, const sleet_record **records, size_t *count, sleet_error *err)
{
    sleet_buf *text = &lines->text;
    size_t kept = text->len - lines->used;
    size_t kept_max = lines->line_bytes_max + 8; /* Still too long without a mark and a carriage return. */
    kept = kept < kept_max ? kept : kept_max;
    if (lines->used)
        memmove(text->data, text->data + lines->used, kept);
    text->len = kept;
    lines->used = lines->records.len = 0;

    ssize_t got = read(lines->fd, sleet_buf_reserve(text, READ_BYTES), READ_BYTES);
    if (got < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s", strerror(errno));
    text->len += (size_t)got;
    lines->ended = got == 0;

    for (const char *end; (end = memchr(text->data + kept, '\n', text->len - kept)) != NULL;) {
        kept = (size_t)(end - text->data) + 1;
        add_line(lines, (sleet_str){text->data + lines->used, kept - 1 - lines->used});
        lines->used = kept;
    }
    if (lines->ended && lines->used < text->len)
        add_line(lines, (sleet_str){text->data + lines->used, text->len - lines->used});
    *records = (const sleet_record *)lines->records.data;
    *count = lines->records.len / sizeof(sleet_record);
    return true;
}

void cli_lines_free(cli_lines *lines)
{
    sleet_buf_free(&lines->text);
    sleet_buf_free(&lines->records);
}
