/* Timestamps as devices send them: numbers since the epoch, and ISO 8601 text. */
#ifndef SLEET_TEMPERATURE_TIMESTAMP_H
#define SLEET_TEMPERATURE_TIMESTAMP_H

#include <sleet/json.h>

#include "base/time_units.h"
#include "temperature/zone.h"

/* The years 1 to 9999. */
#define TIMESTAMP_MIN_MS INT64_C(-62135596800000)
#define TIMESTAMP_MAX_MS INT64_C(253402300799999)

/* False when `value` is no timestamp. An absurd number gives a result just outside the range above. */
bool sleet_timestamp_parse(const sleet_json_value *value, const struct zone *zone, int64_t now_ms,
                           int64_t *ms);

bool sleet_timestamp_parse_iso(sleet_str rest, const struct zone *zone, int64_t now_ms, int64_t *ms);

/* The number that reads back as `ms`, which is `ms` itself from 1974 to 5137. */
sleet_json_value sleet_timestamp_value(int64_t ms);

/* Reads all of `text` as Z, UTC, +02, +0200 or +02:00. */
bool sleet_timestamp_parse_offset(sleet_str text, int64_t *offset_ms);

#endif
