/* Emits the lines of a file, as far as it went when it was first opened. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "components/registry.h"
#include "components/value.h"

#define CHUNK_BYTES (64 << 10)

struct file_config {
    const char *path;
    size_t kept_max; /* Of one line. */
};

struct file {
    const struct file_config *config;
    int fd;
    off_t size;
    int64_t line_count; /* -1 until the file is open. */

    int64_t next_line;
    off_t next_chunk;
    sleet_str unread; /* In `chunk`. */
    char chunk[CHUNK_BYTES];
};

static const sleet_option options[] = {
    {.name = "path",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct file_config, path),
     .help = "A UTF-8 text file, relative to the working directory."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "value", .type = SLEET_STRING},
    {.name = "line", .type = SLEET_I64},
    {0},
};

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    (void)err;
    struct file_config *config = memory;
    /* What is kept of a longer line is still too long without a mark and a carriage return, so the engine
     * rejects it. */
    config->kept_max = setup->max_record_bytes + 8;
    return true;
}

static void *open_spout(const void *config)
{
    struct file *file = sleet_alloc(1, sizeof *file);
    file->config = config;
    file->fd = -1;
    file->line_count = -1;
    return file;
}

static void close_spout(void *self)
{
    struct file *file = self;
    if (file->fd >= 0)
        close(file->fd);
    free(file);
}

static bool fail_file(const struct file *file, const char *cause, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL, "cannot read %s: %s", file->config->path, cause);
}

static bool has_more(const struct file *file)
{
    return file->unread.len > 0 || file->next_chunk < file->size;
}

static bool fill(struct file *file, sleet_error *err)
{
    if (file->unread.len > 0)
        return true;
    off_t left = file->size - file->next_chunk;
    ssize_t got =
        pread(file->fd, file->chunk, left < CHUNK_BYTES ? (size_t)left : CHUNK_BYTES, file->next_chunk);
    if (got <= 0)
        return fail_file(file, got < 0 ? strerror(errno) : "it changed while it was being read", err);
    file->unread = (sleet_str){file->chunk, (size_t)got};
    file->next_chunk += got;
    return true;
}

/* Moves past one line, and appends up to `room` of its bytes to `value`. */
static bool take_line(struct file *file, sleet_buf *value, size_t room, sleet_error *err)
{
    const char *newline;
    do {
        if (!fill(file, err))
            return false;
        sleet_str unread = file->unread;
        newline = memchr(unread.data, '\n', unread.len);
        size_t len = newline ? (size_t)(newline - unread.data) : unread.len;
        size_t kept = len < room ? len : room;
        if (kept)
            sleet_buf_append(value, unread.data, kept);
        room -= kept;
        len += newline != NULL;
        file->unread = (sleet_str){unread.data + len, unread.len - len};
    } while (!newline && has_more(file));
    file->next_line++;
    return true;
}

static void start_over(struct file *file)
{
    file->next_line = 0;
    file->next_chunk = 0;
    file->unread.len = 0;
}

/* UTF-16 is refused whole, because most of its lines would pass for UTF-8. */
static bool check_encoding(struct file *file, sleet_error *err)
{
    if (file->size < 2)
        return true;
    if (!fill(file, err))
        return false;
    return (memcmp(file->chunk, "\xFF\xFE", 2) != 0 && memcmp(file->chunk, "\xFE\xFF", 2) != 0) ||
           fail_file(file, "it is UTF-16; save it as UTF-8", err);
}

static bool open_file(struct file *file, sleet_error *err)
{
    if (file->line_count >= 0)
        return true;
    /* Without O_NONBLOCK a named pipe would block here, before it can be refused. */
    if (file->fd < 0)
        file->fd = open(file->config->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return fail_file(file, strerror(errno), err);
    if (!S_ISREG(status.st_mode))
        return fail_file(file, "it is not a regular file; `sleet replay` can read a pipe", err);
    file->size = status.st_size;
    start_over(file);
    if (!check_encoding(file, err))
        return false;
    while (has_more(file)) {
        if (!take_line(file, NULL, 0, err))
            return false;
    }
    file->line_count = file->next_line;
    return true;
}

static bool count(void *self, int64_t *records, sleet_error *err)
{
    struct file *file = self;
    if (!open_file(file, err))
        return false;
    *records = file->line_count;
    return true;
}

static bool fetch(void *self, int64_t index, sleet_buf *value, sleet_error *err)
{
    struct file *file = self;
    if (!open_file(file, err))
        return false;
    if (index < file->next_line)
        start_over(file);
    while (file->next_line < index) {
        if (!take_line(file, NULL, 0, err))
            return false;
    }
    size_t start = value->len;
    if (!take_line(file, value, file->config->kept_max, err))
        return false;
    if (value->len == start)
        return true;

    /* On any line, as files are often joined with cat. */
    sleet_str line = without_byte_order_mark((sleet_str){value->data + start, value->len - start});
    if (line.len && line.data[line.len - 1] == '\r')
        line.len--;
    memmove(value->data + start, line.data, line.len);
    value->len = start + line.len;
    return true;
}

static bool read_line(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)self;
    /* A replayed record's offset is its line already; a source's records count from 0. */
    int64_t line = record->offset + !sleet_is_replay(out);
    if (!sleet_is_utf8(record->value))
        return sleet_reject(err, "malformed", "line %" PRId64 " is not valid UTF-8", line);
    sleet_value row[] = {sleet_string(record->value), sleet_i64(line)};
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

const sleet_spout_type sleet_file_spout = {
    .component =
        {
            .name = "file",
            .help = "Emits each line of a text file once.",
            .outputs = outputs,
            .config_size = sizeof(struct file_config),
            .options = options,
            .declare = declare,
            .open = open_spout,
            .close = close_spout,
        },
    .read = read_line,
    .count = count,
    .fetch = fetch,
};
