/* What must hold before a replica joins the group, so that one that cannot work disturbs no other. */
#include "runtime/startup.h"

#include <stdlib.h>

#include "base/log.h"
#include "runtime/internal.h"

static sleet_str next_line(sleet_str *text)
{
    const char *end = memchr(text->data, '\n', text->len);
    sleet_str line = {text->data, end ? (size_t)(end - text->data) : text->len};
    size_t used = line.len + (end != NULL);
    *text = (sleet_str){text->data + used, text->len - used};
    return line;
}

static void list_lines_not_in(sleet_str text, sleet_str other, sleet_buf *list)
{
    while (text.len) {
        sleet_str line = next_line(&text);
        bool found = false;
        for (sleet_str rest = other; rest.len && !found;)
            found = sleet_str_equal(next_line(&rest), line);
        if (!found)
            sleet_buf_printf(list, "%s\"%.*s\"", list->len ? ", " : "", (int)line.len, line.data);
    }
    if (list->len == 0)
        sleet_buf_append_text(list, "nothing more");
}

bool startup_check_store(sleet_runtime *runtime, sleet_error *err)
{
    sleet_buf own = {0};
    sleet_buf stored = {0};
    sleet_engine_layout(runtime->engine, &own);
    bool ok = runtime->store->prepare(runtime->store, sleet_buf_str(&own), (sleet_str){0}, &stored, err);
    if (ok && !sleet_str_equal(sleet_buf_str(&own), sleet_buf_str(&stored)) &&
        sleet_engine_upgrades(runtime->engine, sleet_buf_str(&stored))) {
        sleet_log(SLEET_LOG_WARN, "upgrading the stored state; replicas of the older version will now exit");
        sleet_buf older = stored;
        stored = (sleet_buf){0};
        ok =
            runtime->store->prepare(runtime->store, sleet_buf_str(&own), sleet_buf_str(&older), &stored, err);
        sleet_buf_free(&older);
    }
    if (ok && !sleet_str_equal(sleet_buf_str(&own), sleet_buf_str(&stored))) {
        sleet_buf only_own = {0};
        sleet_buf only_stored = {0};
        list_lines_not_in(sleet_buf_str(&own), sleet_buf_str(&stored), &only_own);
        list_lines_not_in(sleet_buf_str(&stored), sleet_buf_str(&own), &only_stored);
        ok =
            sleet_fail(err, SLEET_ERR_CONFIG,
                       "this topology does not match the stored state: undo the change, use another name, or "
                       "run `sleet reset --to`. The state has %s; this topology has %s",
                       sleet_buf_text(&only_stored), sleet_buf_text(&only_own));
        sleet_buf_free(&only_own);
        sleet_buf_free(&only_stored);
    }
    sleet_buf_free(&own);
    sleet_buf_free(&stored);
    return ok;
}

static bool make_engine(sleet_runtime *runtime, sleet_error *err)
{
    const sleet_host *host = runtime->options.host;
    sleet_engine_options options = {.home_count = runtime->facts.home_count,
                                    .max_output_bytes = runtime->facts.max_output_bytes,
                                    .bundles_in_order = runtime->options.topology->exactly_once,
                                    .hash_seed = host->random(host->context),
                                    .read_archive = runtime->store->read_archive,
                                    .archive_context = runtime->store,
                                    .read_shared = runtime->store->read_shared,
                                    .shared_context = runtime->store};
    sleet_engine_free(runtime->engine);
    runtime->engine = sleet_engine_new(runtime->graph, &options, err);
    if (runtime->engine)
        runtime->routing = sleet_engine_routing(runtime->engine);
    return runtime->engine != NULL;
}

static bool find_end_of_input(sleet_runtime *runtime, sleet_error *err)
{
    sleet_broker *broker = runtime->broker;
    goal *until = &runtime->prober.until;
    until->clock_ms = wall_ms(runtime);
    free(until->offsets);
    until->offsets = broker->list_shards(broker, &until->count, err);
    return until->offsets &&
           reading_find_ends(runtime, SLEET_QUERY_READABLE_END, until->offsets, (size_t)until->count, err);
}

bool sleet_start_components(const sleet_graph *graph, sleet_error *err)
{
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->component->start && !node->component->start(node->config, err))
            return sleet_error_prefix(err, "%s", node->id);
    return true;
}

bool startup_run(sleet_runtime *runtime, sleet_error *err)
{
    if (!runtime->sources)
        runtime->sources = sleet_sources_open(runtime->graph, err);
    return runtime->sources && runtime->broker->prepare(runtime->broker, &runtime->facts, err) &&
           sleet_start_components(runtime->graph, err) && make_engine(runtime, err) &&
           startup_check_store(runtime, err) &&
           (!runtime->options.until_end || find_end_of_input(runtime, err));
}
