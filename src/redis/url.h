/*
 * Where Redis is and how to get in:
 *
 *   redis[s]://[[user]:password@]host[:port][/database][?options]
 *   redis[s]+sentinel://[[user]:password@]host[:port],.../master[/database][?options]
 *   redis[s]+cluster://[[user]:password@]host[:port],...[?options]
 *   unix:///path
 */
#ifndef SLEET_REDIS_URL_H
#define SLEET_REDIS_URL_H

#include "topology/arena.h"

#define SLEET_REDIS_HOSTS_MAX 32

typedef enum sleet_redis_form {
    SLEET_REDIS_SINGLE,
    SLEET_REDIS_SENTINEL,
    SLEET_REDIS_CLUSTER
} sleet_redis_form;

/* Here and below, what the URL leaves out is NULL. */
typedef struct sleet_redis_login {
    const char *user;
    const char *password;
    const char *password_file;
    const char *database;
} sleet_redis_login;

typedef struct sleet_redis_url {
    sleet_redis_form form;
    struct {
        const char *name; /* Or a socket's path, when `port` is 0. */
        int port;
    } hosts[SLEET_REDIS_HOSTS_MAX];
    size_t host_count;
    const char *master;
    sleet_redis_login login;
    sleet_redis_login sentinel_login;
    bool tls;
    const char *ca_file;
    const char *cert_file;
    const char *key_file;
    sleet_arena memory;
} sleet_redis_url;

/* `url` starts zeroed, and its `memory` is to be freed whatever the outcome. Errors never quote the text. */
bool sleet_redis_url_parse(sleet_redis_url *url, const char *text, sleet_error *err);

#endif
