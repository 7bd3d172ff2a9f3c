/* A type of channel: how one outside service is configured and spoken to. To add one, write its descriptor in
 * a file of its own and list it in service.c. Queueing, retries, the ledger and metrics are shared. */
#ifndef SLEET_NOTIFY_SERVICE_H
#define SLEET_NOTIFY_SERVICE_H

#include <curl/curl.h>

#include <sleet/config.h>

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
    const char *medium;           /* For people: "email". */
    const char *default_base_url; /* NULL if it has no `base_url`, because its own options say where it is. */
    const char *content_type;
    const char *secret_option;
    bool secret_is_path;

    /* A machine listens: it wants each incident's trigger and resolve, with no grouping and no reminders. */
    bool per_incident;

    /* The most requests a second that it takes, or 0. */
    double rate;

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

    /* Appends the path to `url`, and sets the credentials on a handle that will carry many requests. */
    void (*prepare)(const void *settings, sleet_buf *url, CURL *handle);

    /* The request's body. */
    void (*compose)(const void *settings, const sleet_notice *notice, const char *recipient, sleet_buf *body);

    /* Appends the cause that an error response gives, if any. The caller masks the secret as it is
     * configured, but not other encodings of it. Returns true if the cause is the channel's own settings. */
    bool (*explain)(sleet_str response, sleet_buf *cause);
};

extern const sleet_service sleet_sendgrid_service;
extern const sleet_service sleet_twilio_service;

/* Ends with NULL. */
extern const sleet_service *const sleet_services[];

#endif
