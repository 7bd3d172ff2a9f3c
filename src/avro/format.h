/* What a `format:` option says, with its schema files read. */
#ifndef SLEET_AVRO_FORMAT_H
#define SLEET_AVRO_FORMAT_H

#include <sleet/config.h>

#include "avro/registry.h"

/* Starts zeroed. With JSON it stays so. */
typedef struct sleet_avro_format {
    bool avro;
    sleet_avro_schema *schema;        /* May be NULL. */
    sleet_avro_schema *writer_schema; /* May be NULL, and is with a registry. */
    sleet_registry_settings registry;
    const char *subject;
    bool may_register;
} sleet_avro_format;

/* `node` may be NULL, and must outlive the result. Release it whatever the outcome. */
bool sleet_avro_format_load(sleet_avro_format *format, const sleet_config *node, sleet_error *err);
void sleet_avro_format_release(sleet_avro_format *format);

/* A shipped schema by its name, or else a file. */
sleet_avro_schema *sleet_avro_schema_load(const char *name, sleet_error *err);

#define SLEET_AVRO_SHIPPED 3
extern const char *const sleet_avro_shipped_names[SLEET_AVRO_SHIPPED];

#endif
