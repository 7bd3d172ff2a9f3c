/*
 * One thing that can be wrong, such as a device's high temperature: what is true of it, what each recipient
 * believes, and when the difference is due to be told. Nothing is queued but that difference, so a message
 * that is held back is summarised rather than lost, and the last one always ends at the truth.
 *
 * Times named `_at_ms` are alerts' own stamps. The others are on the clock.
 */
#ifndef SLEET_NOTIFY_SUBJECT_H
#define SLEET_NOTIFY_SUBJECT_H

#include <sys/queue.h>

#include "delivery/ledger.h"
#include "notify/controls.h"
#include "notify/cooldowns.h"
#include "notify/policy.h"
#include "notify/summary.h"

/* Where a record lies in the alerts topic. */
typedef struct sleet_place {
    int32_t partition;
    int64_t offset;
    int64_t published_ms;
} sleet_place;

/* One recipient's knowledge of a subject. */
typedef struct sleet_view {
    int64_t told_ms;
    int64_t newest_at_ms; /* Of all that they were told. */
    uint8_t peak;         /* The highest severity told since the trouble began. */
    uint8_t unheard;      /* A bit for each severity that they have yet to hear of. */
    bool believes_open;
    bool unsure;   /* Their last message is not known, so the next change is told whatever it is. */
    bool flapping; /* All that is unheard is a reopening within the cooldown. */
    bool excused;  /* All that is unheard arose under a silence or in a defrost window. */
    bool rewound;  /* Their last message was about a repeat of an old record. */

    /* While a message is on its way, the members above are as if it had arrived. */
    bool sending;
    bool sending_old;
    uint8_t sending_unheard;

    /* The planner's own. */
    bool queued;
    uint8_t wave;
    struct sleet_subject *subject;
    TAILQ_ENTRY(sleet_view) in_queue;
} sleet_view;

typedef struct sleet_subject {
    sleet_alert *latest;                         /* NULL until it has heard one. */
    sleet_alert *steps[SLEET_SEVERITY_CRITICAL]; /* The alert that brought each severity. */
    sleet_place place;                           /* Of `latest`. */
    int64_t heard_ms;
    int64_t opened_ms;
    int64_t fired_at_ms;
    uint8_t acked; /* Up to this severity. */
    bool opened_muted;
    bool presumed; /* That `latest` was told is only hearsay. */

    /* The planner's own. */
    sleet_digest key;
    bool changed;
    bool pinned;
    sleet_place pin;
    TAILQ_ENTRY(sleet_subject) in_changes;
    TAILQ_ENTRY(sleet_subject) in_pins;

    sleet_view views[]; /* By recipient. */
} sleet_subject;

/* All that a decision depends on, besides the subject. */
typedef struct sleet_situation {
    const sleet_policy *policy;
    sleet_cooldowns *cooldowns;
    const sleet_controls *controls;
    const sleet_recipient *recipients;
    size_t recipient_count;
    bool per_incident; /* As in sleet_service. */
    int64_t born_ms;   /* When the channel first ran. */
    bool hurry;        /* A run is ending, so nothing waits merely to spare somebody a message. */
    int64_t old_ms;    /* When an alert from long ago last came. */
    int64_t now_ms;
} sleet_situation;

typedef struct sleet_due {
    int64_t at_ms; /* When to tell, or to ask again. SLEET_NEVER if nothing is owed. */
    bool soon;     /* It is due, or will be before a run may end. */
} sleet_due;

sleet_subject *sleet_subject_new(const sleet_situation *situation);

/* Frees its alerts, which leaves it as if it had heard none. */
void sleet_subject_clear(sleet_subject *subject);

bool sleet_subject_is_open(const sleet_subject *subject);

/* Whether its last alert is from before a reset, so that no resolution may ever follow. */
bool sleet_subject_is_withdrawn(const sleet_subject *subject, const sleet_situation *situation);

bool sleet_situation_is_long_ago(const sleet_situation *situation, const sleet_alert *alert);

/* `known` says by recipient who was told of this record before, and may be NULL. Returns false if the record
 * changes nothing. */
bool sleet_subject_hear(sleet_subject *subject, const sleet_situation *situation, const sleet_alert *alert,
                        sleet_place place, const bool *known);

/* Takes note of acknowledgements and silences. Returns when to ask again if it is muted, else 0. */
int64_t sleet_subject_consult(sleet_subject *subject, const sleet_situation *situation);

sleet_due sleet_subject_due(const sleet_subject *subject, const sleet_situation *situation, size_t recipient,
                            int64_t muted_until_ms);

/* Starts to tell what is due: if `stepwise`, only its first step. The item borrows from the subject. */
sleet_item sleet_subject_tell(sleet_subject *subject, const sleet_situation *situation, size_t recipient,
                              bool stepwise);

/* `sent` is false if the message was refused, or left out as sent before. */
void sleet_view_settle(sleet_view *view, bool sent);

/* subject_codec.c */

/* One allocation, for free(). */
sleet_alert *sleet_alert_copy(const sleet_alert *alert);

/* Views are stored under their recipients' names and addresses, so the list may change in between. */
void sleet_subject_pack(const sleet_subject *subject, const sleet_situation *situation, sleet_buf *out);
bool sleet_subject_unpack(sleet_subject *subject, const sleet_situation *situation, sleet_str bytes);

#endif
