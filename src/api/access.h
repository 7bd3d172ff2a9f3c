/* Who may read and who may act. docs/api.md states the rules. */
#ifndef SLEET_API_ACCESS_H
#define SLEET_API_ACCESS_H

#include <sleet/config.h>

#include "http/exchange.h"

#define SESSION_COOKIE "sleet_session"
#define SESSION_SECONDS (30 * 86400)

/* Each includes those before it. */
enum right {
    RIGHT_NONE,
    RIGHT_READ,
    RIGHT_ACT,
    RIGHT_COUNT,
};

struct access {
    const char *tokens[RIGHT_COUNT]; /* NULL when unset. */
};

/* Reads the topology's `api` section, which may be NULL, and borrows from it. */
bool sleet_access_load(struct access *access, const sleet_config *section, sleet_error *err);

static inline bool access_uses_tokens(const struct access *access)
{
    return access->tokens[RIGHT_READ] || access->tokens[RIGHT_ACT];
}

enum right sleet_access_of_token(const struct access *access, sleet_str token);
enum right sleet_access_of_request(const struct access *access, const sleet_exchange *exchange);

/* Appends a cookie's value that proves the right until then. The token cannot be got from it. */
void sleet_access_sign(const struct access *access, enum right right, int64_t until_ms, sleet_buf *cookie);

/* Whether a browser sent it for a page of another origin. A link to one of our pages does not count. */
bool sleet_is_cross_origin(const sleet_exchange *exchange);

/* Whether it came to loopback under some other name, which anybody's DNS could have pointed there. */
bool sleet_is_misdirected(const sleet_exchange *exchange);

#endif
