/* A type of channel: how one outside service is configured and spoken to. To add one, write its descriptor in
 * a file of its own and list it in service.c. Queueing, retries, the ledger and metrics are shared. */
#ifndef SLEET_NOTIFY_SERVICE_H
#define SLEET_NOTIFY_SERVICE_H

#include <sleet/config.h>

#include "delivery/sender.h"
#include "notify/notice.h"

typedef struct sleet_service sleet_service;

/* What every channel's entry says. A service with more options has a struct that starts with this one. */
typedef struct sleet_channel_settings {
    const sleet_service *service;
    const char *id;
    const char *secret; /* NULL when the channel is off. */
    const char *base_url;
    const char *to;
    int64_t timeout_ms;
    char **recipients; /* `to`, split. A service with no `to` has one, which is empty. */
    size_t recipient_count;
} sleet_channel_settings;

struct sleet_service {
    const char *name;
    const char *default_base_url; /* NULL if it has no `base_url`, because its own options say where it is. */
    const char *content_type;
    const char *secret_option;
    bool secret_is_path;

    /* A machine listens: it wants each incident's trigger and resolve, with no grouping and no reminders. */
    bool per_incident;

    sleet_pace pace;

    /* Its own options. `required` holds only for a channel that is on. */
    size_t settings_size;
    const sleet_option *options;

    /* Checks those options in a channel that is on. `entry` is for errors. */
    bool (*check)(void *settings, const sleet_config *entry, sleet_error *err);

    /* Frees what `check` added to the settings, even if it failed or never ran. May be NULL. */
    void (*release)(void *settings);

    /* NULL if it has no `to`. */
    bool (*is_recipient)(const char *text);
    const char *recipient_form; /* Completes "is not ...". */

    /* The message's body, which holds no secret. */
    void (*compose)(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body);

    /* As in sleet_endpoint. The request's URL already holds `base_url`. `judge` may be NULL. */
    void (*prepare)(const void *settings, const sleet_message *message, sleet_request *request);
    void (*judge)(const void *settings, const sleet_response *response, sleet_outcome *outcome);
};

extern const sleet_service sleet_fcm_service;
extern const sleet_service sleet_pagerduty_service;
extern const sleet_service sleet_sendgrid_service;
extern const sleet_service sleet_ses_service;
extern const sleet_service sleet_slack_service;
extern const sleet_service sleet_twilio_service;
extern const sleet_service sleet_webhook_service;

/* Ends with NULL. */
extern const sleet_service *const sleet_services[];

/* For a channel that is on. Only one thread at a time may send with the same settings. */
sleet_endpoint sleet_service_endpoint(const sleet_channel_settings *settings);

#endif
