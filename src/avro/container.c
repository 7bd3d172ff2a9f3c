#include "avro/container.h"

#include <inttypes.h>
#include <stdlib.h>

#include "avro/binary.h"
#include "avro/compression.h"
#include "avro/reader.h"

#define SYNC_BYTES 16
#define READ_BYTES (64 << 10)
#define HEADER_ENTRIES_MAX 4096

struct sleet_avro_file {
    sleet_avro_read_fn *read;
    void *context;
    sleet_buf input;
    size_t taken; /* From `input`. */
    bool ended;

    char sync[SYNC_BYTES];
    sleet_avro_expand_fn *expand;
    sleet_avro_schema *schema;
    const sleet_avro_plan *plan;
    sleet_avro_reader *reader;

    sleet_buf block;
    sleet_str unread; /* Of `block`. */
    int64_t records_left;
    uint64_t record_number;
};

static bool damaged(sleet_error *err, const char *cause)
{
    return sleet_fail(err, SLEET_ERR_FATAL, "%s", cause);
}

/* Shows `len` bytes or more, or all that the file still has. Memory grows only as bytes arrive. */
static bool peek(sleet_avro_file *file, size_t len, sleet_str *bytes, sleet_error *err)
{
    sleet_buf *input = &file->input;
    if (file->taken && input->len - file->taken < len) {
        input->len -= file->taken;
        memmove(input->data, input->data + file->taken, input->len);
        file->taken = 0;
    }
    while (!file->ended && input->len - file->taken < len) {
        size_t got = 0;
        if (!file->read(file->context, sleet_buf_reserve(input, READ_BYTES), READ_BYTES, &got, err))
            return false;
        input->len += got;
        file->ended = got == 0;
    }
    *bytes = (sleet_str){input->data + file->taken, input->len - file->taken};
    return true;
}

/* The bytes are valid until the next look at the file. */
static bool take(sleet_avro_file *file, size_t len, sleet_str *bytes, sleet_error *err)
{
    if (!peek(file, len, bytes, err))
        return false;
    if (bytes->len < len)
        return damaged(err, "it is cut short");
    bytes->len = len;
    file->taken += len;
    return true;
}

static bool take_long(sleet_avro_file *file, int64_t *number, sleet_error *err)
{
    sleet_str bytes;
    if (!peek(file, WIRE_VARINT_BYTES_MAX, &bytes, err))
        return false;
    wire_reader in = wire_read(bytes);
    *number = wire_get_signed(&in);
    file->taken += bytes.len - in.left;
    return !in.failed || damaged(err, "it is cut short");
}

static bool take_sized(sleet_avro_file *file, sleet_str *bytes, sleet_error *err)
{
    int64_t len = 0;
    if (!take_long(file, &len, err))
        return false;
    if (len < 0 || len > SLEET_AVRO_BLOCK_BYTES_MAX)
        return sleet_fail(err, SLEET_ERR_FATAL, "a part claims %" PRId64 " bytes; the limit is %d", len,
                          SLEET_AVRO_BLOCK_BYTES_MAX);
    return take(file, (size_t)len, bytes, err);
}

static bool read_entry(sleet_avro_file *file, sleet_error *err)
{
    sleet_str text = {0};
    if (!take_sized(file, &text, err))
        return false;
    bool is_schema = sleet_str_equal(text, sleet_str_of("avro.schema"));
    bool is_codec = sleet_str_equal(text, sleet_str_of("avro.codec"));
    if (!take_sized(file, &text, err))
        return false;
    if (is_schema && !file->schema)
        return (file->schema = sleet_avro_schema_parse(&text, 1, err)) != NULL;
    return !is_codec || (file->expand = sleet_avro_expander(text, err)) != NULL;
}

static bool read_entries(sleet_avro_file *file, sleet_error *err)
{
    for (int64_t total = 0;;) {
        int64_t count = 0;
        int64_t size = 0;
        if (!take_long(file, &count, err) || (count < 0 && !take_long(file, &size, err)))
            return false;
        if (count == 0)
            return true;
        for (; count; count += count < 0 ? 1 : -1) {
            if (++total > HEADER_ENTRIES_MAX)
                return damaged(err, "its header has too many entries");
            if (!read_entry(file, err))
                return false;
        }
    }
}

static bool read_header(sleet_avro_file *file, sleet_error *err)
{
    sleet_str bytes;
    if (!take(file, strlen(SLEET_AVRO_MAGIC), &bytes, err))
        return false;
    if (!sleet_str_equal(bytes, sleet_str_of(SLEET_AVRO_MAGIC)))
        return damaged(err, "it does not start as one");
    file->expand = sleet_avro_expander(sleet_str_of("null"), err);
    if (!read_entries(file, err) || !take(file, SYNC_BYTES, &bytes, err))
        return false;
    memcpy(file->sync, bytes.data, SYNC_BYTES);
    return file->schema || damaged(err, "its header has no schema");
}

sleet_avro_file *sleet_avro_file_open(sleet_avro_read_fn *read, void *context, sleet_error *err)
{
    sleet_avro_file *file = sleet_alloc(1, sizeof *file);
    file->read = read;
    file->context = context;
    if (!read_header(file, err)) {
        err->kind = SLEET_ERR_FATAL;
        sleet_error_prefix(err, "Avro file");
        sleet_avro_file_close(file);
        return NULL;
    }
    file->plan = sleet_avro_resolve(file->schema, NULL);
    file->reader = sleet_avro_reader_new(NULL, 0);
    return file;
}

void sleet_avro_file_close(sleet_avro_file *file)
{
    if (!file)
        return;
    sleet_avro_reader_free(file->reader);
    sleet_avro_schema_free(file->schema);
    sleet_buf_free(&file->input);
    sleet_buf_free(&file->block);
    free(file);
}

static bool read_block(sleet_avro_file *file, sleet_error *err)
{
    sleet_str bytes = {0};
    file->block.len = 0;
    if (!take_long(file, &file->records_left, err) || !take_sized(file, &bytes, err) ||
        !file->expand(bytes, &file->block, err) || !take(file, SYNC_BYTES, &bytes, err))
        return false;
    if (memcmp(bytes.data, file->sync, SYNC_BYTES) != 0)
        return damaged(err, "a block does not end with the file's marker");
    file->unread = sleet_buf_str(&file->block);
    return (uint64_t)file->records_left <= file->block.len ||
           damaged(err, "a block claims more records than it has bytes");
}

static bool read_record(sleet_avro_file *file, sleet_str *json, sleet_error *err)
{
    while (file->records_left == 0) {
        sleet_str next;
        if (file->unread.len)
            return damaged(err, "a block has bytes left over");
        if (!peek(file, 1, &next, err))
            return false;
        if (next.len == 0)
            return true;
        if (!read_block(file, err))
            return false;
    }
    file->records_left--;
    return sleet_avro_read_json(file->reader, file->plan, file->unread, json, &file->unread, err);
}

bool sleet_avro_file_next(sleet_avro_file *file, sleet_str *json, sleet_error *err)
{
    *json = (sleet_str){0};
    file->record_number++;
    if (read_record(file, json, err))
        return true;
    err->kind = SLEET_ERR_FATAL;
    return sleet_error_prefix(err, "Avro file, at record %" PRIu64, file->record_number);
}
