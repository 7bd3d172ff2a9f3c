#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "topology/cpus.h"
#include "topology/topology.h"
#include "unit.h"

static const sleet_field row[] = {
    {"device", SLEET_STRING},
    {"site", SLEET_I64},
    {"value", SLEET_F64},
    {0},
};
static const sleet_field swapped[] = {
    {"site", SLEET_I64},
    {"device", SLEET_STRING},
    {"value", SLEET_F64},
    {0},
};
static const sleet_stream streams[] = {{"copy", row}, {"swapped", swapped}, {0}};

struct sink {
    sleet_topic_ref topic;
    sleet_field_ref key;
    sleet_pairs tags;
    bool broken;
    const sleet_field *input;
    size_t tags_at_configure;
};

#define OPTION(member, kind) .name = #member, .type = (kind), .offset = offsetof(struct sink, member)

static const sleet_option sink_options[] = {
    {OPTION(topic, SLEET_OPTION_TOPIC), .default_text = "out"},
    {OPTION(key, SLEET_OPTION_FIELD), .field_type = SLEET_STRING, .default_text = "device"},
    {OPTION(tags, SLEET_OPTION_PAIRS)},
    {OPTION(broken, SLEET_OPTION_BOOL)},
    {0},
};

static size_t releases;

static bool configure_sink(void *config, const sleet_field *input, sleet_error *err)
{
    struct sink *sink = config;
    sink->input = input;
    sink->tags_at_configure = sink->tags.count;
    return !sink->broken || sleet_fail(err, SLEET_ERR_FATAL, "it is broken");
}

static void release_sink(void *config)
{
    releases++;
}

static const sleet_spout_type source = {.component = {.name = "source", .outputs = row, .streams = streams}};
static const sleet_bolt_type pass = {.component = {.name = "pass", .outputs = row, .streams = streams}};
static const sleet_bolt_type split = {.component = {.name = "split", .streams = streams}};
static const sleet_bolt_type count = {.component = {.name = "count", .outputs = row}, .state_size = 8};
static bool ignore_tick(void *self, sleet_collector *out, sleet_error *err)
{
    return true;
}

static const sleet_bolt_type any = {.component = {.name = "any", .outputs = row},
                                    .state_size = 8,
                                    .any_grouping = true,
                                    .mixed_inputs = true};
static const sleet_bolt_type timed = {.component = {.name = "timed", .outputs = row}, .on_tick = ignore_tick};
static const sleet_bolt_type sink = {.component = {.name = "sink",
                                                   .config_size = sizeof(struct sink),
                                                   .options = sink_options,
                                                   .configure = configure_sink,
                                                   .release = release_sink}};

static const sleet_spout_type *const spouts[] = {&source, NULL};
static const sleet_bolt_type *const bolts[] = {&pass, &split, &count, &any, &timed, &sink, NULL};
static const sleet_registry registry = {spouts, bolts};

#define SPOUT "spouts: [{id: in, type: source, topic: input}]\n"
/* The first bolt is on line 4. */
#define HEAD "name: t\n" SPOUT "bolts:\n"
#define BOLT(id, type, inputs) "- {id: " id ", type: " type ", inputs: [" inputs "]}\n"
#define SINK(id, options) "- {id: " id ", type: sink, inputs: [{from: in}], " options "}\n"
#define FROM(id) "{from: " id "}"
#define BY(id, fields) "{from: " id ", grouping: fields, fields: [" fields "]}"
/* What follows this is on line 5. */
#define MINIMAL HEAD BOLT("a", "pass", FROM("in"))

struct refusal {
    const char *text;
    int line;
    const char *cause;
};

static sleet_topology *load_with(const char *text, const sleet_override *overrides, size_t override_count)
{
    sleet_error err = {0};
    sleet_topology *topology =
        sleet_topology_parse("t.yaml", sleet_str_of(text), &registry, overrides, override_count, &err);
    assert_string_equal(err.message, "");
    assert_non_null(topology);
    return topology;
}

