/* An engine with two shards and a store for the first, whose outputs are collected as lines of text. */
#ifndef SLEET_TESTS_ENGINE_RIG_H
#define SLEET_TESTS_ENGINE_RIG_H

#include <sleet/topology.h>

#include "engine/engine.h"
#include "engine/table.h"
#include "unit.h"

#define RIG_OUTPUT_BYTES 4096
#define RIG_BUNDLES_MAX 256
#define RIG_BLOBS_MAX 4096

/* Entries for the `bolts` list, which already has `parse`. */
#define TALLY(id, keys)                                                                                      \
    "  - {id: " id ", type: tally, label: " id ", inputs: [{from: parse, grouping: fields, fields: [" keys   \
    "]}]}\n"
#define ECHO(id, input) "  - {id: " id ", type: echo, label: " id ", inputs: [{" input "}]}\n"

typedef struct rig_options {
    const char *bolts;
    const char *settings; /* Top-level keys. */
    size_t workers;
    bool two_homes;
    bool bundles_in_order;
} rig_options;

typedef struct rig {
    sleet_topology *topology;
    sleet_engine *engine;
    sleet_shard *shards[2];
    int64_t next_offset;
    bool rebuilt;
    sleet_error err;
    sleet_buf lines;
    sleet_buf bundles[RIG_BUNDLES_MAX];
    size_t bundle_count;

    sleet_buf summary;
    sleet_buf blobs[RIG_BLOBS_MAX];
    size_t first_blob;
    size_t blob_end;
    sleet_table archive;
} rig;

rig *rig_new(rig_options options);
void rig_free(rig *self);

/* Each line is one record of partition 0, and all are one round. */
bool rig_try(rig *self, const char *text);
bool rig_try_bundle(rig *self, sleet_str bundle);

/* These return the outputs since the last call, as "VALUE" or "!REASON VALUE" and then any other headers'
 * names. */
const char *rig_outputs(rig *self);
const char *rig_feed(rig *self, const char *text);
const char *rig_deliver(rig *self, size_t bundle); /* To shard 1. */
const char *rig_close(rig *self);
const char *rig_chores(rig *self, int64_t steady_ms);
const char *rig_sweep(rig *self, int64_t clock_ms, bool flush);

void rig_save(rig *self);

/* Replaces shard 0 with what `from` has stored. */
bool rig_load(rig *self, const rig *from);

#endif
