/* A file or a pipe as UTF-8 text, a buffer at a time. */
#ifndef SLEET_FILES_TEXT_H
#define SLEET_FILES_TEXT_H

#include <iconv.h>
#include <stdint.h>

#include <sleet/buffer.h>

/* Starts zeroed but for `line_bytes_max`. */
struct text {
    size_t line_bytes_max; /* Of a longer line only a little more than this is kept. */
    bool lone_returns;     /* A carriage return alone ends a line too. */
    bool held;             /* What was taken is kept, for sleet_text_rewind. */

    sleet_buf bytes;
    size_t used;
    size_t searched; /* After `used`, this many bytes hold no line end. */
    int64_t line;    /* The last one taken. */
    bool ended;      /* Nothing more will be added to `bytes`. */
    uint64_t bytes_read;
    uint64_t size; /* 0 for a pipe. */

    int fd;
    const char *encoding; /* NULL for UTF-8. */
    iconv_t converter;
    sleet_buf encoded;
};

/* "-" is standard input. A byte order mark overrules `encoding`, which may be NULL. Close the text whatever
 * the outcome. */
bool sleet_text_open(struct text *text, const char *path, const char *encoding, sleet_error *err);
void sleet_text_close(struct text *text);

/* Adds what one read gives. What was taken before is no longer valid. */
bool sleet_text_fill(struct text *text, sleet_error *err);

/* Whether a fill would not have to wait, after up to `wait_ms`. */
bool sleet_text_is_ready(const struct text *text, int wait_ms);

/* Takes a line, without its end. False when the buffer holds no whole one. */
bool sleet_text_line(struct text *text, sleet_str *line);

void sleet_text_rewind(struct text *text);

static inline sleet_str text_rest(const struct text *text)
{
    return (sleet_str){text->bytes.data + text->used, text->bytes.len - text->used};
}

#endif