static sleet_topology *load(const char *text)
{
    return load_with(text, NULL, 0);
}

static void assert_refused(const struct refusal *refusals, size_t refusal_count)
{
    for (const struct refusal *refusal = refusals; refusal < refusals + refusal_count; refusal++) {
        sleet_error err = {0};
        if (sleet_topology_parse("t.yaml", sleet_str_of(refusal->text), &registry, NULL, 0, &err))
            fail_msg("accepted: %s", refusal->text);
        char *expected = sleet_format("t.yaml:%d: %s", refusal->line, refusal->cause);
        assert_contains(err.message, expected);
        assert_int_equal(err.kind, SLEET_ERR_CONFIG);
        assert_null(strstr(err.message, "hunter2"));
        free(expected);
    }
}

static void settings_have_defaults(void **state)
{
    sleet_topology *topology = load(MINIMAL);
    const sleet_graph *graph = &topology->graph;
    assert_string_equal(topology->name, "t");
    assert_true(topology->exactly_once);
    assert_int_equal(topology->max_pending, 10000000);
    assert_int_equal(topology->checkpoint_interval_ms, 1000);
    assert_string_equal(topology->http_address, "127.0.0.1:8080");
    assert_string_equal(topology->redis_url, "redis://localhost:6379");
    assert_string_equal(topology->kafka.brokers, "localhost:9092");
    assert_string_equal(graph->input_topic, "input");
    assert_string_equal(graph->forward_topic, "t-forward");
    assert_string_equal(graph->output_topics[graph->rejects_topic], "t-rejects");
    assert_in_range(graph->workers, 1, 8);
    assert_int_equal(graph->max_record_bytes, 1048576);
    assert_int_equal(graph->max_keys, 5000000);
    sleet_topology_free(topology);
}

static void settings_are_read(void **state)
{
    sleet_topology *topology =
        load(MINIMAL "guarantee: at_least_once\nworkers: 64\nhttp: off\nrejects: bad\nmax_pending: 1\n"
                     "checkpoint_interval: 250ms\nmax_record_bytes: 2\nmax_keys: 3\nnotify: [anything]\n"
                     "kafka: {brokers: 'k:1', properties: {a: 1}, consumer: {b: 2}, producer: {c: 3}}\n"
                     "redis: {url: 'redis://r'}\n");
    const sleet_graph *graph = &topology->graph;
    assert_false(topology->exactly_once);
    assert_int_equal(graph->workers, 64);
    assert_null(topology->http_address);
    assert_string_equal(graph->output_topics[graph->rejects_topic], "bad");
    assert_int_equal(topology->max_pending, 1);
    assert_int_equal(topology->checkpoint_interval_ms, 250);
    assert_int_equal(graph->max_record_bytes, 2);
    assert_int_equal(graph->max_keys, 3);
    assert_string_equal(topology->kafka.brokers, "k:1");
    assert_string_equal(topology->kafka.properties.items[0].name, "a");
    assert_string_equal(topology->kafka.consumer.items[0].value, "2");
    assert_string_equal(topology->kafka.producer.items[0].value, "3");
    assert_string_equal(topology->redis_url, "redis://r");
    sleet_topology_free(topology);

    topology = load(MINIMAL "http: '[::1]:0'");
    assert_string_equal(topology->http_address, "[::1]:0");
    sleet_topology_free(topology);
}

