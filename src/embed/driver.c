/* The driver builds the topology twice: once to learn its streams, then with a bolt that taps each. */
#include <sleet/driver.h>

#include <stdio.h>
#include <stdlib.h>

#include "embed/builder.h"
#include "topology/plugins.h"

#define TEST_SPOUT "test"

struct item {
    struct item *next;
    union {
        sleet_tuple tuple;
        sleet_output output;
    };
};

struct queue {
    struct item *oldest, *newest;
};

struct tap {
    sleet_arena *arena;
    struct queue tuples;
};

struct sleet_driver {
    sleet_arena arena;
    sleet_spout_type test_spout;
    sleet_topology *topology;
    sleet_local *local;
    struct queue *topics; /* By sleet_topic_ref. */
    int64_t now_ms;
    int64_t next_offset;
    const sleet_value *row; /* During sleet_driver_send. */
    size_t row_count;
};

static struct item *put(struct queue *queue, sleet_arena *arena)
{
    struct item *item = sleet_arena_alloc(arena, 1, sizeof *item);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = item;
    return queue->newest = item;
}

static const struct item *take(struct queue *queue)
{
    const struct item *item = queue->oldest;
    if (item)
        queue->oldest = item->next;
    return item;
}

/* The copy is a C string too. */
static sleet_str keep(sleet_arena *arena, sleet_str bytes)
{
    return bytes.data ? (sleet_str){sleet_arena_copy(arena, bytes), bytes.len} : bytes;
}

static bool note_tuple(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)out;
    (void)err;
    struct tap *tap = self;
    sleet_value *values = sleet_arena_alloc(tap->arena, in->count, sizeof *values);
    for (sleet_field_ref i = 0; i < in->count; i++) {
        values[i] = in->values[i];
        if (values[i].type == SLEET_STRING || values[i].type == SLEET_BYTES)
            values[i].data = sleet_arena_copy(tap->arena, sleet_tuple_str(in, i));
    }
    sleet_tuple *copy = &put(&tap->tuples, tap->arena)->tuple;
    *copy = *in;
    copy->values = values;
    return true;
}

static const sleet_bolt_type tap_bolt = {
    .component = {.name = "sleet_driver_tap", .config_size = sizeof(struct tap)},
    .execute = note_tuple,
};

static struct queue *topic_queue(const sleet_driver *driver, const char *topic)
{
    const sleet_graph *graph = &driver->topology->graph;
    for (size_t i = 0; i < graph->output_topic_count; i++)
        if (strcmp(graph->output_topics[i], topic) == 0)
            return &driver->topics[i];
    fprintf(stderr, "sleet_driver: the topology does not publish to \"%s\"\n", topic);
    abort();
}

static void note_output(void *context, const sleet_output *output)
{
    sleet_driver *driver = context;
    sleet_arena *arena = &driver->arena;
    sleet_output *copy = &put(topic_queue(driver, output->topic), arena)->output;
    *copy = *output;
    copy->topic = keep(arena, sleet_str_of(output->topic)).data;
    copy->key = keep(arena, output->key);
    copy->value = keep(arena, output->value);
    for (size_t i = 0; i < output->header_count; i++)
        copy->headers[i] =
            (sleet_header){keep(arena, output->headers[i].name), keep(arena, output->headers[i].value)};
}

static bool emit_row(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)record;
    const sleet_driver *driver = *(sleet_driver **)self;
    return sleet_emit(out, driver->row, driver->row_count, err);
}

static void add_tap(sleet_builder *draft, size_t number, const char *source, const char *stream)
{
    char id[40];
    snprintf(id, sizeof id, "sleet-driver-tap-%zu", number);
    sleet_builder *tap = sleet_builder_bolt(draft, id, tap_bolt.component.name);
    sleet_builder_set(sleet_builder_input(tap, source, "shuffle"), "stream", stream);
}

static sleet_topology *build_tapped(sleet_builder *draft, const sleet_registry *types, sleet_error *err)
{
    sleet_topology *untapped = sleet_builder_build(draft, types, err);
    if (!untapped)
        return NULL;
    const sleet_graph *graph = &untapped->graph;
    size_t taps = 0;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->outputs)
            add_tap(draft, taps++, node->id, NULL);
        for (const sleet_stream *stream = node->streams; stream && stream->name; stream++)
            add_tap(draft, taps++, node->id, stream->name);
    }
    sleet_topology_free(untapped);
    return sleet_builder_build(draft, types, err);
}

static bool build(sleet_driver *driver, const sleet_builder *topology, const sleet_driver_options *options,
                  sleet_error *err)
{
    driver->test_spout = (sleet_spout_type){
        .component = {.name = "sleet_driver_spout",
                      .outputs = options->input,
                      .config_size = sizeof(sleet_driver *)},
        .read = emit_row,
    };
    sleet_registry types = {SLEET_SPOUTS(&driver->test_spout), SLEET_BOLTS(&tap_bolt)};
    if (!sleet_registry_add(&types, &options->types, &driver->arena, err))
        return false;

    sleet_builder *draft = sleet_builder_copy(topology);
    sleet_builder_set(draft, "workers", "1");
    if (options->input)
        sleet_builder_set(sleet_builder_spout(draft, TEST_SPOUT, driver->test_spout.component.name), "topic",
                          "sleet-driver-input");
    driver->topology = build_tapped(draft, &types, err);
    sleet_builder_free(draft);
    return driver->topology != NULL;
}

