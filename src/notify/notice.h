/* What a service is asked to send. All texts are plain UTF-8: each service escapes them, and cuts them to its
 * own limits. */
#ifndef SLEET_NOTIFY_NOTICE_H
#define SLEET_NOTIFY_NOTICE_H

#include "notify/alert.h"

/* Borrows all that it points to. */
typedef struct sleet_notice {
    sleet_str id;       /* The same whenever this notice is sent again. */
    sleet_str subject;  /* One line, for an email's subject or a title. */
    sleet_str line;     /* One short line that stands alone, for an SMS. */
    sleet_str text;     /* The details, which follow the subject. */
    sleet_str severity; /* The highest among the alerts. */
    bool resolved;

    /* Exactly one for a service that is `per_incident`; else any number. */
    const sleet_alert *alerts;
    size_t alert_count;
} sleet_notice;

/* The notice of one alert. Its texts replace the contents of `storage`. */
sleet_notice sleet_notice_of(const sleet_alert *alert, sleet_buf *storage);

#endif