static void bad_settings_are_refused(void **state)
{
    static const struct refusal refusals[] = {
        {"", 1, "\"name\" is required"},
        {"- a", 1, "this must be a mapping"},
        {"\nname: a b", 2, "name \"a b\" is not a legal name"},
        {MINIMAL "worker: 2", 5, "unknown key \"worker\": did you mean \"workers\"?"},
        {MINIMAL "workers: 0", 5, "workers must be auto, or a number from 1 to 64"},
        {MINIMAL "workers: 65", 5, "workers must be auto"},
        {MINIMAL "workers: [1]", 5, "workers must be auto"},
        {MINIMAL "guarantee: exactly-once", 5, "unknown guarantee \"exactly-once\": did you mean"},
        {MINIMAL "guarantee: {}", 5, "guarantee must be a single value"},
        {MINIMAL "http: 8080", 5, "http must be off or HOST:PORT"},
        {MINIMAL "http: ':8080'", 5, "http must be"},
        {MINIMAL "http: 'h:'", 5, "http must be"},
        {MINIMAL "http: h:65536", 5, "http must be"},
        {MINIMAL "http: http://h:80", 5, "http must be"},
        {MINIMAL "http: '[::1:80'", 5, "http must be"},
        {MINIMAL "max_pending: 0", 5, "max_pending must be from 1"},
        {MINIMAL "max_keys: -1", 5, "max_keys must be from 1"},
        {MINIMAL "max_record_bytes: 1MB", 5, "max_record_bytes must be a whole number"},
        {MINIMAL "message_timeout: 5m", 5, "message_timeout must be above 0, and at most 4m"},
        {MINIMAL "checkpoint_interval: 0", 5, "checkpoint_interval must be above 0"},
        {MINIMAL "checkpoint_interval: 5", 5, "checkpoint_interval: \"5\" is not a duration"},
        {MINIMAL "kafka:\n  broker: k", 6, "unknown key \"broker\": did you mean \"brokers\"?"},
        {MINIMAL "kafka:\n  properties: password=hunter2", 6, "properties must be a mapping"},
        {MINIMAL "redis: redis://:hunter2@r", 5, "redis must be a mapping"},
        {MINIMAL "rejects: [a]", 5, "rejects must be a single value"},
        {MINIMAL "rejects: ..", 5, "rejects \"..\" is not a legal name"},
        {MINIMAL "rejects: t-forward", 5, "\"t-forward\" is already this topology's forward topic"},
        {MINIMAL "rejects: input", 2, "\"input\" is already this topology's rejects topic"},
    };
    assert_refused(refusals, SLEET_COUNT(refusals));
}

static void bolts_are_sorted_and_wired(void **state)
{
    sleet_topology *topology = load(
        HEAD "- {id: last, type: sink, inputs: [{from: total}]}\n"
             "- {id: total, type: count, inputs: [" BY(
                 "fork",
                 "site, device") "]}\n"
                                 "- {id: fork, type: pass, inputs: [{from: in, stream: copy}, {from: in}]}");
    const char *order[] = {"in", "fork", "total", "last"};
    const sleet_node *nodes = topology->graph.nodes;
    assert_int_equal(topology->graph.node_count, 4);
    for (size_t i = 0; i < SLEET_COUNT(order); i++) {
        assert_string_equal(nodes[i].id, order[i]);
        assert_int_equal(nodes[i].keyed, i >= 2);
        assert_true(i == 0 || nodes[i].edges[0].from == i - 1);
    }
    assert_true(nodes[0].spout == &source && !nodes[0].bolt && nodes[2].bolt == &count && !nodes[2].spout);
    assert_int_equal(nodes[1].input_count, 2);
    assert_int_equal(nodes[1].edges[0].stream, 1);
    assert_int_equal(nodes[1].edges[1].stream, 0);
    assert_int_equal(nodes[1].inputs[0].grouping, SLEET_GROUPING_SHUFFLE);
    const sleet_wire *edge = &nodes[2].inputs[0];
    assert_int_equal(edge->grouping, SLEET_GROUPING_FIELDS);
    assert_true(edge->key_count == 2 && edge->key_fields[0] == 1 && edge->key_fields[1] == 0);
    sleet_topology_free(topology);
}

static void inputs_are_numbered_by_topic_whatever_the_order_of_spouts(void **state)
{
    sleet_topology *topology =
        load("name: t\nspouts: [{id: a, type: source, topic: z}, {id: b, type: source, topic: y}]\n"
             "bolts: [{id: c, type: any, parallelism: 20, inputs: [" BY("a", "site") "," BY(
                 "b, stream: swapped", "site") "]}]");
    const sleet_graph *graph = &topology->graph;
    assert_string_equal(graph->input_topic, "z");
    assert_true(graph->input_count == 2 && graph->inputs[0].spout == 1 && graph->inputs[1].spout == 0);
    assert_int_equal(graph->nodes[2].spouts, 3);
    assert_int_equal(graph->workers, 20);
    sleet_topology_free(topology);
}

