/* A hash table from byte keys to resizable values, each with a timer, that remembers which ones changed.
 * Entries also have dense indexes, so that scans are cheap and survive growth. Starts zeroed. */
#ifndef SLEET_ENGINE_TABLE_H
#define SLEET_ENGINE_TABLE_H

#include <sleet/state.h>

typedef struct sleet_entry {
    uint32_t hash;
    uint32_t index;
    uint32_t size;
    uint16_t key_len;
    bool changed : 1;
    bool forgotten : 1;       /* Deleted, as the next save will record. */
    uint8_t generation;       /* When it was last stored; see snapshot.c. */
    _Alignas(8) char bytes[]; /* The key, padding to 8, the value. */
} sleet_entry;

typedef struct sleet_slot {
    sleet_entry *entry;
    uint32_t hash;
} sleet_slot;

typedef struct sleet_table {
    sleet_slot *slots;
    uint32_t mask;
    uint32_t count;
    sleet_entry **entries;
    int64_t *timers;
    int64_t earliest_timer; /* No timer is earlier. Meaningless while `count` is 0. */
    uint32_t *changed;
    uint32_t changed_count;
    size_t bytes; /* Of keys and values. */
} sleet_table;

static inline sleet_str sleet_entry_key(const sleet_entry *entry)
{
    return (sleet_str){entry->bytes, entry->key_len};
}

static inline char *sleet_entry_value(sleet_entry *entry)
{
    return entry->bytes + ((entry->key_len + 7U) & ~7U);
}

static inline sleet_str sleet_entry_str(sleet_entry *entry)
{
    return (sleet_str){sleet_entry_value(entry), entry->size};
}

static inline void sleet_table_prefetch(const sleet_table *table, uint32_t hash)
{
    if (!table->slots)
        return;
    __builtin_prefetch(&table->slots[hash & table->mask]);
    /* A probe may run into the next cache line. */
    __builtin_prefetch(&table->slots[(hash + 3) & table->mask]);
}

/* Enough of it for a usual key and state. */
static inline void sleet_table_prefetch_entry(const sleet_table *table, uint32_t hash)
{
    if (!table->slots)
        return;
    uint32_t at = hash & table->mask;
    while (table->slots[at].entry && table->slots[at].hash != hash)
        at = (at + 1) & table->mask;
    const char *entry = (const char *)table->slots[at].entry;
    for (size_t offset = 0; entry && offset < 256; offset += 64)
        __builtin_prefetch(entry + offset);
}

static inline sleet_entry *sleet_table_find(const sleet_table *table, sleet_str key, uint32_t hash)
{
    if (!table->slots)
        return NULL;
    for (uint32_t at = hash & table->mask; table->slots[at].entry; at = (at + 1) & table->mask)
        if (table->slots[at].hash == hash && sleet_str_equal(sleet_entry_key(table->slots[at].entry), key))
            return table->slots[at].entry;
    return NULL;
}

/* Returns true the first time since the changes were last taken. */
static inline bool sleet_table_touch(sleet_table *table, sleet_entry *entry)
{
    if (entry->changed)
        return false;
    entry->changed = true;
    table->changed[table->changed_count++] = entry->index;
    return true;
}

static inline void sleet_table_set_timer(sleet_table *table, const sleet_entry *entry, int64_t at_ms)
{
    table->timers[entry->index] = at_ms;
    if (at_ms < table->earliest_timer)
        table->earliest_timer = at_ms;
}

/* The key must be absent. The value starts zeroed, with no timer. */
sleet_entry *sleet_table_add(sleet_table *table, sleet_str key, uint32_t hash, size_t size);

/* Returns the entry's new address. */
sleet_entry *sleet_table_resize(sleet_table *table, sleet_entry *entry, size_t size);

/* Adds or overwrites. */
sleet_entry *sleet_table_put(sleet_table *table, sleet_str key, uint32_t hash, sleet_str value);

/* Renumbers an entry, so it is only for tables that have no changes waiting. */
void sleet_table_remove(sleet_table *table, sleet_entry *entry);

void sleet_table_free(sleet_table *table);

#endif
