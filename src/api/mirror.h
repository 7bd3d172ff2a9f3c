/* A compact copy of every device's stored state, in order of location and id. For one thread at a time.
 *
 * It is fed in passes. Readers may come between any two calls: a device takes its place in the order, or
 * leaves it, when the pass ends. */
#ifndef SLEET_API_MIRROR_H
#define SLEET_API_MIRROR_H

#include "engine/table.h"
#include "temperature/rules.h"
#include "temperature/summary.h"

#define MIRROR_CHANGES_MAX 1024 /* A power of two, as the count wraps. */

/* The first that applies. */
enum status {
    STATUS_RETIRED,
    STATUS_OFFLINE,
    STATUS_FAULT,
    STATUS_HIGH,
    STATUS_LOW,
    STATUS_WAITING,
    STATUS_OK,
    STATUS_COUNT,
};

/* The two bolts that store something of a device. */
enum source {
    SOURCE_DEVICE,
    SOURCE_HOURS,
    SOURCE_COUNT,
};

/* The value of an entry whose key is the device's id. */
struct row {
    sleet_entry *place; /* Its location and sensor type, which rows share. NULL until it is in the order. */
    sleet_entry *next_place; /* Where it will be when the pass ends. */
    uint32_t rule;
    uint32_t change;             /* The number of its last change. */
    uint32_t seen[SOURCE_COUNT]; /* In which pass, plus one; 0 if that bolt has nothing of it. */
    uint16_t shard;
    uint8_t status;
    bool unlocated; /* The alert bolt knows no location, so the average bolt's counts. */
    struct device_summary device;
    struct hours_summary hours;
};

/* Starts zeroed but for `rules`. */
struct mirror {
    const struct rules *rules;
    sleet_table rows;
    sleet_table places;
    sleet_entry **order;
    size_t count;
    size_t counts[STATUS_COUNT];

    uint32_t pass;
    bool unsettled; /* Some row must move or go. */

    uint32_t changes;       /* How many so far. It wraps. */
    uint32_t known_changes; /* How many of the last ones are in `changed`. */
    sleet_entry *changed[MIRROR_CHANGES_MAX];
};

static inline struct row *row_of(sleet_entry *entry)
{
    return (struct row *)sleet_entry_value(entry);
}

/* A row's id, location and sensor type. */
struct reading sleet_row_names(sleet_entry *entry);

/* An empty state forgets. False if the state is damaged. */
bool sleet_mirror_take(struct mirror *mirror, enum source source, int32_t shard, sleet_str device,
                       sleet_str state);

/* `whole` says for each shard whether this pass gave all its keys. Other shards' rows are dropped. */
void sleet_mirror_end_pass(struct mirror *mirror, const bool *whole, int32_t shard_count);

/* After `rules` has changed. */
void sleet_mirror_apply_rules(struct mirror *mirror);

/* Leaves it empty, and ready for use. */
void sleet_mirror_clear(struct mirror *mirror);

/* NULL unless it is in the order. */
sleet_entry *sleet_mirror_find(const struct mirror *mirror, sleet_str device);

/* The position in `order` of the first row that is not before these. */
size_t sleet_mirror_seek(const struct mirror *mirror, sleet_str location, sleet_str device);

/* Appends a pointer to each entry that changed after change number `since`. False if they are not all known.
 */
bool sleet_mirror_changes(const struct mirror *mirror, uint32_t since, sleet_buf *entries);

#endif
