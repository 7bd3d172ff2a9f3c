#include "api/mirror.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/wire.h"

static uint32_t hash_of(sleet_str key)
{
    return (uint32_t)sleet_hash(key, 0);
}

/* A place's key is its sized location and then its sensor type. Its value counts its users. */
static struct reading names_at(const sleet_entry *place)
{
    if (!place)
        return (struct reading){0};
    wire_reader key = wire_read(sleet_entry_key(place));
    struct reading names = {.location = wire_get_str(&key)};
    names.sensor_type = wire_get_bytes(&key, key.left);
    return names;
}

struct reading sleet_row_names(sleet_entry *entry)
{
    struct reading names = names_at(row_of(entry)->place);
    names.device = sleet_entry_key(entry);
    return names;
}

static sleet_entry *take_place(struct mirror *mirror, const struct reading *names)
{
    sleet_buf key = {0};
    wire_put_str(&key, names->location);
    sleet_buf_append(&key, names->sensor_type.data, names->sensor_type.len);
    uint32_t hash = hash_of(sleet_buf_str(&key));
    sleet_entry *place = sleet_table_find(&mirror->places, sleet_buf_str(&key), hash);
    if (!place)
        place = sleet_table_add(&mirror->places, sleet_buf_str(&key), hash, sizeof(size_t));
    sleet_buf_free(&key);
    ++*(size_t *)sleet_entry_value(place);
    return place;
}

static void leave_place(struct mirror *mirror, sleet_entry **place)
{
    if (*place && --*(size_t *)sleet_entry_value(*place) == 0)
        sleet_table_remove(&mirror->places, *place);
    *place = NULL;
}

static enum status status_of(const struct row *row, const struct limits *limits)
{
    const struct device_summary *device = &row->device;
    bool current = device->has_reading && !device->late;
    if (!row->seen[SOURCE_DEVICE] || limits->retired)
        return STATUS_RETIRED;
    if (device->offline || device->fault)
        return device->offline ? STATUS_OFFLINE : STATUS_FAULT;
    if (device->high || (current && device->celsius > limits->high))
        return STATUS_HIGH;
    if (device->low || (current && device->celsius < limits->low))
        return STATUS_LOW;
    return device->heard ? STATUS_OK : STATUS_WAITING;
}

/* For a row that is in the order, and is counted under its last status. */
static void note_change(struct mirror *mirror, sleet_entry *entry)
{
    struct row *row = row_of(entry);
    mirror->counts[row->status]--;
    row->status = (uint8_t)status_of(row, &mirror->rules->limits[row->rule]);
    mirror->counts[row->status]++;
    row->change = ++mirror->changes;
    mirror->changed[row->change % MIRROR_CHANGES_MAX] = entry;
    mirror->known_changes += mirror->known_changes < MIRROR_CHANGES_MAX;
}

static void lose_changes(struct mirror *mirror)
{
    mirror->changes++;
    mirror->known_changes = 0;
}

static void match_rule(struct mirror *mirror, sleet_entry *entry)
{
    struct reading names = sleet_row_names(entry);
    row_of(entry)->rule = sleet_matcher_find(&mirror->rules->matcher, &names);
    note_change(mirror, entry);
}

static void relocate(struct mirror *mirror, struct row *row, enum source source, struct reading names)
{
    const sleet_entry *place = row->next_place ? row->next_place : row->place;
    struct reading old = names_at(place);
    if (source == SOURCE_DEVICE)
        row->unlocated = names.location.len == 0;
    else
        names.sensor_type = old.sensor_type;
    if (row->unlocated != (source == SOURCE_HOURS))
        names.location = old.location;
    if (place && sleet_str_equal(names.location, old.location) &&
        sleet_str_equal(names.sensor_type, old.sensor_type))
        return;
    sleet_entry *next = take_place(mirror, &names);
    leave_place(mirror, &row->next_place);
    row->next_place = next;
    mirror->unsettled = true;
}

static void forget(struct mirror *mirror, sleet_entry *entry, enum source source)
{
    struct row *row = row_of(entry);
    row->seen[source] = 0;
    mirror->unsettled = true;
    if (source == SOURCE_HOURS)
        row->hours = (struct hours_summary){0};
    else if (row->place)
        note_change(mirror, entry);
}

bool sleet_mirror_take(struct mirror *mirror, enum source source, int32_t shard, sleet_str device,
                       sleet_str state)
{
    uint32_t hash = hash_of(device);
    sleet_entry *entry = sleet_table_find(&mirror->rows, device, hash);
    if (state.len == 0) {
        if (entry)
            forget(mirror, entry, source);
        return true;
    }
    if (!entry) {
        entry = sleet_table_add(&mirror->rows, device, hash, sizeof(struct row));
        row_of(entry)->unlocated = mirror->unsettled = true;
    }
    struct row *row = row_of(entry);
    struct reading names = {0};
    if (!(source == SOURCE_DEVICE ? sleet_summarise_device(state, &row->device, &names)
                                  : sleet_summarise_hours(state, &row->hours, &names)))
        return false;
    row->seen[source] = mirror->pass + 1;
    row->shard = (uint16_t)shard;
    relocate(mirror, row, source, names);
    if (source == SOURCE_DEVICE && row->place)
        note_change(mirror, entry);
    return true;
}