static void a_key_is_followed_by_name(void **state)
{
    sleet_topology *topology =
        load(HEAD "- {id: a, type: count, inputs: [{from: in, grouping: fields, fields: [site]}]}\n"
                  "- {id: b, type: split, inputs: [{from: a, stream: default}]}\n"
                  "- {id: c, type: count, inputs: [{from: b, stream: swapped, grouping: fields, "
                  "fields: [site]}]}");
    assert_int_equal(topology->graph.nodes[1].inputs[0].key_fields[0], 1);
    assert_int_equal(topology->graph.nodes[3].inputs[0].key_fields[0], 0);
    sleet_topology_free(topology);
}

/* clang-format off */
static void bad_components_are_refused(void **state)
{
    static const struct refusal refusals[] = {
        {"name: t", 1, "\"spouts\" is required"},
        {"name: t\nspouts: []", 2, "\"spouts\" is required"},
        {"name: t\nspouts: {id: in}", 2, "spouts must be a list"},
        {"name: t\nspouts:\n- {id: a, type: source, topic: x}\n- {id: b, type: source, topic: x}\nbolts:\n" BOLT("c", "pass", FROM("a")),
         4, "\"x\" is already this topology's input topic"},
        {"name: t\nspouts: [{id: in, type: sink}]", 2, "unknown spout type \"sink\": expected one of source"},
        {"name: t\nspouts: [{id: in, type: source}]\nbolts:\n" SINK("a", ""), 2, "\"topic\" is required"},
        {HEAD, 1, "\"bolts\" is required"},
        {HEAD "- a", 4, "this must be a mapping"},
        {HEAD "- {type: pass}", 4, "\"id\" is required"},
        {HEAD "- {id: a}", 4, "\"type\" is required"},
        {HEAD "- {id: a, type: pass}", 4, "\"inputs\" is required"},
        {HEAD BOLT("a/b", "pass", FROM("in")), 4, "id \"a/b\" is not a legal name"},
        {HEAD BOLT("in", "pass", FROM("in")), 4, "duplicate id \"in\" (also on line 2)"},
        {HEAD BOLT("a", "cuont", FROM("in")), 4, "unknown bolt type \"cuont\": did you mean \"count\"?"},
        {HEAD SINK("a", "\n  topik: x"), 5, "unknown key \"topik\": did you mean \"topic\"?"},
        {HEAD SINK("a", "\n  key: Device"), 5, "unknown input field \"Device\": did you mean \"device\"?"},
        {HEAD SINK("a", "key: site"), 4, "key needs a field of type string, but \"site\" is int"},
        {HEAD SINK("a", "topic: a b"), 4, "topic \"a b\" is not a legal name"},
        {HEAD SINK("a", "topic: input"), 4, "\"input\" is already this topology's input topic"},
        {HEAD SINK("a", "topic: t-forward"), 4, "\"t-forward\" is already this topology's forward topic"},
        {HEAD SINK("a", "topic: t-rejects"), 4, "\"t-rejects\" is already this topology's rejects topic"},
        {HEAD SINK("a", "") SINK("b", "broken: true"), 5, "b: it is broken"},
    };
    assert_refused(refusals, SLEET_COUNT(refusals));
}

