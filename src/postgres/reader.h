/* Reads a topology's history back from PostgreSQL. For one thread at a time. A server that is away or silent
 * fails with SLEET_ERR_RETRY. */
#ifndef SLEET_POSTGRES_READER_H
#define SLEET_POSTGRES_READER_H

#include "notify/alert.h"
#include "temperature/reading.h"
#include "topology/topology.h"

typedef struct sleet_history_reader sleet_history_reader;

typedef struct sleet_history_range {
    const char *device; /* NULL for all. */
    int64_t from_ms;    /* Included. May be INT64_MIN. */
    int64_t to_ms;      /* Not included. May be INT64_MAX. */
} sleet_history_range;

typedef struct sleet_stored_alert {
    sleet_alert alert;
    int64_t acked_ms; /* Of its incident's latest acknowledgement, or 0. */
    sleet_str acked_by;
} sleet_stored_alert;

/* What they are given is valid during the call. Returning false, with `err` filled, ends the reading. */
typedef bool sleet_reading_visitor(void *context, const struct reading *reading, sleet_error *err);
typedef bool sleet_alert_visitor(void *context, const sleet_stored_alert *alert, sleet_error *err);

/* Whether the topology has a PostgreSQL URL. */
bool sleet_history_is_on(const sleet_topology *topology);

/* Connects, and changes nothing. A database that the topology has never run with is SLEET_ERR_CONFIG. */
sleet_history_reader *sleet_history_reader_open(const sleet_topology *topology, sleet_error *err);
void sleet_history_reader_close(sleet_history_reader *reader);

/* Both stream in bounded memory, by device (in byte order) and then by time. */
bool sleet_history_readings(sleet_history_reader *reader, const sleet_history_range *range,
                            sleet_reading_visitor *visit, void *context, sleet_error *err);
bool sleet_history_alerts(sleet_history_reader *reader, const sleet_history_range *range,
                          sleet_alert_visitor *visit, void *context, sleet_error *err);

#endif
