/* A component's options: one table holds each one's type, default, place and help. */
#ifndef SLEET_OPTION_H
#define SLEET_OPTION_H

#include <sleet/tuple.h>

/* An output topic, bound by a SLEET_OPTION_TOPIC option. */
typedef uint32_t sleet_topic_ref;

typedef struct sleet_pair {
    const char *name;
    const char *value;
} sleet_pair;

typedef struct sleet_pairs {
    const sleet_pair *items;
    size_t count;
} sleet_pairs;

typedef enum sleet_option_type {
    SLEET_OPTION_STRING = 1, /* const char *, NULL when unset */
    SLEET_OPTION_BOOL,       /* bool */
    SLEET_OPTION_I64,        /* int64_t */
    SLEET_OPTION_F64,        /* double, finite */
    SLEET_OPTION_DURATION,   /* int64_t milliseconds, written as 250ms, 30s, 5m, 1h30m or 30d */
    SLEET_OPTION_PAIRS,      /* sleet_pairs, from a mapping of texts */
    SLEET_OPTION_FIELD,      /* sleet_field_ref, from the name of an input field */
    SLEET_OPTION_TOPIC,      /* sleet_topic_ref, from the name of an output topic */
    SLEET_OPTION_NODE,       /* const sleet_config *, NULL when unset: any YAML, for the component to read */
} sleet_option_type;

/* Lists of options end with {0}. An option given as empty text is unset. Strings and pairs live as long as
 * the topology. */
typedef struct sleet_option {
    const char *name;
    sleet_option_type type;
    sleet_type field_type; /* For SLEET_OPTION_FIELD: the type that the field must have, or 0 for any. */
    bool required;
    const char *default_text;
    size_t offset; /* Into the component's configuration struct. */
    const char *help;
} sleet_option;

#endif
