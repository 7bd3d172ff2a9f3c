/*
 * Stores a shard's keyed state as a list of blobs, each holding the keys that one checkpoint changed.
 *
 * The list is kept short without ever writing a whole snapshot at once. Once every key has been written in
 * the current generation, the blobs before that generation are spent and the next begins. Busy keys get there
 * by themselves; idle ones are copied along, a few per checkpoint, when the list has grown too long.
 *
 * A blob is its sequence number, then sections: a bolt's id, and its keys with timer and state, up to a zero.
 * A key with no state was forgotten.
 */
#include "base/hash.h"
#include "engine/internal.h"
#include "engine/stored.h"

#define LIST_TO_STATE_RATIO 3
#define LIST_SLACK_BYTES (32 << 10)
#define KEY_OVERHEAD_BYTES 12
#define BLOB_OVERHEAD_BYTES 64
#define COPIES_MIN 1024

static void write_key(sleet_shard *shard, const sleet_table *table, sleet_entry *entry, sleet_buf *blob)
{
    wire_put_varint(blob, entry->key_len + 1U);
    sleet_buf_append(blob, entry->bytes, entry->key_len);
    wire_put_word(blob, (uint64_t)table->timers[entry->index]);
    wire_put_str(blob, entry->forgotten ? (sleet_str){0} : sleet_entry_str(entry));
    entry->changed = false;
    shard->log.generation_keys += entry->generation != shard->log.generation;
    entry->generation = shard->log.generation;
}

static void write_changed(sleet_shard *shard, size_t position, sleet_buf *blob)
{
    const sleet_graph *graph = shard->engine->graph;
    sleet_table *table = table_at(shard, position);
    if (!table->changed_count)
        return;
    sleet_buf forgotten = {0};
    wire_put_str(blob, sleet_str_of(graph->nodes[position % graph->node_count].id));
    for (uint32_t i = 0; i < table->changed_count; i++) {
        if (i + 8 < table->changed_count)
            __builtin_prefetch(table->entries[table->changed[i + 8]]);
        sleet_entry *entry = table->entries[table->changed[i]];
        write_key(shard, table, entry, blob);
        if (entry->forgotten)
            sleet_buf_append(&forgotten, &entry, sizeof(sleet_entry *));
    }
    wire_put_varint(blob, 0);
    table->changed_count = 0;
    state_purge(shard, position, &forgotten);
    sleet_buf_free(&forgotten);
}

static void touch_idle_keys(sleet_shard *shard, size_t most)
{
    key_cursor *at = &shard->copy_at;
    for (; at->table < table_count(shard); at->table++, at->index = 0) {
        sleet_table *table = table_at(shard, at->table);
        for (; at->index < table->count; at->index++) {
            if (most == 0)
                return;
            sleet_entry *entry = table->entries[at->index];
            if (entry->generation != shard->log.generation)
                most -= sleet_table_touch(table, entry);
        }
    }
    /* Removing a key may have moved another behind the cursor. */
    *at = (key_cursor){0};
}

static void write_blob(sleet_shard *shard, sleet_delta *delta)
{
    blob_log *log = &shard->log;
    size_t keys = 0;
    size_t changed = 0;
    size_t state_bytes = 0;
    for (size_t i = 0; i < table_count(shard); i++) {
        const sleet_table *table = table_at(shard, i);
        keys += table->count;
        changed += table->changed_count;
        state_bytes += table->bytes + (size_t)table->count * KEY_OVERHEAD_BYTES;
    }
    if (changed == 0)
        return;
    if (log->bytes > LIST_TO_STATE_RATIO * state_bytes + LIST_SLACK_BYTES)
        touch_idle_keys(shard, 2 * changed + COPIES_MIN);

    size_t start = delta->changes.len;
    sleet_buf_reserve(&delta->changes, state_bytes / keys * changed + 1024);
    wire_put_varint(&delta->changes, log->next++);
    keys = 0;
    for (size_t i = 0; i < table_count(shard); i++) {
        write_changed(shard, i, &delta->changes);
        keys += table_at(shard, i)->count;
    }
    size_t bytes = delta->changes.len - start + BLOB_OVERHEAD_BYTES;
    log->bytes += bytes;
    log->generation_bytes += bytes;

    if (log->generation_keys == keys) {
        delta->spent_blobs = log->generation_first - log->first;
        /* 0 is left for keys that are new or just loaded. */
        uint8_t generation = log->generation == 1 ? 2 : 1;
        *log = (blob_log){.first = log->generation_first,
                          .next = log->next,
                          .bytes = log->generation_bytes,
                          .generation = generation,
                          .generation_first = log->next};
        shard->copy_at = (key_cursor){0};
    }
}

static void put_mark(sleet_buf *buf, sleet_mark mark)
{
    wire_put_varint(buf, mark.offset);
    wire_put_varint(buf, mark.index);
}