static void bad_wiring_is_refused(void **state)
{
    static const struct refusal refusals[] = {
        {HEAD BOLT("a", "pass", "in"), 4, "this must be a mapping"},
        {HEAD BOLT("a", "pass", "{}"), 4, "\"from\" is required"},
        {HEAD BOLT("a", "pass", "{form: in}"), 4, "unknown key \"form\": did you mean \"from\"?"},
        {HEAD BOLT("a", "pass", FROM("inn")), 4, "unknown component id \"inn\": did you mean \"in\"?"},
        {HEAD BOLT("a", "pass", FROM("a")), 4, "the inputs form a cycle: a <- a"},
        {HEAD BOLT("x", "pass", FROM("a")) BOLT("a", "pass", FROM("in") "," FROM("b"))
              BOLT("b", "pass", FROM("a")), 6, "the inputs form a cycle: b <- a <- b"},
        {HEAD BOLT("a", "pass", FROM("in, stream: cpy")), 4, "unknown stream \"cpy\": did you mean \"copy\"?"},
        {HEAD BOLT("a", "pass", FROM("in, stream: [copy]")), 4, "stream must be a single value"},
        {HEAD BOLT("a", "split", FROM("in")) BOLT("b", "pass", FROM("a")),
         5, "unknown stream \"default\": expected one of copy, swapped"},
        {HEAD SINK("a", "") BOLT("b", "pass", FROM("a")), 5, "\"a\" emits nothing"},
        {HEAD BOLT("a", "pass", FROM("in, grouping: partial-key")), 4, "unknown grouping \"partial-key\": did you"},
        {HEAD BOLT("a", "pass", FROM("in, fields: [site]")), 4, "fields needs \"grouping: fields\""},
        {HEAD BOLT("a", "pass", BY("in", "")), 4, "\"fields\" is required"},
        {HEAD BOLT("a", "pass", BY("in", "sit")), 4, "unknown input field \"sit\""},
        {HEAD BOLT("a", "pass", BY("in", "[site]")), 4, "this must be a single value"},
        {HEAD BOLT("a", "pass", BY("in", "value")), 4, "cannot group by \"value\": it is a float"},
        {HEAD BOLT("a", "pass", BY("in", "site, site")), 4, "the field \"site\" is listed twice"},
        {HEAD BOLT("a", "pass", BY("in", "a,b,c,d,e,f,g,h,i")), 4, "a grouping has at most 8 fields"},
        {HEAD BOLT("a", "pass", FROM("in") ",\n " FROM("in")), 5, "\"a\" has the same input from \"in\" twice"},
        {HEAD BOLT("a", "pass", FROM("in") ",\n " FROM("in, stream: swapped")),
         5, "the inputs of \"a\" from \"in\" and \"in\" have different fields"},
        {MINIMAL BOLT("b", "pass", BY("in", "site") "," BY("a", "device")),
         5, "the inputs of \"b\" from \"in\" and \"a\" are grouped by different fields"},
        {MINIMAL BOLT("b", "pass", BY("in", "site") "," FROM("a")),
         5, "the inputs of \"b\" from \"in\" and \"a\" mix keyed and unkeyed"},
        {HEAD BOLT("a", "count", BY("in", "site")) BOLT("b", "pass", FROM("in") "," FROM("a")),
         5, "the inputs of \"b\" from \"in\" and \"a\" mix keyed and unkeyed"},
        {HEAD BOLT("a", "count", FROM("in")), 4, "\"a\" keeps state per key"},
        {HEAD BOLT("a", "count", BY("in", "site")) BOLT("b", "count", BY("in", "site") "," FROM("a")),
         5, "\"b\" keeps state per key"},
        {HEAD BOLT("a", "count", BY("in", "site")) BOLT("b", "pass", FROM("a"))
              BOLT("c", "count", BY("b", "device")),
         6, "grouping by other fields than the key of \"b\" has no repeatable order: chain it through a topic"},
        {HEAD BOLT("a", "count", BY("in", "site, device")) BOLT("b", "count", BY("a", "device, site")),
         5, "grouping by other fields than the key of \"a\""},
        {HEAD BOLT("a", "count", BY("in", "site")) BOLT("b", "count", BY("in", "device"))
              BOLT("c", "pass", FROM("a") "," FROM("b")) BOLT("d", "count", BY("c", "site")),
         7, "grouping by other fields than the key of \"c\""},
        {HEAD BOLT("a", "count", FROM("in, grouping: global")), 4, "\"a\" keeps state per key, so every input needs \"grouping: fields"},
        {HEAD BOLT("a", "any", FROM("in, grouping: local_or_shuffle")), 4, "\"a\" keeps state per key"},
        {HEAD BOLT("a", "any", FROM("in, grouping: partial_key")), 4, "\"fields\" is required"},
        {HEAD BOLT("a", "any", FROM("in, grouping: all, fields: [site]")), 4, "fields needs"},
        {HEAD BOLT("a", "any", BY("in", "site") "," FROM("in, stream: copy, grouping: all")),
         4, "the inputs of \"a\" from \"in\" and \"in\" have different groupings"},
        {HEAD BOLT("a", "any", BY("in", "site")) BOLT("b", "any", FROM("a, grouping: global")),
         5, "grouping anew behind the keyed bolt \"a\" has no repeatable order: chain it through a topic"},
        {HEAD BOLT("a", "any", FROM("in, grouping: partial_key, fields: [site]")) BOLT("b", "count", BY("a", "site")),
         5, "grouping anew behind the keyed bolt \"a\""},
        {HEAD BOLT("a", "timed, tick: 1s", FROM("in")) BOLT("b", "pass", FROM("a")) BOLT("c", "count", BY("b", "site")),
         6, "what \"a\" emits on a tick descends from no record"},
        {HEAD BOLT("a", "pass, tick: 1s", FROM("in")), 4, "a bolt of type pass takes no ticks"},
        {HEAD BOLT("a", "timed, tick: 0", FROM("in")), 4, "tick must be above 0"},
        {HEAD BOLT("a", "pass, parallelism: 0", FROM("in")), 4, "parallelism must be from 1 to 64"},
    };
    assert_refused(refusals, SLEET_COUNT(refusals));
}
/* clang-format on */

