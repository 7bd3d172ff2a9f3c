#include "engine_rig.h"

#include <stdlib.h>

#include "base/hash.h"
#include "engine/outbox.h"
#include "engine_bolts.h"
#include "topology/topology.h"

static bool read_archive(void *context, int32_t shard, sleet_str field, sleet_buf *value, sleet_error *err)
{
    (void)shard;
    (void)err;
    sleet_entry *found = sleet_table_find(&((rig *)context)->archive, field, (uint32_t)sleet_hash(field, 0));
    if (found)
        sleet_buf_append(value, sleet_entry_value(found), found->size);
    return true;
}

rig *rig_new(rig_options options)
{
    static uint64_t hash_seed;
    rig *self = sleet_alloc(1, sizeof *self);
    char *text = sleet_format("name: test\nrejects: rejects\nworkers: %zu\n%s\n"
                              "spouts: [{id: input, type: kafka, topic: in}]\n"
                              "bolts:\n  - {id: parse, type: parse, inputs: [{from: input}]}\n%s",
                              options.workers ? options.workers : 1, options.settings ? options.settings : "",
                              options.bolts ? options.bolts : TALLY("t", "name"));
    self->topology =
        sleet_topology_parse("test.yaml", sleet_str_of(text), &engine_test_registry, NULL, 0, &self->err);
    free(text);
    assert_string_equal(self->err.message, "");

    /* As between replicas, no two engines hash alike. */
    sleet_engine_options engine = {.home_count = options.two_homes ? 2 : 1,
                                   .max_output_bytes = RIG_OUTPUT_BYTES,
                                   .bundles_in_order = options.bundles_in_order,
                                   .hash_seed = ++hash_seed,
                                   .read_archive = read_archive,
                                   .archive_context = self};
    self->engine = sleet_engine_new(&self->topology->graph, &engine, &self->err);
    for (int32_t i = 0; i < 2; i++)
        self->shards[i] = sleet_shard_new(self->engine, i);
    return self;
}

void rig_free(rig *self)
{
    sleet_shard_free(self->shards[0]);
    sleet_shard_free(self->shards[1]);
    sleet_engine_free(self->engine);
    sleet_topology_free(self->topology);
    for (size_t i = 0; i < self->bundle_count; i++)
        sleet_buf_free(&self->bundles[i]);
    for (size_t i = 0; i < RIG_BLOBS_MAX; i++)
        sleet_buf_free(&self->blobs[i]);
    sleet_buf_free(&self->summary);
    sleet_buf_free(&self->lines);
    sleet_table_free(&self->archive);
    free(self);
}

bool rig_try(rig *self, const char *text)
{
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == '\n';
    sleet_input *inputs = sleet_alloc(count, sizeof *inputs);
    for (count = 0; *text; count++) {
        sleet_str line = {text, (size_t)(strchrnul(text, '\n') - text)};
        inputs[count] = (sleet_input){.record = {.value = line, .offset = self->next_offset++},
                                      .shard = self->shards[0],
                                      .rebuilt = self->rebuilt};
        text += line.len + (text[line.len] != '\0');
    }
    bool ok = sleet_engine_process(self->engine, inputs, count, 0, &self->err);
    free(inputs);
    return ok;
}

bool rig_try_bundle(rig *self, sleet_str bundle)
{
    sleet_input input = {
        .record = {.value = bundle, .partition = 1}, .shard = self->shards[1], .forwarded = true};
    return sleet_engine_process(self->engine, &input, 1, 0, &self->err);
}

static void write_line(sleet_buf *lines, const sleet_output *output)
{
    bool rejected = strcmp(output->topic, "rejects") == 0;
    if (rejected)
        sleet_buf_printf(lines, "!%.*s ", (int)output->headers[0].value.len, output->headers[0].value.data);
    sleet_buf_append(lines, output->value.data, output->value.len);
    for (size_t i = rejected ? 3 : 0; i < output->header_count; i++)
        sleet_buf_printf(lines, " %.*s", (int)output->headers[i].name.len, output->headers[i].name.data);
    sleet_buf_append_text(lines, "\n");
}

