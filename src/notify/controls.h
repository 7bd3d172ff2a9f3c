/* What people have said at run time: their silences, acknowledgements and resets. */
#ifndef SLEET_NOTIFY_CONTROLS_H
#define SLEET_NOTIFY_CONTROLS_H

#include "engine/table.h"
#include "notify/scope.h"
#include "topology/arena.h"

typedef struct sleet_silence {
    const char *id;
    sleet_scope scope;
    int64_t from_ms;
    int64_t until_ms;
    const char *by;
    const char *reason;
} sleet_silence;

/* Starts zeroed. */
typedef struct sleet_controls {
    uint64_t revision; /* 0 before the first read. */
    int64_t reset_ms;  /* The detector knows nothing of alerts published before this. */
    sleet_silence *silences;
    size_t silence_count;
    sleet_table acks; /* By incident: the severity that it had. */
    sleet_arena arena;
} sleet_controls;

void sleet_silence_pack(const sleet_silence *silence, sleet_buf *out);

/* Copies a packed silence. One that is damaged silences nothing. */
void sleet_controls_add_silence(sleet_controls *controls, sleet_str packed);
void sleet_controls_add_ack(sleet_controls *controls, sleet_str incident, sleet_severity severity);
void sleet_controls_clear(sleet_controls *controls);

/* A silence that covers the alert at this time, or NULL. */
const sleet_silence *sleet_controls_silence(const sleet_controls *controls, const sleet_alert *alert,
                                            int64_t at_ms);

/* The severity at which its incident was acknowledged, or SLEET_SEVERITY_NONE. */
sleet_severity sleet_controls_acked(const sleet_controls *controls, const sleet_alert *alert);

#endif
