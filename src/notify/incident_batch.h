/* Alerts on their way to being recorded. Those of one incident make one note, as each note costs Redis
 * several writes. */
#ifndef SLEET_NOTIFY_INCIDENT_BATCH_H
#define SLEET_NOTIFY_INCIDENT_BATCH_H

#include "engine/table.h"
#include "notify/alert.h"

typedef enum sleet_held_by {
    SLEET_HELD_BY_NOTHING,
    SLEET_HELD_BY_SILENCE,
    SLEET_HELD_BY_DEFROST,
} sleet_held_by;

typedef enum sleet_note_kind {
    SLEET_NOTE_FIRING,
    SLEET_NOTE_RESOLVED,
    SLEET_NOTE_LATE,
    SLEET_NOTE_WITHDRAWN,
} sleet_note_kind;

typedef struct sleet_incident_note {
    sleet_note_kind kind;
    sleet_severity worst;
    sleet_held_by hold; /* Of its first alert. */
    int64_t first_ms;
    int64_t at_ms;    /* Of its resolution, or else of its first alert. */
    sleet_buf latest; /* For sleet_alert_unpack. */
} sleet_incident_note;

/* Starts zeroed. */
typedef struct sleet_incident_batch {
    sleet_incident_note *notes; /* In the order of their first alerts. */
    size_t count;
    size_t recorded; /* Once above 0, nothing may be added. */
    size_t capacity;
    size_t bytes;
    sleet_table last_notes; /* Their positions, by incident. */
    uint64_t hash_seed;
} sleet_incident_batch;

void sleet_incident_batch_add(sleet_incident_batch *batch, const sleet_alert *alert, sleet_held_by hold,
                              int64_t now_ms);

/* Ends the alert's incident, if it is open, as sleet_incidents_reset would have. */
void sleet_incident_batch_withdraw(sleet_incident_batch *batch, const sleet_alert *alert);

/* Frees all it holds, and leaves it empty. */
void sleet_incident_batch_clear(sleet_incident_batch *batch);

#endif