const char *rig_outputs(rig *self)
{
    self->lines.len = 0;
    for (size_t i = 0; i < SLEET_COUNT(self->shards); i++) {
        sleet_buf outbox = {0};
        sleet_shard_take_outbox(self->shards[i], &outbox);
        sleet_outbox_reader reader;
        sleet_outbox_open(&reader, sleet_buf_str(&outbox));
        for (sleet_output output; sleet_outbox_next(&reader, &output);) {
            size_t bytes = output.key.len + output.value.len;
            for (size_t h = 0; h < output.header_count; h++)
                bytes += output.headers[h].name.len + output.headers[h].value.len;
            assert_in_range(bytes, 0, RIG_OUTPUT_BYTES);
            assert_in_range(self->bundle_count, 0, RIG_BUNDLES_MAX - 1);
            if (output.partition >= 0)
                sleet_buf_append(&self->bundles[self->bundle_count++], output.value.data, output.value.len);
            else
                write_line(&self->lines, &output);
        }
        assert_false(reader.bytes.failed);
        sleet_buf_free(&outbox);
    }
    sleet_engine_restart_pending(self->engine);
    return sleet_buf_text(&self->lines);
}

const char *rig_feed(rig *self, const char *text)
{
    if (!rig_try(self, text))
        fail_msg("%s", self->err.message);
    return rig_outputs(self);
}

const char *rig_deliver(rig *self, size_t bundle)
{
    assert_true(bundle < self->bundle_count);
    assert_true(rig_try_bundle(self, sleet_buf_str(&self->bundles[bundle])));
    return rig_outputs(self);
}

const char *rig_close(rig *self)
{
    assert_true(sleet_shard_close(self->shards[0], 0, false, &self->err));
    return rig_outputs(self);
}

const char *rig_sweep(rig *self, int64_t clock_ms, bool flush)
{
    bool done = false;
    sleet_sweep sweep = {.clock_ms = clock_ms, .flush = flush, .rebuilt = self->rebuilt};
    assert_true(sleet_shard_sweep(self->shards[0], &sweep, clock_ms, SIZE_MAX, &done, &self->err) && done);
    return rig_outputs(self);
}

const char *rig_chores(rig *self, int64_t steady_ms)
{
    int64_t next_ms = 0;
    bool done = false;
    sleet_engine_keep_time(self->engine, steady_ms, &next_ms);
    for (size_t i = 0; i < SLEET_COUNT(self->shards); i++)
        assert_true(sleet_shard_do_chores(self->shards[i], 0, SIZE_MAX, &done, &self->err) && done);
    return rig_outputs(self);
}

void rig_save(rig *self)
{
    sleet_delta delta = {0};
    self->summary.len = 0;
    sleet_shard_save(self->shards[0], &delta, &self->summary);
    assert_in_range(self->blob_end, 0, RIG_BLOBS_MAX - 1);
    if (delta.changes.len)
        self->blobs[self->blob_end++] = delta.changes;
    self->first_blob += delta.spent_blobs;
    for (wire_reader archive = wire_read(sleet_buf_str(&delta.archive)); archive.left;) {
        sleet_str field = wire_get_str(&archive);
        sleet_table_put(&self->archive, field, (uint32_t)sleet_hash(field, 0), wire_get_str(&archive));
    }
    sleet_buf_free(&delta.archive);
    sleet_buf_free(&delta.shared);
}

bool rig_load(rig *self, const rig *from)
{
    sleet_shard_free(self->shards[0]);
    sleet_shard *shard = self->shards[0] = sleet_shard_new(self->engine, 0);
    wire_reader summary = wire_read(sleet_buf_str(&from->summary));
    bool ok = sleet_shard_load_summary(shard, &summary, &self->err);
    for (size_t i = from->first_blob; ok && i < from->blob_end; i++)
        ok = sleet_shard_load_changes(shard, sleet_buf_str(&from->blobs[i]), &self->err);
    return ok && sleet_shard_load_finish(shard, &self->err);
}
