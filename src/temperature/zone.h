/* A time zone as a table of clock changes, so that lookups take no lock and touch no global. */
#ifndef SLEET_TEMPERATURE_ZONE_H
#define SLEET_TEMPERATURE_ZONE_H

#include <stdint.h>

#include <sleet/buffer.h>

struct clock_change {
    int64_t at_ms;
    int64_t offset_ms; /* From then on. */
};

/* Zeroed, it is UTC. */
struct zone {
    int64_t first_offset_ms;
    struct clock_change *changes;
    size_t change_count;
};

/* `name` is UTC, a fixed offset or an IANA name. For the last, libc is asked through the TZ variable, which
 * is restored afterwards: call this, or else the next, before another thread can read the environment. */
bool sleet_zone_load(struct zone *zone, const char *name, sleet_error *err);
void sleet_zone_allow_threads(void);
void sleet_zone_release(struct zone *zone);

/* What local time is ahead of UTC at that moment. */
int64_t sleet_zone_offset_ms(const struct zone *zone, int64_t at_ms);

/* A time that a change skipped keeps the offset from before the change. A time that it repeated is the first
 * occurrence, unless the second is happening about now. */
int64_t sleet_zone_to_utc(const struct zone *zone, int64_t local_ms, int64_t now_ms);

#endif
