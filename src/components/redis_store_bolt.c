/* Keeps the last value of each key in a Redis hash. */
#include <stdlib.h>

#include "components/fields.h"
#include "components/map_key.h"
#include "components/registry.h"
#include "components/value.h"

struct store_config {
    sleet_map_key key;
    const sleet_config *value_name;
    sleet_field_ref value;
};

struct store {
    const struct store_config *config;
    sleet_buf key;
    sleet_buf value;
};

static const sleet_option options[] = {
    {.name = "hash",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct store_config, key.map),
     .help = "Name of the Redis hash to write."},
    {.name = "key",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct store_config, key.names),
     .help = "Input field, or list of them, that names the entry."},
    {.name = "value",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct store_config, value_name),
     .help = "Input field to store. Without it, the whole tuple as JSON."},
    {0},
};

/* The last write wins only if all writes of an entry come from one place. */
static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct store_config *config = memory;
    return sleet_map_key_declare(&config->key, setup, err) &&
           sleet_check_placement(setup, config->key.names, config->key.fields, config->key.count, err) &&
           (!config->value_name || sleet_setup_field(setup, config->value_name, &config->value, err));
}

static void *open_store(const void *config)
{
    struct store *store = sleet_alloc(1, sizeof *store);
    store->config = config;
    return store;
}

static void close_store(void *self)
{
    struct store *store = self;
    sleet_buf_free(&store->key);
    sleet_buf_free(&store->value);
    free(store);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)err;
    struct store *store = self;
    const struct store_config *config = store->config;
    store->value.len = 0;
    if (config->value_name)
        sleet_value_write(&store->value, &in->values[config->value]);
    else
        sleet_json_write_tuple(&store->value, in);
    sleet_shared_put(out, config->key.map, sleet_map_key_of(&config->key, in, &store->key),
                     sleet_buf_str(&store->value));
    return true;
}

const sleet_bolt_type sleet_redis_store_bolt = {
    .component =
        {
            .name = "redis_store",
            .help = "Keeps the last value of each key in a Redis hash.",
            .config_size = sizeof(struct store_config),
            .options = options,
            .declare = declare,
            .open = open_store,
            .close = close_store,
        },
    .execute = execute,
};
