#include "temperature/shape.h"

#include "temperature/fields.h"

/* Puts each pair's value at its field's position in `texts`. Empty values are unset. */
static bool place_pairs(const char *option, sleet_pairs pairs, const char **texts, sleet_error *err)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const sleet_pair *pair = &pairs.items[i];
        size_t field = 0;
        while (field < RECORD_FIELD_COUNT && strcmp(record_field_name(field), pair->name) != 0)
            field++;
        if (field == RECORD_FIELD_COUNT)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "%s: a reading has no field \"%s\"; it has deviceId, temperature, timestamp, "
                              "unit, location and sensorType",
                              option, pair->name);
        if (!sleet_is_utf8(sleet_str_of(pair->value)))
            return sleet_fail(err, SLEET_ERR_CONFIG, "%s: %s is not valid UTF-8", option, pair->name);
        if (!sleet_str_is_blank(sleet_str_of(pair->value)))
            texts[field] = pair->value;
    }
    return true;
}

static bool set_sources(struct shape *shape, sleet_pairs pairs, sleet_error *err)
{
    if (!place_pairs("fields", pairs, shape->sources, err))
        return false;
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        sleet_str source = sleet_str_of(shape->sources[field]);
        enum source_kind kind = SOURCE_VALUE;
        if (strcmp(source.data, "kafka:key") == 0)
            kind = SOURCE_KEY;
        else if (strcmp(source.data, "kafka:timestamp") == 0)
            kind = SOURCE_TIME;
        else if (take_prefix(&source, HEADER_SOURCE) && source.len)
            kind = SOURCE_HEADER;
        else if (!source.len || take_prefix(&source, "kafka:"))
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "fields: \"%s\" is not kafka:key, kafka:timestamp or " HEADER_SOURCE "NAME",
                              shape->sources[field]);
        if (kind == SOURCE_TIME && field != READING_TIMESTAMP)
            return sleet_fail(err, SLEET_ERR_CONFIG, "fields: only timestamp can come from kafka:timestamp");
        shape->kinds[field] = kind;
    }
    return true;
}

static bool set_defaults(struct shape *shape, sleet_pairs pairs, sleet_error *err)
{
    const char *texts[RECORD_FIELD_COUNT] = {0};
    if (!place_pairs("defaults", pairs, texts, err))
        return false;

    /* A bad default would reject every reading, so try them on one now. "0" suits any required field. */
    struct fields trial = {.shape = shape};
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        if (texts[field]) {
            shape->defaults[field] = text_value(sleet_str_of(texts[field]));
            shape->default_is_stated[field] = true;
        }
        if (shape->defaults[field].kind == SLEET_JSON_ABSENT)
            trial.values[field] = text_value(sleet_str_of("0"));
    }
    struct reading reading;
    if (sleet_fields_read(&trial, 0, &reading, err))
        return true;
    err->kind = SLEET_ERR_CONFIG;
    return sleet_error_prefix(err, "defaults");
}

static bool set_dates(struct shape *shape, const char *name, sleet_error *err)
{
    for (size_t order = 0; sleet_date_order_names[order]; order++) {
        if (strcmp(name, sleet_date_order_names[order]) == 0) {
            shape->dates = (enum date_order)order;
            return true;
        }
    }
    return sleet_fail(err, SLEET_ERR_CONFIG, "dates must be dmy, mdy, ymd, excel or epoch, not \"%s\"", name);
}

/* `map` is the mapping file that the options came from, or NULL. */
static bool apply(struct shape *shape, const struct shape_options *options, const sleet_config *map,
                  sleet_error *err)
{
    const char *key = NULL;
    if (options->each && options->senml && !sleet_fail(err, SLEET_ERR_CONFIG, "give each or senml, not both"))
        key = "each";
    else if (options->dates && !set_dates(shape, options->dates, err))
        key = "dates";
    else if (!set_sources(shape, options->fields, err))
        key = "fields";
    else if (!set_defaults(shape, options->defaults, err))
        key = "defaults";
    if (key)
        return sleet_config_locate(sleet_config_get(map, key), err);

    if (options->each || options->senml) {
        shape->layout = options->each ? LAYOUT_EACH : LAYOUT_SENML;
        shape->each = options->each ? options->each : "/";
    }
    return true;
}

static bool apply_mapping(struct shape *shape, const char *path, sleet_error *err)
{
    static const sleet_option keys[] = {MAPPING_OPTIONS(0), {0}};
    struct shape_options options = {0};
    shape->mapping_file = sleet_config_load(path, err);
    return shape->mapping_file && sleet_config_apply(shape->mapping_file, keys, NULL, &options, err) &&
           apply(shape, &options, shape->mapping_file, err);
}

bool sleet_shape_load(struct shape *shape, const struct shape_options *options, sleet_error *err)
{
    *shape = (struct shape){.dates = DATES_UNSET,
                            .defaults = {[READING_LOCATION] = text_value(sleet_str_of("")),
                                         [READING_SENSOR_TYPE] = text_value(sleet_str_of("DHT22")),
                                         [RECORD_UNIT] = text_value(sleet_str_of("Celsius"))}};
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        shape->sources[field] = record_field_name(field);
    if (!sleet_zone_load(&shape->zone, options->timezone, err) ||
        (options->mapping && !apply_mapping(shape, options->mapping, err)) ||
        !apply(shape, options, NULL, err))
        return false;
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        shape->reads_record |= shape->kinds[field] != SOURCE_VALUE;
    return true;
}

void sleet_shape_release(struct shape *shape)
{
    sleet_zone_release(&shape->zone);
    sleet_config_free(shape->mapping_file);
    shape->mapping_file = NULL;
}

bool sleet_shape_takes_arrays(const struct shape *shape)
{
    const char *first = shape->each ? shape->each : shape->sources[READING_TEMPERATURE];
    return first[0] == '/' && (!first[1] || (first[1] >= '0' && first[1] <= '9'));
}

const char *sleet_shape_source(const struct shape *shape, size_t field)
{
    static const char *const senml_labels[RECORD_FIELD_COUNT] = {
        [READING_DEVICE] = "n", [READING_TEMPERATURE] = "v", [READING_TIMESTAMP] = "t", [RECORD_UNIT] = "u"};
    if (shape->layout == LAYOUT_ROW)
        return record_field_name(field);
    if (shape->layout == LAYOUT_SENML && shape->kinds[field] == SOURCE_VALUE && senml_labels[field])
        return senml_labels[field];
    return shape->sources[field];
}