static void the_component_limit_is_exact(void **state)
{
    sleet_buf text = {0};
    sleet_buf_append_text(&text, HEAD);
    for (int i = SLEET_NODES_MAX - 1; i > 1; i--)
        sleet_buf_printf(&text, BOLT("b%d", "pass", FROM("b%d")), i, i - 1);
    sleet_buf_append_text(&text, BOLT("b1", "pass", FROM("in")));
    sleet_topology *topology = load(sleet_buf_text(&text));
    assert_string_equal(topology->graph.nodes[SLEET_NODES_MAX - 1].id, "b255");
    sleet_topology_free(topology);

    sleet_buf_append_text(&text, SINK("extra", ""));
    assert_refused(&(struct refusal){sleet_buf_text(&text), 259, "a topology has at most 256 components"}, 1);
    sleet_buf_free(&text);
}

static void field_and_topic_options_are_bound(void **state)
{
    sleet_topology *topology = load(HEAD "- {id: a, type: sink, inputs: [{from: in, stream: swapped}]}\n"
                                         "- {id: b, type: sink, inputs: [{from: in}], topic: other}\n"
                                         "- {id: c, type: sink, inputs: [{from: in}], topic: out}\n");
    const sleet_graph *graph = &topology->graph;
    const struct sink *a = graph->nodes[1].config;
    const struct sink *b = graph->nodes[2].config;
    const struct sink *c = graph->nodes[3].config;
    assert_true(a->input == swapped && a->key == 1 && b->input == row && b->key == 0);
    assert_int_equal(graph->output_topic_count, 3);
    assert_string_equal(graph->output_topics[a->topic], "out");
    assert_string_equal(graph->output_topics[b->topic], "other");
    assert_int_equal(c->topic, a->topic);
    sleet_topology_free(topology);
}

