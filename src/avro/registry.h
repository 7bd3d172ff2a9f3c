/* A blocking client of a Confluent Schema Registry, for one thread at a time. */
#ifndef SLEET_AVRO_REGISTRY_H
#define SLEET_AVRO_REGISTRY_H

#include <stdint.h>

#include "avro/types.h"

typedef struct sleet_registry_settings {
    const char *url;         /* NULL for no registry. */
    const char *credentials; /* USER:PASSWORD */
    const char *token;
    const char *ca_file;
} sleet_registry_settings;

typedef struct sleet_schema_registry sleet_schema_registry;

/* Makes no outside call, and repeats no secret. */
bool sleet_schema_registry_check(const sleet_registry_settings *settings, sleet_error *err);

/* The settings must outlive the result. */
sleet_schema_registry *sleet_schema_registry_new(const sleet_registry_settings *settings);
void sleet_schema_registry_free(sleet_schema_registry *registry);

/* Ends this request and later ones within a second. Safe from any thread. */
void sleet_schema_registry_cancel(sleet_schema_registry *registry);

/* With its references. SLEET_ERR_INPUT: the registry says that it has no such schema. SLEET_ERR_CONFIG: it
 * has one that Sleet cannot use. SLEET_ERR_RETRY: any other outcome, refused credentials included. */
sleet_avro_schema *sleet_schema_registry_fetch(sleet_schema_registry *registry, uint32_t id,
                                               sleet_error *err);

/* The schema's id under a subject, which is given the schema if `may_add`. A schema that the registry refuses
 * or lacks is SLEET_ERR_CONFIG. */
bool sleet_schema_registry_identify(sleet_schema_registry *registry, const char *subject,
                                    const sleet_avro_schema *schema, bool may_add, uint32_t *id,
                                    sleet_error *err);

#endif
