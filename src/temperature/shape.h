/* How a message holds its readings: where each field is, and what stands in for it. */
#ifndef SLEET_TEMPERATURE_SHAPE_H
#define SLEET_TEMPERATURE_SHAPE_H

#include <sleet/config.h>

#include "temperature/dates.h"
#include "temperature/reading.h"

/* A record has the tuple's fields and one more. */
enum {
    RECORD_UNIT = READING_FIELD_COUNT,
    RECORD_FIELD_COUNT,
};

enum source_kind {
    SOURCE_VALUE,
    SOURCE_KEY,
    SOURCE_HEADER,
    SOURCE_TIME,
};

#define HEADER_SOURCE "kafka:header:"

enum layout {
    LAYOUT_ONE,
    LAYOUT_EACH,
    LAYOUT_SENML,
    /* A table's row. Fields have their own names, and a ROW_PROBLEM member rejects it with that text. */
    LAYOUT_ROW,
};

#define ROW_PROBLEM "problem"

struct shape_options {
    const char *mapping; /* A file with the options from `fields` on, which these overrule. */
    const char *timezone;
    sleet_pairs fields;
    sleet_pairs defaults;
    const char *each;
    bool senml;
    const char *dates;
};

/* Rows of an option table, for a struct shape_options at `base`. */
#define SHAPE_OPTION(base, member, option_type, help_text)                                                   \
    {                                                                                                        \
        .name = #member, .type = (option_type), .offset = (base) + offsetof(struct shape_options, member),   \
        .help = (help_text)                                                                                  \
    }
#define MAPPING_OPTIONS(base)                                                                                \
    SHAPE_OPTION(                                                                                            \
        base, fields, SLEET_OPTION_PAIRS,                                                                    \
        "Where a field is: a name, a JSON pointer, kafka:key, kafka:timestamp or kafka:header:NAME."),       \
        SHAPE_OPTION(base, defaults, SLEET_OPTION_PAIRS,                                                     \
                     "Values for fields that are absent, null or blank."),                                   \
        SHAPE_OPTION(base, each, SLEET_OPTION_STRING,                                                        \
                     "Where a message has its array of readings; / for the message itself."),                \
        SHAPE_OPTION(base, senml, SLEET_OPTION_BOOL, "Messages are SenML packs."),                           \
        SHAPE_OPTION(base, dates, SLEET_OPTION_STRING,                                                       \
                     "Also take times that are not ISO 8601: dmy, mdy, ymd or excel.")

struct shape {
    enum layout layout;
    const char *each;
    const char *sources[RECORD_FIELD_COUNT];
    enum source_kind kinds[RECORD_FIELD_COUNT];
    bool reads_record; /* Some field is not in the message's value. */
    sleet_json_value defaults[RECORD_FIELD_COUNT];
    bool default_is_stated[RECORD_FIELD_COUNT];
    struct zone zone;
    enum date_order dates;
    bool takes_clear_dates; /* Even without `dates`. */
    sleet_config *mapping_file;
};

/* The options' texts must outlive the shape. Release it whatever the outcome. */
bool sleet_shape_load(struct shape *shape, const struct shape_options *options, sleet_error *err);
void sleet_shape_release(struct shape *shape);

/* Whether a message is a JSON array, rather than an object. */
bool sleet_shape_takes_arrays(const struct shape *shape);

/* The name or pointer that finds a field in a message, or in one of its several readings. */
const char *sleet_shape_source(const struct shape *shape, size_t field);

static inline const char *record_field_name(size_t field)
{
    return field == RECORD_UNIT ? "unit" : sleet_reading_fields[field].name;
}

static inline sleet_json_value text_value(sleet_str text)
{
    return (sleet_json_value){.kind = SLEET_JSON_STRING, .text = text};
}

#endif
