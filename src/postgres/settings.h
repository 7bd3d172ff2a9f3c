/* A topology's `postgres` section. */
#ifndef SLEET_POSTGRES_SETTINGS_H
#define SLEET_POSTGRES_SETTINGS_H

#include "topology/topology.h"

#define SLEET_PG_NAME_BYTES_MAX 63

typedef struct sleet_pg_settings {
    const char *url;      /* NULL when history is off. Never log it. */
    int64_t retention_ms; /* 0 keeps everything. */
    char schema[SLEET_PG_NAME_BYTES_MAX + 1];
    uint32_t destination; /* A hash of the server, database and schema. */
} sleet_pg_settings;

/* Connects to nothing. The topology must outlive the result. */
bool sleet_pg_settings_load(sleet_pg_settings *settings, const sleet_topology *topology, sleet_error *err);

#endif
