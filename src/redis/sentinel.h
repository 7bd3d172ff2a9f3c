/* Finds the master of the moment through Redis Sentinel. */
#ifndef SLEET_REDIS_SENTINEL_H
#define SLEET_REDIS_SENTINEL_H

#include "redis/node.h"

/* Starts zeroed. */
typedef struct sleet_sentinels {
    size_t preferred; /* Which of the URL's hosts is asked first. */
    bool answered;    /* One has named a master before. */
} sleet_sentinels;

/* Returns an open node that has confirmed being a master. */
sleet_redis_node *sleet_sentinel_find(sleet_sentinels *sentinels, const sleet_redis_url *url,
                                      sleet_error *err);

#endif
