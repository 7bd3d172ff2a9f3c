#include "engine/pool.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include <sleet/buffer.h>

struct sleet_pool {
    pthread_mutex_t lock;
    pthread_cond_t started;
    pthread_cond_t finished;
    pthread_t *threads;
    size_t thread_count;
    size_t numbered;
    size_t busy;
    uint64_t round;
    sleet_pool_fn *work; /* NULL ends the threads. */
    void *context;
};

static void *serve(void *argument)
{
    sleet_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    size_t worker = ++pool->numbered;
    for (uint64_t round = 1;; round++) {
        while (pool->round < round)
            pthread_cond_wait(&pool->started, &pool->lock);
        if (!pool->work)
            break;
        pthread_mutex_unlock(&pool->lock);
        pool->work(pool->context, worker);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_round(sleet_pool *pool, sleet_pool_fn *work, void *context)
{
    pthread_mutex_lock(&pool->lock);
    pool->work = work;
    pool->context = context;
    pool->busy = pool->thread_count;
    pool->round++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->started);
}

sleet_pool *sleet_pool_new(size_t workers)
{
    sleet_pool *pool = sleet_alloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->started, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->threads = sleet_alloc(workers, sizeof *pool->threads);
    for (; pool->thread_count + 1 < workers; pool->thread_count++) {
        if (pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) != 0) {
            sleet_pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void sleet_pool_free(sleet_pool *pool)
{
    if (!pool)
        return;
    start_round(pool, NULL, NULL);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->started);
    pthread_mutex_destroy(&pool->lock);
    free(pool->threads);
    free(pool);
}

void sleet_pool_run(sleet_pool *pool, sleet_pool_fn *work, void *context)
{
    start_round(pool, work, context);
    work(context, 0);
    pthread_mutex_lock(&pool->lock);
    while (pool->busy)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
