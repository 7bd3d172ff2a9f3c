/* A validated reading, and the tuple that carries it to the keyed bolts. */
#ifndef SLEET_TEMPERATURE_READING_H
#define SLEET_TEMPERATURE_READING_H

#include <math.h>

#include <sleet/state.h>

#include "temperature/timestamp.h"

#define READING_AHEAD_MS_MAX (10 * MINUTE_MS) /* Of the clock. */
#define READING_DEVICE_BYTES_MAX 256
#define READING_LOCATION_BYTES_MAX 1024
#define READING_SENSOR_TYPE_BYTES_MAX 256

enum reading_field {
    READING_DEVICE,
    READING_TEMPERATURE,
    READING_TIMESTAMP,
    READING_LOCATION,
    READING_SENSOR_TYPE,
    READING_FIELD_COUNT,
};

struct reading {
    sleet_str device;
    double celsius;
    int64_t at_ms;
    sleet_str location;
    sleet_str sensor_type;
};

/* What a keyed bolt remembers of a device's readings. Zeroed, it has seen none. */
struct reading_trail {
    int64_t previous_ms;
    double previous_celsius;
    int64_t newest_ms; /* Never ahead of the clock. */
    bool started;
};

enum reading_order {
    READING_IN_ORDER,
    READING_LATE,
    READING_REPEAT,
};

extern const sleet_field sleet_reading_fields[];

/* For `configure`: the input must start with sleet_reading_fields. */
bool sleet_reading_check_input(const sleet_field *input, sleet_error *err);

/* The slow paths of reading_receive. */
bool sleet_reading_check_key(const struct reading *reading, const sleet_collector *out, sleet_error *err);
bool sleet_reading_refuse(sleet_error *err);

static inline struct reading reading_unpack(const sleet_tuple *in)
{
    return (struct reading){
        .device = sleet_tuple_str(in, READING_DEVICE),
        .celsius = sleet_tuple_f64(in, READING_TEMPERATURE),
        .at_ms = sleet_tuple_i64(in, READING_TIMESTAMP),
        .location = sleet_tuple_str(in, READING_LOCATION),
        .sensor_type = sleet_tuple_str(in, READING_SENSOR_TYPE),
    };
}

static inline bool reading_emit(const struct reading *reading, sleet_collector *out, sleet_error *err)
{
    sleet_value row[] = {
        [READING_DEVICE] = sleet_string(reading->device),
        [READING_TEMPERATURE] = sleet_f64(reading->celsius),
        [READING_TIMESTAMP] = sleet_i64(reading->at_ms),
        [READING_LOCATION] = sleet_string(reading->location),
        [READING_SENSOR_TYPE] = sleet_string(reading->sensor_type),
    };
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

static inline bool reading_texts_fit(const struct reading *reading)
{
    return reading->location.len <= READING_LOCATION_BYTES_MAX &&
           reading->sensor_type.len <= READING_SENSOR_TYPE_BYTES_MAX;
}

/* Unpacks a keyed bolt's input. Any bolt may have made it, so the bounds that state relies on are checked. */
static inline bool reading_receive(const sleet_tuple *in, const struct reading_trail *trail,
                                   const sleet_collector *out, struct reading *reading, sleet_error *err)
{
    *reading = reading_unpack(in);
    if (!isfinite(reading->celsius) || reading->at_ms < TIMESTAMP_MIN_MS ||
        reading->at_ms > TIMESTAMP_MAX_MS || !reading_texts_fit(reading))
        return sleet_reading_refuse(err);
    return trail->started || sleet_reading_check_key(reading, out, err);
}

/* Places a reading among its device's earlier ones, and remembers it. */
static inline enum reading_order reading_follow(struct reading_trail *trail, const struct reading *reading,
                                                int64_t now_ms)
{
    if (trail->started && reading->at_ms == trail->previous_ms && reading->celsius == trail->previous_celsius)
        return READING_REPEAT;
    trail->previous_ms = reading->at_ms;
    trail->previous_celsius = reading->celsius;
    if (trail->started && reading->at_ms < trail->newest_ms)
        return READING_LATE;

    int64_t counted_ms = reading->at_ms < now_ms ? reading->at_ms : now_ms;
    if (!trail->started || counted_ms > trail->newest_ms)
        trail->newest_ms = counted_ms;
    trail->started = true;
    return READING_IN_ORDER;
}

/* Binary fractions miss decimal limits: -18.1 + 5 is not -13.1 until it is rounded. */
static inline double round_to_millionths(double celsius)
{
    double scaled = celsius * 1e6;
    double whole = nearbyint(scaled);
    /* The product may itself have been rounded onto a half; what that lost decides. */
    if (fabs(scaled - whole) == 0.5) {
        double lost = fma(celsius, 1e6, -scaled);
        if (lost != 0)
            whole = scaled + copysign(0.5, lost);
    }
    return whole / 1e6;
}

#endif
