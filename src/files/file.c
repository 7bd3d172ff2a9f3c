#include "files/file.h"

#include <stdlib.h>

#include "avro/container.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/wire.h"
#include "files/format.h"
#include "files/rows.h"
#include "files/spool.h"
#include "files/values.h"
#include "temperature/unpack.h"

#define BATCH_BYTES (256 << 10)

/* Lines that have not shown their order within either are taken as they come. */
#define UNDECIDED_BATCHES_MAX 32
#define UNDECIDED_PIPE_MS 500

struct sleet_file {
    sleet_file_options options;
    sleet_file_format format;
    struct text text;
    struct values values;
    struct table *table;
    sleet_avro_file *avro;
    int64_t avro_count;
    bool drained; /* The text's buffer holds no more items. */
    bool all_read;

    bool spools; /* Until the order is known. */
    int64_t opened_ms;
    bool backward;
    struct spool spool;
    size_t spool_taken;
    struct unpacker *unpacker; /* Finds the times of JSON records. */
    struct course course;

    /* The current batch. */
    sleet_buf packed;
    sleet_buf items;
    sleet_buf rows;
    sleet_buf records;
};

static bool supply_avro(void *context, char *bytes, size_t capacity, size_t *len, sleet_error *err)
{
    struct text *text = context;
    if (text_rest(text).len == 0 && !text->ended && !sleet_text_fill(text, err))
        return false;
    sleet_str rest = text_rest(text);
    *len = rest.len < capacity ? rest.len : capacity;
    memcpy(bytes, rest.data, *len);
    text->used += *len;
    return true;
}

static bool start(sleet_file *file, sleet_error *err)
{
    const sleet_file_options *options = &file->options;
    struct file_layout layout;
    if (!sleet_text_open(&file->text, options->path, options->encoding, err) ||
        !sleet_format_find(&file->text, options, &layout, err))
        return false;
    file->format = layout.format;
    file->values.opens_arrays = layout.opens_arrays;
    if (file->format == SLEET_FILE_CSV)
        file->table = sleet_rows_new(options->shape, &layout.columns);
    else if (options->shape && options->order == SLEET_ORDER_AUTO)
        file->unpacker = sleet_unpacker_new(options->shape, NULL);
    file->opened_ms = sleet_steady_ms();
    file->spools = file->table || file->unpacker || options->order == SLEET_ORDER_NEWEST_FIRST;
    return file->format != SLEET_FILE_AVRO ||
           (file->avro = sleet_avro_file_open(supply_avro, &file->text, err));
}

sleet_file *sleet_file_open(const sleet_file_options *options, sleet_error *err)
{
    sleet_file *file = sleet_alloc(1, sizeof *file);
    file->options = *options;
    file->text.line_bytes_max = options->record_bytes_max;
    if (start(file, err))
        return file;
    sleet_error_prefix(err, "%s", options->name);
    sleet_file_close(file);
    return NULL;
}

void sleet_file_close(sleet_file *file)
{
    if (!file)
        return;
    sleet_avro_file_close(file->avro);
    sleet_rows_free(file->table);
    sleet_unpacker_free(file->unpacker);
    sleet_course_clear(&file->course);
    sleet_spool_free(&file->spool);
    sleet_text_close(&file->text);
    sleet_buf_free(&file->packed);
    sleet_buf_free(&file->items);
    sleet_buf_free(&file->rows);
    sleet_buf_free(&file->records);
    free(file);
}

static bool next_item(sleet_file *file, struct item *item, sleet_error *err)
{
    *item = (struct item){0};
    if (file->table)
        return sleet_rows_next(file->table, &file->text, &file->course, item, err);
    if (file->format == SLEET_FILE_JSON)
        return sleet_values_next(&file->values, &file->text, item, err);
    if (file->avro) {
        item->line = ++file->avro_count;
        return sleet_avro_file_next(file->avro, &item->value, err);
    }
    if (sleet_text_line(&file->text, &item->value))
        item->line = file->text.line;
    return true;
}

static bool has_rising_lines(const sleet_file *file)
{
    return file->format == SLEET_FILE_LINES && file->course.forward;
}

/* By the message's first reading. */
static void follow_time(sleet_file *file, sleet_str message)
{
    struct reading reading;
    sleet_error ignored;
    if (sleet_unpack_start(file->unpacker, message, NULL, &ignored) &&
        sleet_unpack_next(file->unpacker, sleet_wall_ms(), &reading, &ignored) == UNPACKED_READING)
        sleet_course_step(&file->course, sleet_course_find(&file->course, reading.device), reading.at_ms);
}

