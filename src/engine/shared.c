/* The shared maps as bolts see them. Puts wait in their lane, where a later one replaces an earlier. */
#include "base/hash.h"
#include "engine/internal.h"

#define NAME_AND_KEY_BYTES_MAX 16384

void sleet_shared_put(sleet_collector *out, const char *map, sleet_str key, sleet_str value)
{
    worker *self = out->worker;
    sleet_buf *packed = &self->scratch;
    packed->len = 0;
    wire_put_str(packed, sleet_str_of(map));
    wire_put_str(packed, key);
    size_t name_len = packed->len;
    if (name_len > NAME_AND_KEY_BYTES_MAX) {
        sleet_error why;
        sleet_reject(&why, "too_large", "a key of %zu bytes is too large for %s", key.len, map);
        publish_reject(self, out->flow, NULL, &why);
        return;
    }
    wire_put_varint(packed, value.data ? value.len + 1 : 0);
    if (value.data)
        sleet_buf_append(packed, value.data, value.len);

    sleet_table *puts = &out->flow->shard->lanes[self->index].shared;
    sleet_str name = {packed->data, name_len};
    size_t before = puts->bytes;
    sleet_table_put(puts, name, (uint32_t)sleet_hash(name, self->engine->options.hash_seed),
                    (sleet_str){packed->data + name_len, packed->len - name_len});
    if (puts->bytes > before)
        self->pending.output_bytes += puts->bytes - before;
}

bool sleet_shared_get(sleet_collector *out, const char *map, sleet_str key, sleet_str *value,
                      sleet_error *err)
{
    const sleet_engine_options *options = &out->worker->engine->options;
    sleet_buf *stored = &out->worker->shared_value;
    bool found = false;
    stored->len = 0;
    sleet_buf_reserve(stored, 0);
    if (!options->read_shared(options->shared_context, sleet_str_of(map), key, stored, &found, err))
        return false;
    *value = found ? sleet_buf_str(stored) : (sleet_str){0};
    return true;
}

void sleet_shard_take_shared(sleet_shard *shard, sleet_buf *packed)
{
    for (lane *each = shard->lanes; each < shard->lanes + shard->engine->graph->workers; each++) {
        for (uint32_t i = 0; i < each->shared.count; i++) {
            sleet_entry *entry = each->shared.entries[i];
            sleet_buf_append(packed, entry->bytes, entry->key_len);
            sleet_buf_append(packed, sleet_entry_value(entry), entry->size);
        }
        sleet_table_free(&each->shared);
    }
}

sleet_shared_change *sleet_shared_changes(sleet_str packed, size_t *count)
{
    sleet_buf changes = {0};
    for (wire_reader reader = wire_read(packed); reader.left;) {
        sleet_shared_change change = {.map = wire_get_str(&reader)};
        change.key = wire_get_str(&reader);
        uint64_t size = wire_get_varint(&reader);
        if (size)
            change.value = wire_get_bytes(&reader, size - 1);
        sleet_buf_append(&changes, &change, sizeof change);
    }
    *count = changes.len / sizeof(sleet_shared_change);
    return (sleet_shared_change *)changes.data;
}
