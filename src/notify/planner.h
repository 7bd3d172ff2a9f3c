/* Decides one channel's messages: alerts, controls and the time go in, and letters come out. It does no I/O
 * and reads no clock. subject.h has the rules for one device; this adds grouping and rate limits. */
#ifndef SLEET_NOTIFY_PLANNER_H
#define SLEET_NOTIFY_PLANNER_H

#include "notify/subject.h"

typedef struct sleet_planner sleet_planner;

/* One message to one recipient. Its items are valid until the planner's next call. */
typedef struct sleet_letter {
    const sleet_recipient *recipient;
    sleet_item *items;
    size_t item_count;
} sleet_letter;

/* Borrows `situation`, whose `now_ms` the caller keeps up to date. */
sleet_planner *sleet_planner_new(sleet_situation *situation);
void sleet_planner_free(sleet_planner *planner);

/* As sleet_subject_hear. Returns false, having done nothing, if there is no room until messages are settled.
 */
bool sleet_planner_hear(sleet_planner *planner, const sleet_alert *alert, sleet_place place,
                        const bool *known);

/* For a record of a rebuild, which owes nobody a message, but may say what was forgotten. */
void sleet_planner_recall(sleet_planner *planner, const sleet_alert *alert, sleet_place place);

/* Call it when the controls, `hurry` or `born_ms` have changed. */
void sleet_planner_review(sleet_planner *planner);

/* A letter that is due, or NULL. A person has one under way at a time, so their failures delay nobody else.
 */
sleet_letter *sleet_planner_take(sleet_planner *planner);

/* As sleet_view_settle. */
void sleet_planner_settle(sleet_planner *planner, sleet_letter *letter, bool sent);

/* When sleet_planner_take may next have a letter, or SLEET_NEVER. */
int64_t sleet_planner_due_ms(const sleet_planner *planner);

/* The lowest offset of a partition whose record is not saved yet or is soon to be told, or INT64_MAX. */
int64_t sleet_planner_oldest(const sleet_planner *planner, int32_t partition);

/* Appends the oldest unsaved changes, `most` at most, each as a key and a value in wire_put_str's form. An
 * empty value removes its key. Returns how many. */
size_t sleet_planner_changes(const sleet_planner *planner, size_t most, sleet_buf *out);
void sleet_planner_saved(sleet_planner *planner, size_t count);

/* Makes all that it knows a change again. */
void sleet_planner_unsave(sleet_planner *planner);

/* Takes a saved value back, unless it has heard of that subject since. Returns false if it is damaged. */
bool sleet_planner_restore(sleet_planner *planner, sleet_str key, sleet_str value);

#endif
