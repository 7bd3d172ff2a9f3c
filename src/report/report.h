/* The compliance report. docs/reports.md defines its figures. */
#ifndef SLEET_REPORT_REPORT_H
#define SLEET_REPORT_REPORT_H

#include "topology/topology.h"

/* Texts are as the user gave them, and NULL when absent. */
typedef struct sleet_report_request {
    const char *format;   /* json, csv or html. */
    const char *table;    /* For csv: days or excursions. */
    const char *timezone; /* By default the topology's. */
    const char *from;     /* The first local day, as 2026-03-01. */
    const char *to;       /* The last. */
    const char *device;   /* Exactly this id. */
    const char *location; /* Exactly this location. */
    const char *devices;  /* Shell-style patterns, with commas between them. */
    bool bounded;         /* Refuse a report that takes over 20 s or about 200 MB, as a server must. */
} sleet_report_request;

/*
 * Appends the report of a topology's stored history to `out`, and sets `content_type`.
 *
 * It blocks on connections of its own, and may run on any thread while the topology does. A request that is
 * wrong or too large fails with SLEET_ERR_CONFIG, and a server that is away with SLEET_ERR_RETRY.
 */
bool sleet_report_stored(const sleet_topology *topology, const sleet_report_request *request, sleet_buf *out,
                         const char **content_type, sleet_error *err);

/* The same in steps, for a caller with readings of its own, or that sends the result on as it grows. */
typedef struct sleet_report sleet_report;

/* The topology and the request's texts must outlive the result. */
sleet_report *sleet_report_new(const sleet_topology *topology, const sleet_report_request *request,
                               sleet_error *err);
void sleet_report_free(sleet_report *report);

/* For sleet_evidence_add_record or sleet_evidence_read_stored. */
struct evidence *sleet_report_evidence(sleet_report *report);

/* `drain`, unless NULL, empties `out` now and then, and at the end. */
typedef bool sleet_drain_fn(sleet_buf *out, sleet_error *err);
bool sleet_report_write(sleet_report *report, sleet_buf *out, sleet_drain_fn *drain, sleet_error *err);

#endif
