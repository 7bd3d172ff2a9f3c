/* The archive as bolts see it: recent reads and writes in memory, in front of the store. A stored value ends
 * with a checksum that also covers its field, which reads BOLT:INDEX:KEY. */
#include <sleet/json.h>

#include "base/hash.h"
#include "engine/internal.h"
#include "engine/stored.h"

typedef uint32_t checksum;

typedef struct cell {
    lane *lane;
    sleet_str field;
    uint32_t hash;
} cell;

void sleet_archive_field(sleet_buf *field, const char *bolt, int64_t index, sleet_str key)
{
    sleet_buf_append_text(field, bolt);
    sleet_buf_append_text(field, ":");
    sleet_json_write_i64(field, index);
    sleet_buf_append_text(field, ":");
    sleet_buf_append(field, key.data, key.len);
}

static cell locate(sleet_collector *out, int64_t index)
{
    sleet_buf *field = &out->worker->scratch;
    field->len = 0;
    sleet_archive_field(field, out->node->id, index, out->flow->key);
    return (cell){&out->flow->shard->lanes[out->worker->index], sleet_buf_str(field),
                  (uint32_t)sleet_hash(sleet_buf_str(field), out->worker->engine->options.hash_seed)};
}

static checksum checksum_of(sleet_str field, sleet_str value)
{
    return (checksum)sleet_hash(value, sleet_hash(field, 0));
}

bool sleet_archive_check(int32_t shard, sleet_str field, sleet_str *value, sleet_error *err)
{
    value->len = value->len > sizeof(checksum) ? value->len - sizeof(checksum) : 0;
    checksum expected = checksum_of(field, *value);
    return (value->len && memcmp(value->data + value->len, &expected, sizeof expected) == 0) ||
           sleet_fail(err, SLEET_ERR_FATAL,
                      "shard %d: " SLEET_DAMAGED("archive value %.*s fails its checksum"), shard,
                      (int)field.len, field.data);
}

static bool fetch(sleet_collector *out, const cell *cell, sleet_str *value, sleet_error *err)
{
    const sleet_engine_options *options = &out->worker->engine->options;
    int32_t shard = out->flow->shard->number;
    sleet_buf *stored = &out->worker->archive_value;
    stored->len = 0;
    if (!options->read_archive(options->archive_context, shard, cell->field, stored, err))
        return false;
    *value = sleet_buf_str(stored);
    if (stored->len && !sleet_archive_check(shard, cell->field, value, err))
        return false;
    sleet_table_put(&cell->lane->archive, cell->field, cell->hash, *value);
    out->worker->pending.state_bytes += cell->field.len + value->len;
    return true;
}

bool sleet_archive_get(sleet_collector *out, int64_t index, sleet_str *value, sleet_error *err)
{
    cell cell = locate(out, index);
    sleet_entry *entry = sleet_table_find(&cell.lane->archive, cell.field, cell.hash);
    if (!entry)
        entry = sleet_table_find(&cell.lane->saving_archive, cell.field, cell.hash);
    *value = entry ? sleet_entry_str(entry) : (sleet_str){0};
    return entry || !out->worker->engine->options.read_archive || fetch(out, &cell, value, err);
}

void sleet_archive_put(sleet_collector *out, int64_t index, sleet_str value)
{
    cell cell = locate(out, index);
    sleet_table *archive = &cell.lane->archive;
    sleet_entry *entry = sleet_table_put(archive, cell.field, cell.hash, value);
    if (!out->worker->engine->options.read_archive) {
        if (value.len == 0)
            sleet_table_remove(archive, entry);
    } else if (sleet_table_touch(archive, entry)) {
        /* Like an output, and unlike a key's state, each one costs the store work of its own. */
        out->worker->pending.output_bytes += cell.field.len + value.len;
    }
}

void sleet_archive_drop(sleet_collector *out, int64_t index)
{
    sleet_archive_put(out, index, (sleet_str){0});
}

void archive_save(lane *lane, sleet_buf *changes)
{
    for (uint32_t i = 0; i < lane->archive.changed_count; i++) {
        sleet_entry *entry = lane->archive.entries[lane->archive.changed[i]];
        wire_put_str(changes, sleet_entry_key(entry));
        wire_put_varint(changes, entry->size ? entry->size + sizeof(checksum) : 0);
        if (entry->size) {
            checksum sum = checksum_of(sleet_entry_key(entry), sleet_entry_str(entry));
            sleet_buf_append(changes, sleet_entry_value(entry), entry->size);
            sleet_buf_append(changes, &sum, sizeof sum);
        }
    }
    sleet_table_free(&lane->saving_archive);
    lane->saving_archive = lane->archive;
    lane->archive = (sleet_table){0};
}
