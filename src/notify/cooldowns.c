#include "notify/cooldowns.h"

#include <pthread.h>
#include <stdlib.h>

#include "temperature/rulebook.h"

struct sleet_cooldowns {
    pthread_mutex_t lock; /* Guards the rest. */
    struct rulebook book;
    sleet_buf positions;
};

sleet_cooldowns *sleet_cooldowns_new(const char *rules_path, sleet_error *err)
{
    sleet_cooldowns *cooldowns = sleet_alloc(1, sizeof *cooldowns);
    pthread_mutex_init(&cooldowns->lock, NULL);
    cooldowns->book.path = rules_path;
    if (sleet_rulebook_open(&cooldowns->book, err))
        return cooldowns;
    sleet_cooldowns_free(cooldowns);
    return NULL;
}

void sleet_cooldowns_free(sleet_cooldowns *cooldowns)
{
    if (!cooldowns)
        return;
    sleet_rulebook_release(&cooldowns->book);
    sleet_buf_free(&cooldowns->positions);
    pthread_mutex_destroy(&cooldowns->lock);
    free(cooldowns);
}

void sleet_cooldowns_reload(sleet_cooldowns *cooldowns)
{
    pthread_mutex_lock(&cooldowns->lock);
    sleet_rulebook_reload(&cooldowns->book, "cooldowns of messages");
    pthread_mutex_unlock(&cooldowns->lock);
}

int64_t sleet_cooldown_ms(sleet_cooldowns *cooldowns, const sleet_alert *alert)
{
    int64_t shortest_ms = INT64_MAX;
    pthread_mutex_lock(&cooldowns->lock);
    const struct rules *rules = &cooldowns->book.rules;
    size_t count = sleet_matcher_find_for_any_type(&rules->matcher, alert->device, alert->location,
                                                   &cooldowns->positions);
    const uint32_t *positions = (const uint32_t *)cooldowns->positions.data;
    for (size_t i = 0; i < count; i++)
        shortest_ms = sleet_earlier(shortest_ms, rules->limits[positions[i]].cooldown_ms);
    pthread_mutex_unlock(&cooldowns->lock);
    return shortest_ms;
}
