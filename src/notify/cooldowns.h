/* The cooldown that the rules file gives each alert's device, for any thread. */
#ifndef SLEET_NOTIFY_COOLDOWNS_H
#define SLEET_NOTIFY_COOLDOWNS_H

#include "notify/alert.h"

typedef struct sleet_cooldowns sleet_cooldowns;

/* `rules_path` is NULL for the built-in rules, and must outlive the result. */
sleet_cooldowns *sleet_cooldowns_new(const char *rules_path, sleet_error *err);
void sleet_cooldowns_free(sleet_cooldowns *cooldowns);

/* Call it about once a second. */
void sleet_cooldowns_reload(sleet_cooldowns *cooldowns);

/* An alert names no sensor type, so this is the shortest among the rules that could be its device's. */
int64_t sleet_cooldown_ms(sleet_cooldowns *cooldowns, const sleet_alert *alert);

#endif
