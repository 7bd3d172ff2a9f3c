#include "window_rig.h"

#include <stdio.h>
#include <stdlib.h>

#include <sleet/json.h>

#include "components/registry.h"
#include "engine/engine.h"
#include "engine/outbox.h"
#include "topology/topology.h"

struct window_rig window_rig;

static sleet_json_reader *reader;

struct event {
    int64_t group;
    int64_t at_ms;
    double value;
};

static bool unpack(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)self;
    struct event event;
    memcpy(&event, sleet_tuple_str(in, 1).data, sizeof event);
    sleet_value row[] = {sleet_string(sleet_str_of("north")), sleet_i64(event.group), sleet_i64(event.at_ms),
                         sleet_f64(event.value)};
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

static const sleet_field event_fields[] = {
    {"name", SLEET_STRING}, {"group", SLEET_I64}, {"at", SLEET_I64}, {"value", SLEET_F64}, {0}};

static const sleet_bolt_type unpack_bolt = {.component = {.name = "unpack", .outputs = event_fields},
                                            .execute = unpack};

static void note_window(sleet_str json)
{
    static const char *const names[] = {"group", "start", "end",  "count", "sum",
                                        "min",   "max",   "mean", "final"};
    sleet_error err;
    sleet_json_value v[SLEET_COUNT(names)];
    if (!reader)
        reader = sleet_json_reader_new(names, SLEET_COUNT(names));
    assert_true(sleet_json_read(reader, json, v, &err));
    for (size_t i = 0; i < SLEET_COUNT(names); i++)
        if (v[i].kind == SLEET_JSON_ABSENT)
            v[i].i64 = 0;
    size_t count = window_rig.window_count++;
    if ((count & (count - 1)) == 0)
        window_rig.windows = sleet_realloc(window_rig.windows, count * 2 + 1, sizeof *window_rig.windows);
    window_rig.windows[count] = (struct seen_window){v[0].i64, v[1].i64, v[2].i64, v[3].i64,     v[4].f64,
                                                     v[5].f64, v[6].f64, v[7].f64, v[8].i64 != 0};
}

static void note_output(void *unused, const sleet_output *output)
{
    (void)unused;
    if (strcmp(output->topic, "rejects") == 0) {
        sleet_str reason = output->headers[0].value;
        snprintf(window_rig.reason, sizeof window_rig.reason, "%.*s", (int)reason.len, reason.data);
        window_rig.reject_count++;
        return;
    }
    window_rig.last.len = 0;
    sleet_buf_append(&window_rig.last, output->value.data, output->value.len);
    if (strcmp(output->topic, "late") == 0)
        window_rig.late_count++;
    else
        note_window(output->value);
}

bool window_rig_try(struct window_setup setup, sleet_error *err)
{
    window_rig_stop(NULL);
    const sleet_bolt_type *type = setup.type ? setup.type : &sleet_window_bolt;
    const sleet_registry registry = {
        (const sleet_spout_type *const[]){&sleet_kafka_spout, NULL},
        (const sleet_bolt_type *const[]){&unpack_bolt, type, &sleet_kafka_sink_bolt, NULL},
    };
    char *text = sleet_format(
        "name: test\nrejects: rejects\nworkers: 1\n%s\n"
        "spouts: [{id: input, type: kafka, topic: in}]\n"
        "bolts:\n"
        "  - {id: events, type: unpack, inputs: [{from: input}]}\n"
        "  - {id: w, type: %s, inputs: [{from: events, grouping: %s}], %s}\n"
        "  - {id: out, type: kafka_sink, topic: windows, inputs: [{from: w}]}\n%s",
        setup.settings ? setup.settings : "", type->component.name,
        setup.grouping ? setup.grouping : "fields, fields: [name, group]", setup.options,
        setup.read_late ? "  - {id: rest, type: kafka_sink, topic: late, inputs: [{from: w, stream: late}]}\n"
                        : "");
    window_rig.topology = sleet_topology_parse("test.yaml", sleet_str_of(text), &registry, NULL, 0, err);
    free(text);
    if (!window_rig.topology)
        return false;
    sleet_local_options options = {.source = "events", .live = !setup.file, .on_output = note_output};
    window_rig.local = sleet_local_open(window_rig.topology, &options);
    return true;
}

void window_rig_start(struct window_setup setup)
{
    sleet_error err;
    if (!window_rig_try(setup, &err))
        fail_msg("%s", err.message);
}

int window_rig_stop(void **unused)
{
    (void)unused;
    sleet_local_free(window_rig.local);
    sleet_topology_free(window_rig.topology);
    sleet_json_reader_free(reader);
    sleet_buf_free(&window_rig.last);
    free(window_rig.windows);
    reader = NULL;
    window_rig = (struct window_rig){.now_ms = WINDOW_NOW_MS};
    return 0;
}

void window_send(int64_t group, int64_t at_ms, double value)
{
    struct event event = {group, at_ms, value};
    sleet_record record = {.value = {(const char *)&event, sizeof event}, .partition = window_rig.partition};
    sleet_error err;
    if (!sleet_local_feed(window_rig.local, &record, 1, window_rig.now_ms, &err))
        fail_msg("%s", err.message);
}

void window_advance(int64_t now_ms)
{
    sleet_error err;
    window_rig.now_ms = now_ms;
    if (!sleet_local_advance(window_rig.local, now_ms, &err))
        fail_msg("%s", err.message);
}

void window_finish(void)
{
    sleet_error err;
    if (!sleet_local_finish(window_rig.local, window_rig.now_ms, &err))
        fail_msg("%s", err.message);
}

void window_rebuild_in_part(const int64_t *times_ms, size_t count)
{
    sleet_error err;
    sleet_engine_options options = {.home_count = 1, .max_output_bytes = 4096};
    sleet_engine *engine = sleet_engine_new(&window_rig.topology->graph, &options, &err);
    sleet_shard *shard = sleet_shard_new(engine, 0);
    sleet_shard_lacks_start(shard);
    for (size_t i = 0; i < count; i++) {
        struct event event = {.group = 1, .at_ms = times_ms[i]};
        sleet_input input = {.record = {.value = {(const char *)&event, sizeof event}, .offset = (int64_t)i},
                             .shard = shard,
                             .rebuilt = true};
        assert_true(sleet_engine_process(engine, &input, 1, WINDOW_NOW_MS, &err));
    }
    bool done = false;
    sleet_sweep sweep = {.clock_ms = 2 * WINDOW_NOW_MS};
    assert_true(sleet_shard_sweep(shard, &sweep, sweep.clock_ms, SIZE_MAX, &done, &err));

    sleet_buf outbox = {0};
    sleet_outbox_reader outputs;
    sleet_shard_take_outbox(shard, &outbox);
    sleet_outbox_open(&outputs, sleet_buf_str(&outbox));
    for (sleet_output output; sleet_outbox_next(&outputs, &output);)
        note_output(NULL, &output);
    sleet_buf_free(&outbox);
    sleet_shard_free(shard);
    sleet_engine_free(engine);
}
