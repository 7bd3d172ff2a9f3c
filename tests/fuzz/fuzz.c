#include "fuzz.h"

#include <sleet/json.h>

#include "base/log.h"
#include "components/registry.h"
#include "topology/topology.h"

const sleet_topology *fuzz_topology(void)
{
    static sleet_topology *topology;
    if (!topology) {
        sleet_error err;
        sleet_log_set_level(SLEET_LOG_OFF);
        topology = sleet_topology_load(SLEET_SOURCE_DIR "/topologies/temperature.yaml",
                                       &sleet_builtin_registry, NULL, 0, &err);
        require(topology);
        topology->graph.workers = 1;
    }
    return topology;
}

sleet_engine *fuzz_engine(void)
{
    static sleet_engine *engine;
    sleet_error err;
    if (!engine)
        engine = sleet_engine_new(&fuzz_topology()->graph,
                                  &(sleet_engine_options){.home_count = 2, .max_output_bytes = 4096}, &err);
    require(engine);
    return engine;
}

void check_output(void *unused, const sleet_output *output)
{
    (void)unused;
    static const char *const names[] = {"deviceId", "average", "min", "max"};
    static sleet_json_reader *reader;
    if (!reader)
        reader = sleet_json_reader_new(names, SLEET_COUNT(names));
    const sleet_graph *graph = &fuzz_topology()->graph;
    if (strcmp(output->topic, graph->output_topics[graph->rejects_topic]) == 0)
        return;

    sleet_json_value values[SLEET_COUNT(names)];
    sleet_error err;
    require(sleet_json_read(reader, output->value, values, &err) && values[0].kind == SLEET_JSON_STRING);
    if (values[1].kind != SLEET_JSON_ABSENT)
        require(values[1].kind == SLEET_JSON_F64 && values[2].f64 <= values[1].f64 &&
                values[1].f64 <= values[3].f64);
}
