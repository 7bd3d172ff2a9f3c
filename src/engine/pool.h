/* Worker threads that run one function together. The caller is worker 0. */
#ifndef SLEET_ENGINE_POOL_H
#define SLEET_ENGINE_POOL_H

#include <stddef.h>

typedef struct sleet_pool sleet_pool;
typedef void sleet_pool_fn(void *context, size_t worker);

/* Starts `workers - 1` threads. NULL if the system refuses one. */
sleet_pool *sleet_pool_new(size_t workers);
void sleet_pool_free(sleet_pool *pool);

/* Returns when every worker has run `work`, with all they wrote visible. */
void sleet_pool_run(sleet_pool *pool, sleet_pool_fn *work, void *context);

#endif
