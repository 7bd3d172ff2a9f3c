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

static bool key_has(const sleet_map_key *key, const sleet_setup *setup, const char *name, sleet_error *err)
{
    for (size_t i = 0; i < key->count; i++) {
        if (strcmp(setup->inputs[0].fields[key->fields[i]].name, name) == 0)
            return true;
    }
    return sleet_config_fail(key->names, err,
                             "key must include \"%s\", by which the tuples are placed: otherwise several "
                             "workers would write one entry, in no fixed order",
                             name);
}

/* The last write wins only if all writes of an entry come from one place. */
static bool check_placement(const sleet_map_key *key, const sleet_setup *setup, sleet_error *err)
{
    const sleet_wire *placed_by = setup->placed_by;
    if (!placed_by || sleet_has_parts(setup->inputs[0].grouping))
        return sleet_config_fail(setup->entry, err,
                                 "\"%s\" needs \"grouping: fields\" on its key, here or at a bolt before it, "
                                 "so that the last write wins",
                                 setup->id);
    for (size_t i = 0; i < placed_by->key_count; i++) {
        if (!key_has(key, setup, placed_by->fields[placed_by->key_fields[i]].name, err))
            return false;
    }
    return !sleet_has_parts(placed_by->grouping) || key_has(key, setup, SLEET_PART_FIELD, err);
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct store_config *config = memory;
    return sleet_map_key_declare(&config->key, setup, err) && check_placement(&config->key, setup, err) &&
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