static sleet_mark get_mark(wire_reader *reader)
{
    uint64_t offset = wire_get_varint(reader);
    return (sleet_mark){offset, wire_get_varint(reader)};
}

void sleet_shard_save(sleet_shard *shard, sleet_delta *delta, sleet_buf *summary)
{
    delta->spent_blobs = 0;
    write_blob(shard, delta);
    for (size_t i = 0; i < shard->engine->graph->workers; i++)
        archive_save(&shard->lanes[i], &delta->archive);

    sleet_shard_take_shared(shard, &delta->shared);

    wire_put_varint(summary, shard->log.first);
    wire_put_varint(summary, shard->log.next);
    wire_put_varint(summary, shard->gap_expected);
    wire_put_varint(summary, shard->peer_count);
    for (const peer *each = shard->peers; each && each < shard->peers + shard->peer_count; each++) {
        put_mark(summary, each->sent);
        put_mark(summary, each->applied);
        wire_put_varint(summary, each->gap_expected);
    }
}

bool sleet_shard_load_summary(sleet_shard *shard, wire_reader *summary, sleet_error *err)
{
    blob_log *log = &shard->log;
    log->first = log->loaded_next = wire_get_varint(summary);
    log->next = log->generation_first = wire_get_varint(summary);
    shard->gap_expected = wire_get_bounded(summary, 1);
    size_t peers = wire_get_bounded(summary, SLEET_SHARDS_MAX);
    for (size_t i = 0; i < peers && !summary->failed; i++) {
        peer *each = forward_peer(shard, i);
        each->sent = get_mark(summary);
        each->applied = get_mark(summary);
        each->gap_expected = wire_get_bounded(summary, 1);
    }
    return wire_finished(summary) || sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("unreadable summary"));
}

bool sleet_stored_next(wire_reader *blob, sleet_stored_key *key)
{
    uint64_t key_size = key->bolt.data ? wire_get_bounded(blob, SLEET_KEY_BYTES_MAX + 1) : 0;
    while (key_size == 0 && blob->left) {
        key->bolt = wire_get_str(blob);
        key_size = wire_get_bounded(blob, SLEET_KEY_BYTES_MAX + 1);
    }
    if (key_size == 0)
        return false;
    key->key = wire_get_bytes(blob, key_size - 1);
    key->timer_ms = (int64_t)wire_get_word(blob);
    key->state = wire_get_bytes(blob, wire_get_bounded(blob, SLEET_STATE_BYTES_MAX));
    return !blob->failed;
}

/* `node_count` if no bolt with state has this id. */
static size_t find_bolt(const sleet_graph *graph, sleet_str id)
{
    size_t node = 0;
    while (node < graph->node_count && !(sleet_node_has_state(&graph->nodes[node]) &&
                                         sleet_str_equal(sleet_str_of(graph->nodes[node].id), id)))
        node++;
    return node;
}

static bool load_key(sleet_shard *shard, size_t node, const sleet_stored_key *stored)
{
    sleet_engine *engine = shard->engine;
    const sleet_bolt_type *type = engine->graph->nodes[node].bolt;
    bool is_short = stored->state.len && stored->state.len < type->state_size;
    if (is_short && !type->oldest_state_version)
        return false;
    uint64_t hash = sleet_hash(stored->key, engine->options.hash_seed);
    sleet_table *table = &shard->lanes[worker_of_hash(engine, hash)].tables[node];
    size_t known = table->count;
    sleet_entry *entry = sleet_table_put(table, stored->key, (uint32_t)hash, stored->state);
    sleet_table_set_timer(table, entry, type->on_timer ? stored->timer_ms : SLEET_NEVER);
    if (is_short)
        sleet_table_resize(table, entry, type->state_size);
    else if (stored->state.len == 0)
        sleet_table_remove(table, entry);
    if (table->count != known)
        engine->plans[node].key_count += table->count - known;
    return true;
}

bool sleet_shard_load_changes(sleet_shard *shard, sleet_str blob, sleet_error *err)
{
    const sleet_graph *graph = shard->engine->graph;
    wire_reader reader = wire_read(blob);
    if (wire_get_varint(&reader) != shard->log.loaded_next++)
        return sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("its changes are out of sequence"));
    const char *section = NULL;
    size_t node = 0;
    for (sleet_stored_key stored = {0}; sleet_stored_next(&reader, &stored); section = stored.bolt.data) {
        if (stored.bolt.data != section)
            node = find_bolt(graph, stored.bolt);
        if (node == graph->node_count || !load_key(shard, node, &stored))
            wire_fail(&reader);
    }
    shard->log.bytes += blob.len + BLOB_OVERHEAD_BYTES;
    return !reader.failed || sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("unreadable changes"));
}

bool sleet_shard_load_finish(const sleet_shard *shard, sleet_error *err)
{
    return shard->log.loaded_next == shard->log.next ||
           sleet_fail(err, SLEET_ERR_FATAL, SLEET_DAMAGED("some of its changes are missing"));
}
