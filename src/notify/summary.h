/* The words of a message about one or many incidents. */
#ifndef SLEET_NOTIFY_SUMMARY_H
#define SLEET_NOTIFY_SUMMARY_H

#include "notify/notice.h"

/* However many items there are. The line leaves a little of an SMS's 1,600 characters unused. */
#define SLEET_SUMMARY_LINE_BYTES_MAX 1580
#define SLEET_SUMMARY_TEXT_BYTES_MAX (256 << 10)

typedef struct sleet_item {
    const sleet_alert *alert;
    const sleet_alert *worst; /* An earlier alert that this one stands in for, or NULL. */
    bool is_reminder;
    bool is_escalation;
    bool may_repeat; /* It must go even if the ledger has it, to set the record straight. */
} sleet_item;

/* Puts the gravest items first. The notice borrows that alert, and its texts replace the contents of
 * `storage`. */
sleet_notice sleet_summarise(sleet_item *items, size_t count, sleet_buf *storage);

#endif
