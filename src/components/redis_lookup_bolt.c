/* Adds a field to each tuple from a Redis hash. */
#include <stdlib.h>

#include "components/cache.h"
#include "components/fields.h"
#include "components/map_key.h"
#include "components/registry.h"
#include "components/value.h"

#define CACHE_SIZE_MAX 10000000

enum {
    MISSING_STREAM
};

enum on_miss {
    MISS_REJECT,
    MISS_STREAM,
};

struct lookup_config {
    sleet_map_key key;
    sleet_field added;
    const char *type_name;
    const sleet_config *default_node;
    const char *on_miss_name;
    int64_t cache_size;
    int64_t cache_ms;

    size_t on_miss;
    sleet_value fallback; /* The type is 0 for none. */
    sleet_fields outputs;
    sleet_stream streams[2];
};

struct lookup {
    const struct lookup_config *config;
    sleet_cache *cache;
    sleet_buf key;
    sleet_buf found;
};

static const sleet_option options[] = {
    {.name = "hash",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct lookup_config, key.map),
     .help = "Name of the Redis hash to read."},
    {.name = "key",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct lookup_config, key.names),
     .help = "Input field, or list of them, that names the entry."},
    {.name = "as",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct lookup_config, added.name),
     .help = "Name of the added field."},
    {.name = "as_type",
     .type = SLEET_OPTION_STRING,
     .default_text = "string",
     .offset = offsetof(struct lookup_config, type_name),
     .help = "Its type: string, bytes, int, float or bool."},
    {.name = "default",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct lookup_config, default_node),
     .help = "Its value when the hash has no such entry."},
    {.name = "on_miss",
     .type = SLEET_OPTION_STRING,
     .default_text = "reject",
     .offset = offsetof(struct lookup_config, on_miss_name),
     .help = "With no entry and no default: reject, or stream, which emits the input on the stream missing."},
    {.name = "cache_size",
     .type = SLEET_OPTION_I64,
     .default_text = "10000",
     .offset = offsetof(struct lookup_config, cache_size),
     .help = "The most answers that a worker remembers."},
    {.name = "cache_for",
     .type = SLEET_OPTION_DURATION,
     .default_text = "10s",
     .offset = offsetof(struct lookup_config, cache_ms),
     .help = "How long it remembers one. 0 asks Redis for every tuple."},
    {0},
};

static bool declare_outputs(struct lookup_config *config, sleet_setup *setup, sleet_error *err)
{
    static const char *const names[] = {"string", "bytes", "int", "float", "bool", NULL};
    static const sleet_type types[] = {SLEET_STRING, SLEET_BYTES, SLEET_I64, SLEET_F64, SLEET_BOOL};
    const sleet_config *type = sleet_config_get(setup->entry, "as_type");
    size_t chosen = 0;
    if (type && !sleet_choose(type, names, &chosen, err))
        return false;
    config->added.type = types[chosen];

    for (const sleet_field *field = setup->inputs[0].fields; field->name; field++)
        config->outputs.items[config->outputs.count++] = *field;
    setup->outputs = config->outputs.items;
    sleet_note_new_field(setup, config->added.name);
    return sleet_fields_add(&config->outputs, config->added, sleet_config_get(setup->entry, "as"), err);
}

static bool declare_miss(struct lookup_config *config, sleet_setup *setup, sleet_error *err)
{
    static const char *const names[] = {[MISS_REJECT] = "reject", [MISS_STREAM] = "stream", NULL};
    const sleet_config *on_miss = sleet_config_get(setup->entry, "on_miss");
    const sleet_config *fallback = sleet_default_of(setup->entry);
    if (on_miss && fallback)
        return sleet_config_fail(on_miss, err, "on_miss has no effect beside a default: leave one out");
    if (fallback)
        return sleet_value_from_config(fallback, &config->added, &config->fallback, err);
    if (on_miss && !sleet_choose(on_miss, names, &config->on_miss, err))
        return false;
    if (config->on_miss == MISS_STREAM) {
        config->streams[MISSING_STREAM] =
            (sleet_stream){.name = "missing", .fields = setup->inputs[0].fields};
        setup->streams = config->streams;
    }
    return true;
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct lookup_config *config = memory;
    if (config->cache_size < 0 || config->cache_size > CACHE_SIZE_MAX)
        return sleet_config_fail(sleet_config_get(setup->entry, "cache_size"), err,
                                 "cache_size must be from 0 to %d", CACHE_SIZE_MAX);
    return sleet_map_key_declare(&config->key, setup, err) && declare_outputs(config, setup, err) &&
           declare_miss(config, setup, err);
}

static void *open_lookup(const void *config)
{
    struct lookup *lookup = sleet_alloc(1, sizeof *lookup);
    lookup->config = config;
    lookup->cache = sleet_cache_new((size_t)lookup->config->cache_size, lookup->config->cache_ms);
    return lookup;
}

static void close_lookup(void *self)
{
    struct lookup *lookup = self;
    sleet_cache_free(lookup->cache);
    sleet_buf_free(&lookup->key);
    sleet_buf_free(&lookup->found);
    free(lookup);
}

static bool fetch(struct lookup *lookup, sleet_str key, sleet_collector *out, sleet_str *found,
                  sleet_error *err)
{
    int64_t now_ms = sleet_now_ms(out);
    if (sleet_cache_get(lookup->cache, key, now_ms, found))
        return true;
    if (!sleet_shared_get(out, lookup->config->key.map, key, found, err))
        return false;
    sleet_cache_put(lookup->cache, key, now_ms, *found);
    if (found->data) {
        /* A lookup further on, on this worker, would overwrite it while the tuple is still in use. */
        lookup->found.len = 0;
        sleet_buf_append(&lookup->found, found->data, found->len);
        *found = sleet_buf_str(&lookup->found);
    }
    return true;
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct lookup *lookup = self;
    const struct lookup_config *config = lookup->config;
    sleet_str found;
    if (!fetch(lookup, sleet_map_key_of(&config->key, in, &lookup->key), out, &found, err))
        return false;

    sleet_value added = config->fallback;
    if (found.data && !sleet_value_from_text(found, config->added.type, &added))
        return sleet_reject(err, "malformed", "the entry \"%.100s\" of %s is not %s",
                            sleet_buf_text(&lookup->key), config->key.map,
                            sleet_type_expectation(config->added.type));
    if (!added.type && config->on_miss == MISS_STREAM)
        return sleet_emit_to(out, MISSING_STREAM, in->values, in->count, err);
    if (!added.type)
        return sleet_reject(err, "not_found", "%s has no entry \"%.100s\"", config->key.map,
                            sleet_buf_text(&lookup->key));

    sleet_value row[SLEET_FIELDS_MAX];
    memcpy(row, in->values, in->count * sizeof *row);
    row[in->count] = added;
    return sleet_emit(out, row, in->count + 1, err);
}

const sleet_bolt_type sleet_redis_lookup_bolt = {
    .component =
        {
            .name = "redis_lookup",
            .help = "Emits each tuple with one more field, read from a Redis hash.",
            .config_size = sizeof(struct lookup_config),
            .options = options,
            .declare = declare,
            .open = open_lookup,
            .close = close_lookup,
        },
    .execute = execute,
};
