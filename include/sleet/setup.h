/* What a component learns of its place in the topology, and what it may decide there. See `declare` in
 * component.h. */
#ifndef SLEET_SETUP_H
#define SLEET_SETUP_H

#include <sleet/config.h>
#include <sleet/record.h>

#define SLEET_GROUPING_FIELDS_MAX 8

typedef enum sleet_grouping {
    SLEET_GROUPING_SHUFFLE,
    SLEET_GROUPING_LOCAL_OR_SHUFFLE,
    /* The rest give each tuple a key, which has one place in the whole group. */
    SLEET_GROUPING_FIELDS,
    SLEET_GROUPING_PARTIAL_KEY,
    SLEET_GROUPING_ALL,
    SLEET_GROUPING_GLOBAL,
    SLEET_GROUPING_DIRECT,
} sleet_grouping;

/* As a topology file spells them, by sleet_grouping. Ends with NULL. */
extern const char *const sleet_grouping_names[];

/* One of a bolt's inputs. */
typedef struct sleet_wire {
    const char *source;
    const char *stream;
    const sleet_field *fields;
    sleet_grouping grouping;
    size_t key_count; /* Above 0 for the fields and partial key groupings alone. */
    sleet_field_ref key_fields[SLEET_GROUPING_FIELDS_MAX];
} sleet_wire;

/* Borrowed until `declare` returns; what it points to lives as long as the topology. */
typedef struct sleet_setup {
    const char *topology;
    const char *id;
    const sleet_config *entry; /* The component's mapping in the file, for sleet_config_fail. */
    const sleet_wire *inputs;  /* None for a spout. */
    size_t input_count;
    size_t parallelism; /* 0 when the file does not say. */
    int64_t tick_ms;    /* 0 for no ticks. */
    int64_t message_timeout_ms;
    size_t max_record_bytes;

    /* The grouping that places this bolt's tuples: its own, or that of a bolt before it. NULL when there is
     * none, or several that differ. A bolt that emits other values under the name of one of its fields sets
     * this to NULL, so that no bolt behind it takes them for the key. */
    const sleet_wire *placed_by;

    /* The component may change the rest. These two start as its type's. */
    const sleet_field *outputs;
    const sleet_stream *streams;

    /* One line with the options that give stored state its meaning, such as a window's size. A replica
     * refuses state that was stored under another. */
    const char *state_meaning;

    /* It needs only each tuple's key and sleet_tuple_count, in any order. Tuples with one key then cross
     * between replicas as one, and their other texts may arrive empty. */
    bool counts_only;

    bool creates_topic;  /* A spout's topic is made if it is missing, and not waited for. */
    bool reads_binary;   /* A record of white space alone is data to it, and is not skipped. */
    bool reads_metadata; /* It calls sleet_record_time or sleet_record_header. */
    bool uses_shared;    /* It calls the functions of shared.h. */

    /* Sees each input record before any component does, on one thread. Returning false holds the record's
     * partition, and no other, with `err` as the reason: it is asked again about once a second. It may block
     * for a second or two, but not each time it is asked again. */
    bool (*admit)(void *config, const sleet_record *record, sleet_error *err);

    struct sleet_topology *owner; /* For the functions below. */
} sleet_setup;

/* Zero-filled, and freed with the topology. */
void *sleet_setup_alloc(sleet_setup *setup, size_t count, size_t size) __attribute__((returns_nonnull));

/* The first input's field that a node's text names. The error suggests the nearest. */
bool sleet_setup_field(const sleet_setup *setup, const sleet_config *name, sleet_field_ref *field,
                       sleet_error *err);

/* Whether any bolt takes this stream of the component, which may be "default". */
bool sleet_setup_is_read(const sleet_setup *setup, const char *stream);

/* Binds an output topic as a SLEET_OPTION_TOPIC option would. The name is copied. */
bool sleet_setup_topic(sleet_setup *setup, const char *name, sleet_topic_ref *topic, sleet_error *err);

#endif
