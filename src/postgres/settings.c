#include "postgres/settings.h"

#include <stdio.h>

#include <libpq-fe.h>

#include "base/hash.h"
#include "temperature/timestamp.h"

/* Also catches whoever writes 6m for six months. */
#define RETENTION_MS_MIN (24 * HOUR_MS)

struct section {
    const char *url;
    const char *schema;
    int64_t retention_ms;
};

static const sleet_option options[] = {
    {.name = "url",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct section, url),
     .help = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Without it history is off."},
    {.name = "schema",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct section, schema),
     .help = "The schema that holds this topology's tables. By default sleet_NAME."},
    {.name = "retention",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(struct section, retention_ms),
     .help = "How long to keep rows at least. Without it nothing is deleted."},
    {0},
};

/* libpq would take what follows a bare / or @ in a password for a host or a database, and name it in errors.
 */
static bool has_url_form(const char *url)
{
    if (strncmp(url, "postgresql://", 13) != 0 && strncmp(url, "postgres://", 11) != 0)
        return false;
    const char *authority = strchr(url, '/') + 2;
    const char *at = strrchr(authority, '@');
    return !at || at == authority + strcspn(authority, "/@");
}

/* libpq's own message is left out, as it quotes the URL. */
static bool read_url(sleet_pg_settings *settings, const sleet_config *node, sleet_error *err)
{
    PQconninfoOption *parts = has_url_form(settings->url) ? PQconninfoParse(settings->url, NULL) : NULL;
    if (!parts)
        return sleet_config_fail(
            node, err,
            "url must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with only "
            "libpq's parameters, and any other @, / or %% percent-encoded");
    uint64_t hash = sleet_hash(sleet_str_of(settings->schema), 0);
    for (const PQconninfoOption *part = parts; part->keyword; part++)
        if (part->val && (strcmp(part->keyword, "host") == 0 || strcmp(part->keyword, "port") == 0 ||
                          strcmp(part->keyword, "dbname") == 0))
            hash = sleet_hash(sleet_str_of(part->val), hash);
    settings->destination = (uint32_t)hash;
    PQconninfoFree(parts);
    return true;
}

bool sleet_pg_settings_load(sleet_pg_settings *settings, const sleet_topology *topology, sleet_error *err)
{
    const sleet_config *map = sleet_config_get(topology->file, "postgres");
    struct section section = {0};
    if (map && (!sleet_config_expect(map, SLEET_CONFIG_MAP, err) ||
                !sleet_config_apply(map, options, NULL, &section, err)))
        return false;
    const sleet_config *retention = sleet_config_get(map, "retention");
    if (retention && section.retention_ms < RETENTION_MS_MIN)
        return sleet_config_fail(retention, err,
                                 "retention must be at least 1d, or unset to keep everything");

    *settings = (sleet_pg_settings){.url = section.url, .retention_ms = section.retention_ms};
    if (!section.url)
        return true;
    int length = snprintf(settings->schema, sizeof settings->schema, "%s%s", section.schema ? "" : "sleet_",
                          section.schema ? section.schema : topology->name);
    if (length > SLEET_PG_NAME_BYTES_MAX)
        return sleet_config_fail(map, err, "the schema's name has over %d bytes; set a shorter `schema`",
                                 SLEET_PG_NAME_BYTES_MAX);
    return read_url(settings, sleet_config_get(map, "url"), err);
}
