/* A type of channel: how one outside service is configured and spoken to. To add one, write its descriptor in
 * a file of its own and list it in service.c. Queueing, retries, the ledger and metrics are shared. */
#ifndef SLEET_NOTIFY_SERVICE_H
#define SLEET_NOTIFY_SERVICE_H

#include <curl/curl.h>

#include <sleet/config.h>

#include "notify/alert.h"

typedef struct sleet_service sleet_service;

/* What every channel's entry says. A service with more options has a struct that starts with this one. */
typedef struct sleet_channel_settings {
    const sleet_service *service;
    const char *id;
    const char *secret; /* NULL when the channel is off. */
    const char *base_url;
    const char *to;
    int64_t timeout_ms;
    char **recipients; /* `to`, split. */
    size_t recipient_count;
} sleet_channel_settings;

struct sleet_service {
    const char *name;
    const char *medium; /* For people: "email". */
    const char *default_base_url;
    const char *content_type;
    const char *secret_option;

    /* Its own options. `required` holds only for a channel that is on. */
    size_t settings_size;
    const sleet_option *options;

    /* Checks those options in a channel that is on. `entry` is for errors. */
    bool (*check)(const void *settings, const sleet_config *entry, sleet_error *err);

    bool (*is_recipient)(const char *text);
    const char *recipient_form; /* Completes "is not ...". */

    /* Appends the path to `url`, and sets the credentials on a handle that will carry many requests. */
    void (*prepare)(const void *settings, sleet_buf *url, CURL *handle);

    /* The line that a person sees first. */
    void (*summarise)(const sleet_alert *alert, sleet_buf *line);

    /* The request's body. */
    void (*compose)(const void *settings, const sleet_alert *alert, const char *recipient, sleet_buf *body);

    /* Appends the cause that an error response gives, if any. The caller masks the secret as it is
     * configured, but not other encodings of it. Returns true if the cause is the channel's own settings. */
    bool (*explain)(sleet_str response, sleet_buf *cause);
};

extern const sleet_service sleet_sendgrid_service;
extern const sleet_service sleet_twilio_service;

/* Ends with NULL. */
extern const sleet_service *const sleet_services[];

#endif
