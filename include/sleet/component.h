/* What spouts and bolts have in common: options, declared outputs and a life cycle. */
#ifndef SLEET_COMPONENT_H
#define SLEET_COMPONENT_H

#include <sleet/collector.h>
#include <sleet/setup.h>

/* Every callback may be NULL. */
typedef struct sleet_component_type {
    const char *name;
    const char *help;

    const sleet_field *outputs;  /* The default stream's fields, or NULL for none. */
    const sleet_stream *streams; /* Named streams, or NULL. */

    /* One zeroed struct of `config_size` bytes is filled from `options` and shared by all workers. */
    size_t config_size;
    const sleet_option *options;

    /* Runs once when the topology loads, to check options and read files. `input` lists a bolt's input
     * fields. `release` follows when the topology is freed, whether or not this ran or succeeded. */
    bool (*configure)(void *config, const sleet_field *input, sleet_error *err);
    void (*release)(void *config);

    /* Makes one worker's `self`, whose callbacks never overlap. Without it `self` is the shared
     * configuration, which must then stay unchanged. */
    void *(*open)(const void *config);
    void (*close)(void *self);

    /* Runs after `configure`, for a component that depends on its place in the topology, such as one whose
     * outputs follow from its options. */
    bool (*declare)(void *config, sleet_setup *setup, sleet_error *err);

    /* Runs before a replica joins its group, to reach an outside service. After SLEET_ERR_RETRY it runs
     * again. `sleet check` and `sleet replay` never call it. */
    bool (*start)(void *config, sleet_error *err);

    /* Runs about once a second, while no other callback does, and may change the configuration. Returns
     * whether it did; a bolt's `on_refresh` then follows. */
    bool (*reload)(void *config);

    /* It calls sleet_emit_direct, so a bolt may take its streams by the direct grouping. */
    bool emits_direct;
} sleet_component_type;

#endif