static void overrides_are_copied_over_the_file(void **state)
{
    const char *text = HEAD SINK("a", "tags: {x: file, y: file}") SINK("b", "");
    char value[] = "given";
    const sleet_override overrides[] = {{"tags", {"x", value}}, {"topic", {"x", value}}};
    sleet_topology *topology = load_with(text, overrides, 1);
    value[0] = '\0';
    const struct sink *a = topology->graph.nodes[1].config;
    const struct sink *b = topology->graph.nodes[2].config;
    assert_int_equal(a->tags.count, 2);
    assert_string_equal(a->tags.items[0].name, "y");
    assert_string_equal(a->tags.items[1].value, "given");
    assert_int_equal(b->tags_at_configure, 1);
    assert_string_equal(b->tags.items[0].value, "given");
    sleet_topology_free(topology);

    sleet_error err = {0};
    assert_null(sleet_topology_parse("t.yaml", sleet_str_of(text), &registry, overrides, 2, &err));
    assert_string_equal(err.message, "t.yaml:1: cannot set \"x\": no component has a \"topic\" mapping");
}

static void components_are_released_once(void **state)
{
    releases = 0;
    sleet_topology_free(load(HEAD SINK("a", "")));
    assert_int_equal(releases, 1);
    assert_refused(&(struct refusal){HEAD SINK("a", "broken: true") SINK("b", ""), 4, "a: it is broken"}, 1);
    assert_int_equal(releases, 3);
}

static void auto_workers_follow_affinity(void **state)
{
    cpu_set_t before;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    size_t cpus = sleet_usable_cpus();
    sleet_topology *topology = load(MINIMAL "workers: auto");
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    assert_int_equal(cpus, 1);
    assert_int_equal(topology->graph.workers, 1);
    sleet_topology_free(topology);
}

static void cgroup_limits_are_found(void **state)
{
    /* A NULL text makes a folder. */
    static const sleet_pair tree[] = {
        {"pod", NULL},
        {"pod/cpu.max", "250000 100000\n"},
        {"pod/app", NULL},
        {"pod/app/cpu.max", "max 100000\n"},
        {"cpu", NULL},
        {"cpu/cpu.cfs_quota_us", "50000\n"},
        {"cpu/cpu.cfs_period_us", "100000\n"},
        {"v2", "0::/pod/app\n"},
        {"v1", "5:memory:/x\n4:cpu,cpuacct:/not/mounted\n"},
        {"unlimited", "3:cpuset:/\n0::/\n"},
    };
    static const struct {
        const char *membership;
        size_t cpus;
    } cases[] = {{"v2", 3}, {"v1", 1}, {"unlimited", SIZE_MAX}, {"absent", SIZE_MAX}};
    char mount[] = "/tmp/sleet-cgroup-XXXXXX";
    char path[128];
    assert_non_null(mkdtemp(mount));
    for (size_t i = 0; i < SLEET_COUNT(tree); i++) {
        snprintf(path, sizeof path, "%s/%s", mount, tree[i].name);
        if (tree[i].value)
            write_file(path, tree[i].value);
        else
            assert_int_equal(mkdir(path, 0700), 0);
    }
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        snprintf(path, sizeof path, "%s/%s", mount, cases[i].membership);
        assert_int_equal(sleet_cgroup_cpus(path, mount), cases[i].cpus);
    }
    for (size_t i = SLEET_COUNT(tree); i > 0; i--) {
        snprintf(path, sizeof path, "%s/%s", mount, tree[i - 1].name);
        remove(path);
    }
    assert_int_equal(remove(mount), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_have_defaults),
        cmocka_unit_test(settings_are_read),
        cmocka_unit_test(bad_settings_are_refused),
        cmocka_unit_test(bolts_are_sorted_and_wired),
        cmocka_unit_test(inputs_are_numbered_by_topic_whatever_the_order_of_spouts),
        cmocka_unit_test(a_key_is_followed_by_name),
        cmocka_unit_test(bad_components_are_refused),
        cmocka_unit_test(bad_wiring_is_refused),
        cmocka_unit_test(the_component_limit_is_exact),
        cmocka_unit_test(field_and_topic_options_are_bound),
        cmocka_unit_test(overrides_are_copied_over_the_file),
        cmocka_unit_test(components_are_released_once),
        cmocka_unit_test(auto_workers_follow_affinity),
        cmocka_unit_test(cgroup_limits_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
