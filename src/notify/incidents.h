/* A topology's incidents, acknowledgements, silences and refusals, kept in Redis for every replica and
 * command. For one thread at a time. A request for something that does not exist fails with SLEET_ERR_INPUT.
 */
#ifndef SLEET_NOTIFY_INCIDENTS_H
#define SLEET_NOTIFY_INCIDENTS_H

#include "notify/controls.h"
#include "notify/incident_batch.h"
#include "notify/link.h"
#include "topology/topology.h"

/* For printf, with the topology's name. One hash tag keeps a script's keys together in Redis Cluster. */
#define SLEET_NOTIFY_KEY "%s:notify:{v1}:"

#define SLEET_INCIDENTS_PAGE_MAX 1000
#define SLEET_SILENCES_MAX 1000
#define SLEET_SILENCE_DAYS_MAX 365
#define SLEET_REFUSALS_MAX 1000
#define SLEET_NOTE_BYTES_MAX 1024 /* Of a name, a reason or a pattern. */

typedef struct sleet_incidents sleet_incidents;

typedef struct sleet_incident {
    sleet_alert latest;
    sleet_severity worst;
    sleet_held_by hold; /* What held its opening back. */
    bool is_open;
    int64_t opened_at_ms;
    int64_t ended_at_ms;
    int64_t acked_ms; /* 0 if nobody has. */
    sleet_str acked_by;
} sleet_incident;

typedef struct sleet_refusal {
    int64_t at_ms;
    sleet_str channel;
    sleet_str recipient;
    sleet_str subject; /* Of the message. */
    sleet_str cause;
} sleet_refusal;

/* Connects to nothing. No call waits longer than `patience_ms`. The topology must outlive the result. */
sleet_incidents *sleet_incidents_new(const sleet_topology *topology, int64_t patience_ms, sleet_error *err);
void sleet_incidents_free(sleet_incidents *incidents);
sleet_link *sleet_incidents_link(sleet_incidents *incidents);

/* For when the detector has forgotten what is open, so that no resolution will come: ends those incidents and
 * their reminders, until an alert names one again. */
bool sleet_incidents_reset(sleet_incidents *incidents, sleet_error *err);

/* Applies the next few notes of a batch, which may have been applied before, and forgets some of what was
 * recorded as over before `history_ms`. Sets `more` if it should be called again for that. */
bool sleet_incidents_record(sleet_incidents *incidents, sleet_incident_batch *batch, int64_t history_ms,
                            bool *more, sleet_error *err);

/* Its contents are valid until the next call that lists something. */
typedef struct sleet_incident_page {
    const sleet_incident *items;
    size_t count;
    size_t total;
} sleet_incident_page;

/* Open incidents by their opening, or past ones by their end, newest first. `count` is from 1 to
 * SLEET_INCIDENTS_PAGE_MAX. The time that it takes does not grow with `skip`. If `device.data` is set, other
 * devices' are left out unread. */
bool sleet_incidents_list(sleet_incidents *incidents, bool open, sleet_str device, size_t skip, size_t count,
                          sleet_incident_page *page, sleet_error *err);

/* `target` is an open incident's id, or a device, for all of its open incidents. Appends each id and a line
 * break to `acked`. */
bool sleet_incidents_ack(sleet_incidents *incidents, sleet_str target, const char *by, sleet_buf *acked,
                         sleet_error *err);

/* The silence's `id` is ignored: a new one is appended to `id`. */
bool sleet_incidents_silence(sleet_incidents *incidents, const sleet_silence *silence, sleet_buf *id,
                             sleet_error *err);
bool sleet_incidents_unsilence(sleet_incidents *incidents, const char *id, sleet_error *err);

/* Brings `controls` up to date, which changes its revision. Some of its silences may have expired. */
bool sleet_incidents_controls(sleet_incidents *incidents, sleet_controls *controls, sleet_error *err);

bool sleet_incidents_refuse(sleet_incidents *incidents, const sleet_refusal *refusal, sleet_error *err);

/* The latest, newest first, valid until the next call that lists something. */
bool sleet_incidents_refusals(sleet_incidents *incidents, const sleet_refusal **refusals, size_t *count,
                              sleet_error *err);

/* incident_json.c: one object each. */
void sleet_incident_json(const sleet_incident *incident, sleet_buf *out);
void sleet_silence_json(const sleet_silence *silence, sleet_buf *out);
void sleet_refusal_json(const sleet_refusal *refusal, sleet_buf *out);

/* "silence", "defrost" or NULL. */
const char *sleet_held_by_name(sleet_held_by hold);

#endif