sleet_driver *sleet_driver_new(const sleet_builder *topology, const sleet_driver_options *options,
                               sleet_error *err)
{
    static const sleet_driver_options defaults;
    options = options ? options : &defaults;
    sleet_driver *driver = sleet_alloc(1, sizeof *driver);
    if (!build(driver, topology, options, err)) {
        sleet_driver_free(driver);
        return NULL;
    }
    const sleet_graph *graph = &driver->topology->graph;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->bolt == &tap_bolt)
            ((struct tap *)node->config)->arena = &driver->arena;
        if (node->spout == &driver->test_spout)
            *(sleet_driver **)node->config = driver;
    }
    driver->topics = sleet_arena_alloc(&driver->arena, graph->output_topic_count, sizeof *driver->topics);
    driver->local = sleet_local_open(
        driver->topology,
        &(sleet_local_options){.source = "test", .live = true, .on_output = note_output, .context = driver});
    driver->now_ms = options->start_ms;
    /* Ticks and listed keys start from this moment. */
    if (sleet_driver_advance(driver, 0, err))
        return driver;
    sleet_driver_free(driver);
    return NULL;
}

void sleet_driver_free(sleet_driver *driver)
{
    if (!driver)
        return;
    sleet_local_free(driver->local);
    sleet_topology_free(driver->topology);
    sleet_arena_free(&driver->arena);
    free(driver);
}

bool sleet_driver_feed_record(sleet_driver *driver, const char *spout, const sleet_record *record,
                              sleet_error *err)
{
    return sleet_local_choose_spout(driver->local, spout, err) &&
           sleet_local_feed(driver->local, record, 1, driver->now_ms, err);
}

bool sleet_driver_feed(sleet_driver *driver, const char *spout, const char *value, sleet_error *err)
{
    sleet_record record = {.value = sleet_str_of(value), .offset = driver->next_offset++};
    return sleet_driver_feed_record(driver, spout, &record, err);
}

bool sleet_driver_send(sleet_driver *driver, const sleet_value *values, size_t count, sleet_error *err)
{
    if (!driver->test_spout.component.outputs)
        return sleet_fail(err, SLEET_ERR_CONFIG, "sleet_driver_send needs `input` in the driver's options");
    driver->row = values;
    driver->row_count = count;
    bool ok = sleet_driver_feed(driver, TEST_SPOUT, "(a tuple)", err);
    driver->row_count = 0;
    return ok;
}

bool sleet_driver_advance(sleet_driver *driver, int64_t ms, sleet_error *err)
{
    if (ms < 0 || driver->now_ms > INT64_MAX - ms)
        return sleet_fail(err, SLEET_ERR_CONFIG, "the clock cannot move by %lld ms", (long long)ms);
    driver->now_ms += ms;
    return sleet_local_advance(driver->local, driver->now_ms, err);
}

bool sleet_driver_finish(sleet_driver *driver, sleet_error *err)
{
    return sleet_local_finish(driver->local, driver->now_ms, err);
}

const sleet_tuple *sleet_driver_emitted(sleet_driver *driver, const char *id, const char *stream)
{
    stream = stream ? stream : "default";
    const sleet_graph *graph = &driver->topology->graph;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->bolt == &tap_bolt && strcmp(node->inputs->source, id) == 0 &&
            strcmp(node->inputs->stream, stream) == 0) {
            const struct item *item = take(&((struct tap *)node->config)->tuples);
            return item ? &item->tuple : NULL;
        }
    }
    fprintf(stderr, "sleet_driver: the topology has no component \"%s\" with a stream \"%s\"\n", id, stream);
    abort();
}

const sleet_output *sleet_driver_published(sleet_driver *driver, const char *topic)
{
    const struct item *item = take(topic_queue(driver, topic));
    return item ? &item->output : NULL;
}

static const char *header(const sleet_output *output, const char *name)
{
    for (size_t i = 0; i < output->header_count; i++)
        if (sleet_str_equal(output->headers[i].name, sleet_str_of(name)))
            return output->headers[i].value.data;
    return "";
}

const sleet_rejection *sleet_driver_rejected(sleet_driver *driver)
{
    const struct item *item = take(&driver->topics[driver->topology->graph.rejects_topic]);
    if (!item)
        return NULL;
    sleet_rejection *rejection = sleet_arena_alloc(&driver->arena, 1, sizeof *rejection);
    *rejection = (sleet_rejection){header(&item->output, "sleet-reason"),
                                   header(&item->output, "sleet-detail"), item->output.value};
    return rejection;
}
