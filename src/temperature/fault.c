#include "temperature/fault.h"

static const sleet_field fields[] = {
    [READING_DEVICE] = {.name = "deviceId", .type = SLEET_STRING},
    [READING_TEMPERATURE] = {.name = "temperature", .type = SLEET_F64},
    [READING_TIMESTAMP] = {.name = "timestamp", .type = SLEET_I64},
    [READING_LOCATION] = {.name = "location", .type = SLEET_STRING},
    [READING_SENSOR_TYPE] = {.name = "sensorType", .type = SLEET_STRING},
    [FAULT_DETAIL] = {.name = "detail", .type = SLEET_STRING},
    [FAULT_FIELD_COUNT] = {0},
};

const sleet_stream sleet_fault_streams[] = {{.name = FAULT_STREAM, .fields = fields, .alternative = true},
                                            {0}};

bool sleet_fault_report(const struct reading *known, sleet_collector *out, sleet_error *err)
{
    const sleet_error reject = *err;
    sleet_value row[] = {
        [READING_DEVICE] = sleet_string(known->device),
        [READING_TEMPERATURE] = sleet_f64(known->celsius),
        [READING_TIMESTAMP] = sleet_i64(known->at_ms),
        [READING_LOCATION] = sleet_string(known->location),
        [READING_SENSOR_TYPE] = sleet_string(known->sensor_type),
        [FAULT_DETAIL] = sleet_string(sleet_str_of(reject.message)),
    };
    if (sleet_emit_to(out, 0, row, SLEET_COUNT(row), err))
        *err = reject;
    return false;
}

bool sleet_fault_receive(const sleet_tuple *in, const sleet_collector *out, struct reading *known,
                         sleet_error *err)
{
    *known = reading_unpack(in);
    if (known->at_ms < TIMESTAMP_MIN_MS || known->at_ms > sleet_now_ms(out) + READING_AHEAD_MS_MAX)
        known->at_ms = FAULT_NO_TIME;
    return reading_texts_fit(known) ? sleet_reading_check_key(known, out, err) : sleet_reading_refuse(err);
}