static int compare_with(sleet_entry *entry, sleet_str location, sleet_str device)
{
    int order = compare_texts(names_at(row_of(entry)->place).location, location);
    return order ? order : compare_texts(sleet_entry_key(entry), device);
}

static int compare_entries(const void *left, const void *right)
{
    sleet_entry *other = *(sleet_entry *const *)right;
    return compare_with(*(sleet_entry *const *)left, names_at(row_of(other)->place).location,
                        sleet_entry_key(other));
}

size_t sleet_mirror_seek(const struct mirror *mirror, sleet_str location, sleet_str device)
{
    size_t first = 0;
    for (size_t end = mirror->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_with(mirror->order[middle], location, device) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static bool is_gone(const struct row *row)
{
    return !row->seen[SOURCE_DEVICE] && !row->seen[SOURCE_HOURS];
}

static void take_out_of_order(struct mirror *mirror)
{
    size_t kept = 0;
    for (size_t i = 0; i < mirror->count; i++) {
        struct row *row = row_of(mirror->order[i]);
        if (row->next_place || is_gone(row)) {
            mirror->counts[row->status]--;
            leave_place(mirror, &row->place);
        } else {
            mirror->order[kept++] = mirror->order[i];
        }
    }
    mirror->count = kept;
}

/* Sorts the newcomers alone, and merges them in from the end. */
static void put_in_order(struct mirror *mirror, sleet_entry **newcomers, size_t count)
{
    qsort((void *)newcomers, count, sizeof(sleet_entry *), compare_entries);
    size_t total = mirror->count + count;
    mirror->order = (sleet_entry **)sleet_realloc((void *)mirror->order, total, sizeof(sleet_entry *));
    while (count--) {
        struct reading names = sleet_row_names(newcomers[count]);
        size_t at = sleet_mirror_seek(mirror, names.location, names.device);
        memmove((void *)(mirror->order + at + count + 1), (void *)(mirror->order + at),
                (mirror->count - at) * sizeof(sleet_entry *));
        mirror->order[at + count] = newcomers[count];
        mirror->count = at;
    }
    mirror->count = total;
}

static void settle(struct mirror *mirror)
{
    take_out_of_order(mirror);
    sleet_entry **newcomers =
        (sleet_entry **)sleet_alloc(mirror->rows.count - mirror->count, sizeof(sleet_entry *));
    size_t count = 0;
    for (size_t i = mirror->rows.count; i-- > 0;) {
        sleet_entry *entry = mirror->rows.entries[i];
        struct row *row = row_of(entry);
        if (is_gone(row)) {
            leave_place(mirror, &row->next_place);
            sleet_table_remove(&mirror->rows, entry);
            lose_changes(mirror);
        } else if (row->next_place) {
            row->place = row->next_place;
            row->next_place = NULL;
            mirror->counts[row->status]++;
            match_rule(mirror, entry);
            newcomers[count++] = entry;
        }
    }
    put_in_order(mirror, newcomers, count);
    free((void *)newcomers);
    mirror->unsettled = false;
}

static void forget_unseen(struct mirror *mirror, const bool *whole, int32_t shard_count)
{
    for (size_t i = 0; i < mirror->rows.count; i++) {
        const struct row *row = row_of(mirror->rows.entries[i]);
        for (enum source source = 0; source < SOURCE_COUNT; source++)
            if (row->seen[source] && row->seen[source] <= mirror->pass &&
                (row->shard >= shard_count || whole[row->shard]))
                forget(mirror, mirror->rows.entries[i], source);
    }
}

void sleet_mirror_end_pass(struct mirror *mirror, const bool *whole, int32_t shard_count)
{
    if (shard_count == 0 || memchr(whole, true, (size_t)shard_count))
        forget_unseen(mirror, whole, shard_count);
    if (mirror->unsettled)
        settle(mirror);
    mirror->pass++;
}

void sleet_mirror_apply_rules(struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->count; i++)
        match_rule(mirror, mirror->order[i]);
    lose_changes(mirror);
}

void sleet_mirror_clear(struct mirror *mirror)
{
    sleet_table_free(&mirror->rows);
    sleet_table_free(&mirror->places);
    free((void *)mirror->order);
    *mirror = (struct mirror){.rules = mirror->rules, .changes = mirror->changes + 1};
}

sleet_entry *sleet_mirror_find(const struct mirror *mirror, sleet_str device)
{
    sleet_entry *entry = sleet_table_find(&mirror->rows, device, hash_of(device));
    return entry && row_of(entry)->place ? entry : NULL;
}

bool sleet_mirror_changes(const struct mirror *mirror, uint32_t since, sleet_buf *entries)
{
    if (mirror->changes - since > mirror->known_changes)
        return false;
    while (since != mirror->changes) {
        sleet_entry *entry = mirror->changed[++since % MIRROR_CHANGES_MAX];
        if (row_of(entry)->change == since)
            sleet_buf_append(entries, (void *)&entry, sizeof(sleet_entry *));
    }
    return true;
}
