/* What the endpoints share. Each is a function that fills in the call's answer, or its error. */
#ifndef SLEET_API_CALL_H
#define SLEET_API_CALL_H

#include <pthread.h>

#include "api/access.h"
#include "api/api.h"
#include "api/watcher.h"
#include "notify/incidents.h"
#include "redis/follower.h"

#define API_DESKS 4
#define API_LIMIT_MAX 1000

/* Connections to Redis for one call at a time. Their number bounds the work that clients can cause. */
struct desk {
    sleet_incidents *incidents;
    sleet_controls controls;
    sleet_follower *follower;
    bool taken;
};

struct sleet_api {
    const sleet_topology *topology;
    struct access access;
    sleet_watcher *watcher;
    _Atomic bool reporting;
    _Atomic uint64_t acts; /* How many calls have changed something. */

    pthread_mutex_t desks_lock;
    pthread_cond_t desk_freed;
    struct desk desks[API_DESKS];

    /* The part of the overview that comes from Redis, which every open dashboard wants each second. */
    pthread_mutex_t summary_lock;
    sleet_buf summary;
    int64_t summary_expires_ms;
    uint64_t summary_acts;
};

struct call {
    sleet_api *api;
    sleet_exchange *exchange;
    enum right right;
    sleet_str id; /* The path's variable part, decoded. */
    struct desk *desk;
    sleet_buf *out;
    sleet_error err; /* CONFIG is 400, RETRY 503, FATAL 500, and INPUT 404 or, with the reason "over", 409. */
    int refusal;     /* If set, the status instead. */
};

typedef bool endpoint(struct call *call);

/* These append members of a JSON object, each followed by a comma, for sleet_call_document. */
endpoint sleet_get_overview, sleet_list_devices, sleet_get_device, sleet_get_history, sleet_list_incidents,
    sleet_acknowledge, sleet_list_silences, sleet_create_silence, sleet_delete_silence, sleet_get_topology;

/* These make the whole answer. */
endpoint sleet_get_report, sleet_follow_changes, sleet_get_session, sleet_log_in, sleet_log_out;

/* Runs one of the first kind at a desk, and ends its object with the freshness. If `digest` is not NULL, it
 * is set to a hash of all but the times in that. */
bool sleet_call_document(struct call *call, endpoint *write_members, uint64_t *digest);
void sleet_write_error(sleet_buf *out, const char *message);

/* Fails the call with 401. */
bool sleet_refuse_stranger(struct call *call);

/* parameters.c: one that is absent has NULL data, or leaves the value as it was. */
sleet_str sleet_parameter(const struct call *call, const char *name);
bool sleet_check_parameters(struct call *call, const char *known_names);
bool sleet_parameter_integer(struct call *call, const char *name, int64_t least, int64_t most,
                             int64_t *value);
bool sleet_parameter_limit(struct call *call, size_t *limit);
bool sleet_parameter_period(struct call *call, int64_t *from_ms, int64_t *to_ms);

/* One or more of `words`, which end with NULL, with commas between. Sets a bit for each. */
bool sleet_parameter_choices(struct call *call, const char *name, const char *const *words, unsigned *chosen);

/* A cursor holds the sort key of the last item given, so it holds good on any replica and through changes. */
struct cursor {
    int64_t number;
    sleet_str first;
    sleet_str second; /* NULL data before the first page. */
};

/* The texts point into `storage`. */
bool sleet_parameter_cursor(struct call *call, struct cursor *cursor, sleet_buf *storage);

/* The member `next`. NULL is the end. */
void sleet_put_next(sleet_buf *out, const struct cursor *cursor);

/* Reads a JSON object of strings with only these names, which end with NULL. `texts` are NULL when absent,
 * and point into `storage`. Errors quote none of them. */
bool sleet_read_body(struct call *call, const char *const *names, const char **texts, sleet_arena *storage);

bool sleet_check_signed(struct call *call, const char *by);

/* devices.c and incidents.c, for the other endpoints. */
extern const char *const sleet_status_names[];
void sleet_write_device(sleet_buf *out, const struct mirror *mirror, sleet_entry *entry);

/* The member `incidents`, with as many of one device's as a request may take. */
bool sleet_put_device_incidents(struct call *call, sleet_str device, int64_t from_ms, int64_t to_ms,
                                bool *complete);

#endif
