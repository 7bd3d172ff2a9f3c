/* A component's link to the engine during one callback. It is borrowed until that callback returns, and is
 * for that callback's thread alone. */
#ifndef SLEET_COLLECTOR_H
#define SLEET_COLLECTOR_H

#include <sleet/option.h>
#include <sleet/record.h>

typedef struct sleet_collector sleet_collector;

/*
 * Emits one tuple, anchored to the current input, on the default stream. The values and the bytes they point
 * to remain yours. A bolt that fails the tuple downstream does not fail this call.
 *
 * On false, return false from your callback and leave `err` as it is: the values differ from the declared
 * fields, or the engine has to recover.
 */
bool sleet_emit(sleet_collector *out, const sleet_value *values, size_t count, sleet_error *err);

/* The same on a named stream: `stream` is a position in the type's `streams`. */
bool sleet_emit_to(sleet_collector *out, size_t stream, const sleet_value *values, size_t count,
                   sleet_error *err);

/* For a stream with a direct grouping, whose receiver takes `task` modulo its parallelism. `stream` is a
 * position in the type's `streams`, or SLEET_DEFAULT_STREAM. Other groupings ignore the task. The type
 * must set `emits_direct`. */
#define SLEET_DEFAULT_STREAM SIZE_MAX
bool sleet_emit_direct(sleet_collector *out, size_t stream, uint32_t task, const sleet_value *values,
                       size_t count, sleet_error *err);

/* Publishes a record with its shard's next checkpoint; `urgent` starts that checkpoint at once. Fails the
 * tuple as `too_large` if the broker would not take the record. */
bool sleet_publish(sleet_collector *out, sleet_topic_ref topic, sleet_str key, sleet_str value, bool urgent,
                   sleet_error *err);

/* The clock, in milliseconds since the epoch. Bolts use no other, so that tests can simulate it. */
int64_t sleet_now_ms(const sleet_collector *out);

/* The input partition that the current tuple came from. Only tuples of one origin arrive in order. */
int32_t sleet_origin(const sleet_collector *out);

/* The current tuple's place in its origin: its record's offset, and how many of that record's tuples have
 * gone to a grouping by key, itself included. The same whenever the input is read again. False for a timer or
 * a tick. */
bool sleet_lineage(const sleet_collector *out, uint64_t *offset, uint64_t *index);

/* True when there can only ever be one origin, as with a file. */
bool sleet_single_origin(const sleet_collector *out);

/* True when the input is a file of past records, so that the clock says nothing about their sources. */
bool sleet_is_replay(const sleet_collector *out);

/* True for a replay, and in local mode: the input is all there already, and its end is final. */
bool sleet_input_is_finite(const sleet_collector *out);

/* True while a rebuild repeats work whose outputs were published before. */
bool sleet_is_rebuilt(const sleet_collector *out);

/* The record that the current tuple came from. NULL behind a grouping by key, and for a timer or a tick. */
const sleet_record *sleet_record_of(const sleet_collector *out);

/* The values of the current record and of those that this thread is about to read, up to `most`, for work
 * that costs less in bulk. Returns how many, which may be 0. */
size_t sleet_upcoming_values(const sleet_collector *out, sleet_str *values, size_t most);

/* How many tuples the current one stands for. Always 1, but for a bolt that set `counts_only`. */
uint64_t sleet_tuple_count(const sleet_collector *out);

/* Which task has the current tuple, from 0: one of the bolt's `parallelism` under the all and direct
 * groupings, one of a key's two under partial key, else 0. */
uint32_t sleet_task(const sleet_collector *out);

#endif