/* Takes what at most one read gives. Items that have to outlast the text's buffer are packed. */
static bool read_batch(sleet_file *file, sleet_error *err)
{
    if (file->drained && !sleet_text_fill(&file->text, err))
        return false;
    file->drained = false;
    for (struct item item; file->packed.len < BATCH_BYTES;) {
        if (!next_item(file, &item, err))
            return false;
        if (!item.value.data) {
            file->drained = true;
            file->all_read = file->avro || file->text.ended;
            break;
        }
        if (!file->spools && !file->avro) {
            sleet_buf_append(&file->items, &item, sizeof item);
            continue;
        }
        if (file->unpacker && !has_rising_lines(file))
            follow_time(file, item.value);
        wire_put_signed(&file->packed, item.line);
        wire_put_str(&file->packed, item.value);
        wire_put_str(&file->packed, item.original);
    }
    return true;
}

/* Late readings arrive as lines, so those are turned only if all of them run backward. */
static bool knows_order(const sleet_file *file)
{
    if (file->all_read || has_rising_lines(file))
        return true;
    if (file->format != SLEET_FILE_LINES || !file->unpacker || sleet_course_is_only_backward(&file->course))
        return false;
    int64_t left_ms = file->opened_ms + UNDECIDED_PIPE_MS - sleet_steady_ms();
    return file->spool.count >= UNDECIDED_BATCHES_MAX ||
           (file->drained && !sleet_text_is_ready(&file->text, left_ms > 0 ? (int)left_ms : 0));
}

static bool settle(sleet_file *file, sleet_error *err)
{
    if (file->table && !sleet_rows_settle(file->table, file->options.name, err))
        return false;
    file->backward = file->options.order == SLEET_ORDER_NEWEST_FIRST;
    if (file->options.order == SLEET_ORDER_AUTO &&
        (file->format == SLEET_FILE_LINES ? sleet_course_is_only_backward(&file->course)
                                          : sleet_course_is_backward(&file->course))) {
        sleet_log(SLEET_LOG_INFO, "%s: it has its newest reading first, so it is read from the end",
                  file->options.name);
        file->backward = true;
    }
    sleet_course_clear(&file->course);
    file->spools = false;
    return true;
}

/* Leaves the next batch in `items` or `packed`, or nothing. */
static bool advance(sleet_file *file, sleet_error *err)
{
    file->packed.len = file->items.len = 0;
    if (file->spools)
        return read_batch(file, err) && sleet_spool_add(&file->spool, &file->packed, err) &&
               (!knows_order(file) || settle(file, err));
    if (file->spool_taken == file->spool.count)
        return read_batch(file, err);
    size_t taken = file->spool_taken++;
    return sleet_spool_get(&file->spool, file->backward ? file->spool.count - 1 - taken : taken,
                           &file->packed, err);
}

static size_t unpack_items(sleet_file *file)
{
    for (wire_reader packed = wire_read(sleet_buf_str(&file->packed)); packed.left;) {
        struct item item = {.line = wire_get_signed(&packed)};
        item.value = wire_get_str(&packed);
        item.original = wire_get_str(&packed);
        sleet_buf_append(&file->items, &item, sizeof item);
    }
    return file->items.len / sizeof(struct item);
}

bool sleet_file_next(sleet_file *file, sleet_file_batch *batch, sleet_error *err)
{
    if (!advance(file, err))
        return sleet_error_prefix(err, "%s", file->options.name);

    size_t item_count = unpack_items(file);
    const struct item *items = (const void *)file->items.data;
    sleet_record *records = (void *)sleet_buf_reserve(&file->records, item_count * sizeof *records);
    size_t count = 0;
    file->rows.len = 0;
    for (size_t i = 0; i < item_count; i++) {
        const struct item *item = &items[file->backward ? item_count - 1 - i : i];
        size_t before = file->rows.len;
        if (!file->table)
            records[count++] = (sleet_record){.value = item->value, .offset = item->line};
        else if (sleet_rows_write(file->table, item, &file->course, &file->rows))
            records[count++] = (sleet_record){.value.len = file->rows.len - before, .offset = item->line};
    }
    /* Only now has `rows` stopped moving. */
    for (size_t i = 0, at = 0; file->table && i < count; at += records[i++].value.len)
        records[i].value.data = file->rows.data + at;

    *batch = (sleet_file_batch){records, count, file->all_read && file->spool_taken == file->spool.count};
    return true;
}

bool sleet_file_is_table(const sleet_file *file)
{
    return file->table != NULL;
}

static int by_line(const void *line, const void *item)
{
    int64_t wanted = *(const int64_t *)line;
    int64_t found = ((const struct item *)item)->line;
    return (wanted > found) - (wanted < found);
}

bool sleet_file_row(const sleet_file *file, int64_t line, sleet_str *text)
{
    if (!file->table || file->items.len == 0)
        return false;
    const struct item *item =
        bsearch(&line, file->items.data, file->items.len / sizeof *item, sizeof *item, by_line);
    if (item)
        *text = item->original;
    return item != NULL;
}

double sleet_file_progress(const sleet_file *file)
{
    if (file->all_read && file->spool_taken < file->spool.count)
        return 0.5 + 0.5 * (double)file->spool_taken / (double)file->spool.count;
    if (file->text.size == 0)
        return -1;
    return (double)file->text.bytes_read / (double)file->text.size * (file->spools ? 0.5 : 1);
}
