#include "temperature/reading.h"

const sleet_field sleet_reading_fields[] = {
    [READING_DEVICE] = {.name = "deviceId", .type = SLEET_STRING},
    [READING_TEMPERATURE] = {.name = "temperature", .type = SLEET_F64},
    [READING_TIMESTAMP] = {.name = "timestamp", .type = SLEET_I64},
    [READING_LOCATION] = {.name = "location", .type = SLEET_STRING},
    [READING_SENSOR_TYPE] = {.name = "sensorType", .type = SLEET_STRING},
    [READING_FIELD_COUNT] = {0},
};

bool sleet_reading_check_input(const sleet_field *input, sleet_error *err)
{
    for (size_t i = 0; i < READING_FIELD_COUNT; i++) {
        const sleet_field *wanted = &sleet_reading_fields[i];
        if (!input[i].name || strcmp(input[i].name, wanted->name) != 0 || input[i].type != wanted->type)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "input field %zu must be the %s %s, as temperature_reading emits it", i + 1,
                              sleet_type_name(wanted->type), wanted->name);
    }
    return true;
}

bool sleet_reading_check_key(const struct reading *reading, const sleet_collector *out, sleet_error *err)
{
    return sleet_str_equal(sleet_key(out), reading->device) ||
           sleet_fail(err, SLEET_ERR_CONFIG, "the input must be grouped by deviceId alone");
}

bool sleet_reading_refuse(sleet_error *err)
{
    return sleet_reject(err, "out_of_range",
                        "a reading needs a finite temperature, a timestamp in the years 1 to 9999, a "
                        "location of at most %d bytes and a sensor type of at most %d",
                        READING_LOCATION_BYTES_MAX, READING_SENSOR_TYPE_BYTES_MAX);
}
