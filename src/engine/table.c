#include "engine/table.h"

#include <stdlib.h>

#define FIRST_SLOTS 8
#define SPARSE_SLOTS_MAX 8192

static size_t entry_bytes(size_t key_len, size_t size)
{
    return sizeof(sleet_entry) + ((key_len + 7) & ~(size_t)7) + size;
}

/* Each further probe is a mispredicted branch, so a table is kept sparse while that takes little memory. */
static size_t capacity(size_t slots)
{
    return slots <= SPARSE_SLOTS_MAX ? slots / 4 : slots / 4 * 3;
}

static void place(sleet_table *table, sleet_slot slot)
{
    uint32_t at = slot.hash & table->mask;
    while (table->slots[at].entry)
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

static uint32_t slot_of(const sleet_table *table, const sleet_entry *entry)
{
    uint32_t at = entry->hash & table->mask;
    while (table->slots[at].entry != entry)
        at = (at + 1) & table->mask;
    return at;
}

static void grow(sleet_table *table)
{
    sleet_slot *old = table->slots;
    size_t old_slots = old ? (size_t)table->mask + 1 : 0;
    size_t slots = old ? old_slots * 2 : FIRST_SLOTS;

    table->slots = sleet_alloc(slots, sizeof *table->slots);
    table->mask = (uint32_t)(slots - 1);
    for (size_t at = 0; at < old_slots; at++)
        if (old[at].entry)
            place(table, old[at]);
    free(old);

    table->entries = sleet_realloc(table->entries, capacity(slots), sizeof(sleet_entry *));
    table->timers = sleet_realloc(table->timers, capacity(slots), sizeof *table->timers);
    table->changed = sleet_realloc(table->changed, capacity(slots), sizeof *table->changed);
}

sleet_entry *sleet_table_add(sleet_table *table, sleet_str key, uint32_t hash, size_t size)
{
    if (!table->slots || table->count == capacity((size_t)table->mask + 1))
        grow(table);
    if (table->count == 0)
        table->earliest_timer = SLEET_NEVER;

    sleet_entry *entry = sleet_alloc(1, entry_bytes(key.len, size));
    entry->hash = hash;
    entry->index = table->count++;
    entry->size = (uint32_t)size;
    entry->key_len = (uint16_t)key.len;
    if (key.len)
        memcpy(entry->bytes, key.data, key.len);

    place(table, (sleet_slot){entry, hash});
    table->entries[entry->index] = entry;
    table->timers[entry->index] = SLEET_NEVER;
    table->bytes += key.len + size;
    return entry;
}

sleet_entry *sleet_table_resize(sleet_table *table, sleet_entry *entry, size_t size)
{
    size_t old_size = entry->size;
    if (size == old_size)
        return entry;

    uint32_t at = slot_of(table, entry);
    entry = sleet_realloc(entry, 1, entry_bytes(entry->key_len, size));
    if (size > old_size)
        memset(sleet_entry_value(entry) + old_size, 0, size - old_size);
    entry->size = (uint32_t)size;
    table->slots[at].entry = table->entries[entry->index] = entry;
    table->bytes = table->bytes - old_size + size;
    return entry;
}

sleet_entry *sleet_table_put(sleet_table *table, sleet_str key, uint32_t hash, sleet_str value)
{
    sleet_entry *entry = sleet_table_find(table, key, hash);
    entry =
        entry ? sleet_table_resize(table, entry, value.len) : sleet_table_add(table, key, hash, value.len);
    if (value.len)
        memcpy(sleet_entry_value(entry), value.data, value.len);
    return entry;
}

void sleet_table_remove(sleet_table *table, sleet_entry *entry)
{
    /* Placing the rest of the run again closes the hole. */
    uint32_t at = slot_of(table, entry);
    table->slots[at].entry = NULL;
    for (at = (at + 1) & table->mask; table->slots[at].entry; at = (at + 1) & table->mask) {
        sleet_slot moved = table->slots[at];
        table->slots[at].entry = NULL;
        place(table, moved);
    }

    uint32_t index = entry->index;
    table->count--;
    table->entries[index] = table->entries[table->count];
    table->timers[index] = table->timers[table->count];
    table->entries[index]->index = index;
    table->bytes -= entry->key_len + (size_t)entry->size;
    free(entry);
}

void sleet_table_free(sleet_table *table)
{
    for (uint32_t index = 0; index < table->count; index++)
        free(table->entries[index]);
    free(table->slots);
    free(table->entries);
    free(table->timers);
    free(table->changed);
    *table = (sleet_table){0};
}
