#include "cli/reading_writer.h"

static const sleet_field fields[] = {
    {"deviceId", SLEET_STRING},
    {"temperature", SLEET_F64},
    {"timestamp", SLEET_I64},
    {"location", SLEET_STRING},
    {"sensorType", SLEET_STRING},
    {"unit", SLEET_STRING},
    {0},
};

static const sleet_config *input_format(const sleet_topology *topology)
{
    const sleet_config *bolts = sleet_config_get(topology->file, "bolts");
    for (size_t i = 0; bolts && i < bolts->count; i++)
        if (strcmp(sleet_config_get(&bolts->items[i], "type")->text, "temperature_reading") == 0)
            return sleet_config_get(&bolts->items[i], "format");
    return NULL;
}

sleet_encoder *cli_reading_writer_new(const sleet_topology *topology, sleet_error *err)
{
    sleet_encoder *writer = sleet_encoder_new(input_format(topology), "reading", fields, err);
    if (writer && sleet_encoder_start(writer, topology->graph.input_topic, err))
        return writer;
    sleet_encoder_free(writer);
    return NULL;
}

bool cli_reading_write(const sleet_encoder *writer, const struct reading *reading, sleet_buf *out,
                       sleet_error *err)
{
    sleet_value row[] = {sleet_string(reading->device),      sleet_f64(reading->celsius),
                         sleet_i64(reading->at_ms),          sleet_string(reading->location),
                         sleet_string(reading->sensor_type), sleet_string(sleet_str_of("Celsius"))};
    out->len = 0;
    return sleet_encoder_write(
        writer, &(sleet_tuple){.fields = fields, .values = row, .count = SLEET_COUNT(row)}, out, err);
}
