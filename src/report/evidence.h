/* What a report is made from: each device's readings, hourly figures and excursions. Sources add to it in any
 * order, and it is then settled. */
#ifndef SLEET_REPORT_EVIDENCE_H
#define SLEET_REPORT_EVIDENCE_H

#include "engine/table.h"
#include "notify/alert.h"
#include "report/calendar.h"
#include "temperature/hours.h"
#include "temperature/reading_bolt.h"
#include "topology/topology.h"

/* A sleet_buf as an array. */
#define ITEMS(type, buf) ((type *)(buf).data)
#define ITEM_COUNT(type, buf) ((buf).len / sizeof(type))

/* What many of a device's readings share. */
struct placement {
    sleet_str location;
    sleet_str sensor_type;
    const struct limits *limits;
    uint32_t index;
};

/* Packed, as there is one for each reading. */
struct __attribute__((packed, aligned(4))) point {
    int64_t at_ms;
    double celsius;
    uint32_t placement;
};

struct excursion {
    int64_t start_ms;
    int64_t end_ms; /* SLEET_NEVER while it is open. */
    double limit;
    double peak;      /* NaN if its readings are gone. */
    int64_t acked_ms; /* 0 if nobody has. */
    sleet_str acked_by;
    sleet_severity severity;
    bool low;
    bool late;
    bool recorded; /* By the running topology. Otherwise found in the readings, by the present rules. */
};

struct dossier {
    sleet_str id;
    uint32_t index;
    uint32_t rank; /* Once settled, its position among the chosen. */
    bool wanted;
    bool placed_by_state;              /* `placement` is from stored state, and so the latest. */
    const struct placement *placement; /* Once settled, the latest. */
    sleet_buf points;                  /* Once settled, in order and without repeats. */
    sleet_buf hours;                   /* Slots in order. Once settled, only those that `points` lack. */
    sleet_buf excursions;
};

struct evidence {
    const sleet_topology *topology;
    const char *source; /* For people. */
    const char *zone_name;
    const struct zone *zone;
    struct zone own_zone;
    struct rulebook book; /* A copy of its own, since a running topology's may change. */
    int64_t now_ms;

    bool has_first_day;
    bool has_last_day;
    int64_t first_day;
    int64_t last_day;
    int64_t from_ms; /* The days asked for. */
    int64_t to_ms;

    const char *device;
    const char *location;
    sleet_buf patterns;

    uint64_t rejects;     /* Of a file. */
    bool stored;          /* Otherwise it is of a file. */
    bool without_repeats; /* The source of readings has dropped them. */
    int64_t deadline_ms;  /* By the steady clock, or SLEET_NEVER. */
    size_t bytes;         /* About what it holds. */

    sleet_table dossiers;
    sleet_table placements;
    sleet_buf key;
    sleet_arena arena;
    sleet_buf chosen; /* Once settled, pointers to the dossiers to report, by id. */
};

/* Stored readings this far beyond the days asked for are needed too, to judge their edges. */
#define EVIDENCE_MARGIN_MS DAY_MS

/* NULL if the device is not asked for. */
struct dossier *sleet_evidence_dossier(struct evidence *evidence, sleet_str device);

/* Sets the dossier's placement from the texts of `names`. */
void sleet_evidence_place(struct evidence *evidence, struct dossier *dossier, const struct reading *names);

void sleet_evidence_add_reading(struct evidence *evidence, const struct reading *reading);

/* Adds a message's readings. Those that are rejected go to `on_reject`, which may be NULL. */
typedef void sleet_reject_fn(void *context, const sleet_record *record, const sleet_error *why);
struct intake {
    struct validator *validator;
    int64_t now_ms;
    sleet_reject_fn *on_reject;
    void *context;
    int64_t sent_ms; /* Of a topic's record, or 0. */
};
bool sleet_evidence_add_record(struct evidence *evidence, const struct intake *intake,
                               const sleet_record *record, sleet_error *err);

/* Fails once a bounded report has taken too much time or memory. `more_bytes` are held elsewhere. */
bool sleet_evidence_within_bounds(const struct evidence *evidence, size_t more_bytes, sleet_error *err);

bool sleet_evidence_settle(struct evidence *evidence, sleet_error *err);
void sleet_evidence_release(struct evidence *evidence);

static inline const struct placement *point_placement(const struct evidence *evidence,
                                                      const struct point *point)
{
    return (const void *)sleet_entry_value(evidence->placements.entries[point->placement]);
}

static inline bool evidence_wants_location(const struct evidence *evidence, const struct dossier *dossier)
{
    return !evidence->location ||
           sleet_str_equal(dossier->placement->location, sleet_str_of(evidence->location));
}

/* The topology's first bolt of a type, or NULL. */
static inline const sleet_node *evidence_bolt(const struct evidence *evidence, const sleet_bolt_type *type)
{
    const sleet_graph *graph = &evidence->topology->graph;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->bolt == type)
            return node;
    return NULL;
}

/* Of settled points, the first at or after a time, or else their end. */
const struct point *sleet_dossier_point_from(const struct dossier *dossier, int64_t at_ms);

#endif
