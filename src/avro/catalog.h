/* The plans for a registry's schemas, by id. A thread of its own asks the registry, so that no caller is ever
 * stuck on it. Safe from any thread. */
#ifndef SLEET_AVRO_CATALOG_H
#define SLEET_AVRO_CATALOG_H

#include "avro/plan.h"
#include "avro/registry.h"

typedef struct sleet_avro_catalog sleet_avro_catalog;

/* `reader` may be NULL. Both must outlive the result. */
sleet_avro_catalog *sleet_avro_catalog_new(const sleet_registry_settings *settings,
                                           const sleet_avro_schema *reader);
void sleet_avro_catalog_free(sleet_avro_catalog *catalog);

/* True once the registry has said what the id is, or that it has none such. All calls together wait for half
 * of each second at most, and not at all during an outage. */
bool sleet_avro_catalog_admit(sleet_avro_catalog *catalog, uint32_t id, sleet_error *err);

/* The plan lasts as long as the catalog. An unknown or unusable schema is a reject. If the id was not
 * admitted, this may wait for a second and fail with SLEET_ERR_RETRY. */
const sleet_avro_plan *sleet_avro_catalog_plan(sleet_avro_catalog *catalog, uint32_t id, sleet_error *err);

#endif
