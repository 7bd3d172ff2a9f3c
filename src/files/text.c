#include "files/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define READ_BYTES (256 << 10)
#define MARK_BYTES_MAX 4
#define UTF8_BYTES_MAX 4

static bool convert(struct text *text, sleet_error *err)
{
    char *from = text->encoded.data;
    size_t room = text->encoded.len * UTF8_BYTES_MAX;
    char *to = sleet_buf_reserve(&text->bytes, room);
    size_t result = iconv(text->converter, &from, &text->encoded.len, &to, &room);
    if (result == SIZE_MAX && (errno != EINVAL || text->ended))
        return sleet_fail(err, SLEET_ERR_FATAL, "it is not %s text; see --encoding", text->encoding);
    text->bytes.len = (size_t)(to - text->bytes.data);
    memmove(text->encoded.data, from, text->encoded.len);
    return true;
}

bool sleet_text_fill(struct text *text, sleet_error *err)
{
    if (text->used && !text->held) {
        text->bytes.len -= text->used;
        memmove(text->bytes.data, text->bytes.data + text->used, text->bytes.len);
        text->used = 0;
    }
    sleet_buf *into = text->encoding ? &text->encoded : &text->bytes;
    ssize_t got = read(text->fd, sleet_buf_reserve(into, READ_BYTES), READ_BYTES);
    if (got < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot read it: %s", strerror(errno));
    into->len += (size_t)got;
    text->bytes_read += (uint64_t)got;
    text->ended = got == 0;
    return !text->encoding || convert(text, err);
}

bool sleet_text_is_ready(const struct text *text, int wait_ms)
{
    return poll(&(struct pollfd){.fd = text->fd, .events = POLLIN}, 1, wait_ms) > 0;
}

static bool start_converting(struct text *text, const char *encoding, sleet_error *err)
{
    text->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)text->converter == -1)
        return sleet_fail(err, SLEET_ERR_CONFIG, "--encoding: \"%s\" is not among those of `iconv -l`",
                          encoding);
    text->encoding = encoding;
    text->encoded = text->bytes;
    text->bytes = (sleet_buf){0};
    return convert(text, err);
}

bool sleet_text_open(struct text *text, const char *path, const char *encoding, sleet_error *err)
{
    text->fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (text->fd < 0 || fstat(text->fd, &status) != 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot open it: %s", strerror(errno));
    text->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;

    do {
        if (!sleet_text_fill(text, err))
            return false;
    } while (!text->ended && text->bytes.len < MARK_BYTES_MAX &&
             !memchr(text->bytes.data, '\n', text->bytes.len));

    sleet_str start = text_rest(text);
    if (take_prefix(&start, BYTE_ORDER_MARK)) {
        text->bytes.len = start.len;
        memmove(text->bytes.data, start.data, start.len);
        return true;
    }
    if (take_prefix(&start, "\xFF\xFE") || take_prefix(&start, "\xFE\xFF"))
        encoding = "UTF-16";
    return !encoding || start_converting(text, encoding, err);
}

void sleet_text_close(struct text *text)
{
    if (text->fd >= 0)
        close(text->fd);
    if (text->encoding)
        iconv_close(text->converter);
    sleet_buf_free(&text->bytes);
    sleet_buf_free(&text->encoded);
}

/* The last byte of the first line's end, or `rest.len`. */
static size_t find_line_end(const struct text *text, sleet_str rest)
{
    if (!text->lone_returns) {
        const char *end = memchr(rest.data + text->searched, '\n', rest.len - text->searched);
        return end ? (size_t)(end - rest.data) : rest.len;
    }
    for (size_t at = text->searched; at < rest.len; at++)
        if (rest.data[at] == '\n' ||
            (rest.data[at] == '\r' && at + 1 < rest.len && rest.data[at + 1] != '\n'))
            return at;
    return rest.len;
}

bool sleet_text_line(struct text *text, sleet_str *line)
{
    sleet_str rest = text_rest(text);
    if (rest.len == 0)
        return false;
    size_t end = find_line_end(text, rest);
    if (end == rest.len && !text->ended) {
        size_t kept_max = text->line_bytes_max + 8; /* Still too long without a mark and a carriage return. */
        size_t kept = rest.len < kept_max ? rest.len : kept_max;
        text->bytes.len = text->used + kept;
        text->searched = kept - 1;
        return false;
    }
    text->used += end + (end < rest.len);
    text->searched = 0;
    text->line++;
    *line = (sleet_str){rest.data, end - (end && rest.data[end - 1] == '\r')};
    take_prefix(line, BYTE_ORDER_MARK); /* Files that were joined have several. */
    return true;
}

void sleet_text_rewind(struct text *text)
{
    text->used = text->searched = 0;
    text->line = 0;
}
