/* State, timer and archive of the current key, for a bolt whose type sets `state_size`. Changes become
 * durable together with the bolt's outputs and the input's offsets. They stand even if the tuple then fails.
 */
#ifndef SLEET_STATE_H
#define SLEET_STATE_H

#include <sleet/collector.h>

#define SLEET_NEVER INT64_MAX
#define SLEET_KEY_BYTES_MAX 1024
#define SLEET_STATE_BYTES_MAX (1 << 20)

static inline int64_t sleet_earlier(int64_t a_ms, int64_t b_ms)
{
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t sleet_later(int64_t a_ms, int64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

/* The value of the grouping field: a string's bytes, or an integer's digits. Under the all, global and direct
 * groupings it is the task's digits. */
sleet_str sleet_key(const sleet_collector *out);

/* At least `state_size` bytes, 8-aligned, all zero for a new key. They are stored as they are, so keep no
 * pointers there, and raise `state_version` when their layout changes. `size` may be NULL. */
void *sleet_state(sleet_collector *out, size_t *size);

/* Keeps the contents and zero-fills growth. Earlier pointers to the state or the key become invalid. `size`
 * is between `state_size` and SLEET_STATE_BYTES_MAX. */
void *sleet_state_resize(sleet_collector *out, size_t size);

/* Deletes the key's state and timer when the callback returns. Its archive values stay. */
void sleet_state_forget(sleet_collector *out);

/* Replaces the key's one timer; SLEET_NEVER clears it. It fires once the clock has passed `at_ms` and every
 * record that the input held at that time has been processed, in all partitions. */
void sleet_timer_set(sleet_collector *out, int64_t at_ms);

/* True while a rebuild repeats input whose beginning Kafka no longer holds. A key's first tuples are then not
 * the first it ever had, and what they gave was published before, from whole state. */
bool sleet_rebuilding_in_part(const sleet_collector *out);

/* During a rebuild, the earliest clock at which it has found that timers once fired here. Else INT64_MIN. */
int64_t sleet_rebuilt_since_ms(const sleet_collector *out);

/* The archive holds numbered values per key outside memory, for history that is seldom read again. A get may
 * cost a round trip to the store. Its `value` is empty when there is none, and is valid until the next
 * archive call; on false, return false and leave `err` as it is. */
bool sleet_archive_get(sleet_collector *out, int64_t index, sleet_str *value, sleet_error *err);
void sleet_archive_put(sleet_collector *out, int64_t index, sleet_str value);
void sleet_archive_drop(sleet_collector *out, int64_t index);

#endif
