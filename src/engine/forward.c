/*
 * Bundles: tuples on their way from the partition that held them to their key's shard.
 *
 * A bundle may be sent again, cut differently after a rollback, or overtaken. So each tuple carries its mark,
 * each bundle the mark sent before it, and the receiver applies only what extends the stream it has seen.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/log.h"
#include "engine/internal.h"
#include "engine/outbox.h"
#include "engine/tuple.h"

#define BUNDLE_FORMAT 1
#define BUNDLE_BYTES (128 << 10)

/* Then, per tuple: route * 2 + rebuilt, offset above `previous`, index, the task unless it is a fields
 * grouping, repeats if the route is counted, values. */
typedef struct bundle_header {
    uint8_t format;
    uint8_t unused[3];
    uint32_t origin;
    sleet_mark previous;
    sleet_mark last;
} bundle_header;

static bool is_after(sleet_mark a, sleet_mark b)
{
    return a.offset != b.offset ? a.offset > b.offset : a.index > b.index;
}

peer *forward_peer(sleet_shard *shard, size_t number)
{
    if (number >= shard->peer_count) {
        shard->peers = sleet_realloc(shard->peers, number + 1, sizeof *shard->peers);
        memset(shard->peers + shard->peer_count, 0, (number + 1 - shard->peer_count) * sizeof *shard->peers);
        /* What holds for every origin also holds for those not heard from yet. */
        for (size_t i = shard->peer_count; i <= number; i++)
            shard->peers[i].gap_expected = shard->gap_expected;
        shard->peer_count = number + 1;
    }
    return &shard->peers[number];
}

void sleet_shard_expect_gap(sleet_shard *shard)
{
    shard->gap_expected = true;
    for (size_t i = 0; i < shard->peer_count; i++)
        shard->peers[i].gap_expected = true;
}

static void close_bundle(sleet_shard *shard, int32_t home)
{
    peer *to = &shard->peers[home];
    if (to->bundle.len > sizeof(bundle_header)) {
        memcpy(to->bundle.data + offsetof(bundle_header, last), &to->sent, sizeof to->sent);
        sleet_outbox_add(publish_outbox(shard, worker_of_bundles(shard)),
                         sleet_forward_topic(shard->engine->graph), home, (sleet_str){0},
                         sleet_buf_str(&to->bundle), NULL, 0);
    }
    to->bundle.len = 0;
}

void forward_close_bundles(sleet_shard *shard)
{
    for (size_t home = 0; home < shard->peer_count; home++) {
        close_bundle(shard, (int32_t)home);
        sleet_buf_free(&shard->peers[home].bundle);
    }
}

bool forward_tuple(worker *self, flow *flow, size_t route_index, int32_t home, const sleet_value *values,
                   sleet_error *err)
{
    const route *route = &self->engine->routes[route_index];
    size_t limit = self->engine->options.max_output_bytes;
    peer *to = forward_peer(flow->shard, (size_t)home);
    sleet_buf *bundle = &to->bundle;

    for (;;) {
        if (bundle->len == 0) {
            bundle_header header = {
                .format = BUNDLE_FORMAT, .origin = (uint32_t)flow->origin, .previous = to->sent};
            sleet_buf_append(bundle, &header, sizeof header);
        }
        size_t before = bundle->len;
        sleet_mark previous;
        memcpy(&previous, bundle->data + offsetof(bundle_header, previous), sizeof previous);
        wire_put_varint(bundle, route_index * 2 + flow->rebuilt);
        wire_put_varint(bundle, flow->mark.offset - previous.offset);
        wire_put_varint(bundle, flow->mark.index);
        if (route->grouping->grouping != SLEET_GROUPING_FIELDS)
            wire_put_varint(bundle, flow->task);
        if (route->counted)
            wire_put_varint(bundle, flow->repeats);
        sleet_values_pack(bundle, values, route->source->blank.count);
        if (bundle->len <= limit) {
            self->pending.output_bytes += bundle->len - before;
            break;
        }

        bundle->len = before;
        close_bundle(flow->shard, home);
        if (before == sizeof(bundle_header)) {
            sleet_reject(err, "too_large", "the tuple is too large for the forward topic");
            return publish_reject(self, flow, NULL, err);
        }
    }

    to->sent = flow->mark;
    self->pending.forwarded = true;
    sleet_count(&self->forwarded, 1);
    if (bundle->len >= BUNDLE_BYTES)
        close_bundle(flow->shard, home);
    return true;
}

static bool read_header(wire_reader *reader, bundle_header *header)
{
    sleet_str bytes = wire_get_bytes(reader, sizeof *header);
    if (bytes.len != sizeof *header)
        return false;
    memcpy(header, bytes.data, sizeof *header);
    return header->format == BUNDLE_FORMAT && header->origin < SLEET_SHARDS_MAX;
}

bool sleet_bundle_span(sleet_str record, uint32_t *origin, uint64_t offsets[2])
{
    wire_reader reader = wire_read(record);
    bundle_header header;
    if (!read_header(&reader, &header))
        return false;
    *origin = header.origin;
    offsets[0] = header.previous.offset;
    offsets[1] = header.last.offset;
    return true;
}

/* Skipping a bundle would give wrong averages with no sign of it, so Sleet stops. */
static bool unreadable(const sleet_input *input, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL,
                      "offset %" PRId64 " of partition %d of %s was not written by this version of Sleet; "
                      "nothing else may write to that topic. `sleet reset --to` starts over past it",
                      input->record.offset, input->record.partition,
                      input->shard->engine->graph->forward_topic);
}

/* Decides, before the workers start, which of the bundle's tuples are new. */
bool forward_admit(sleet_input *input, sleet_error *err)
{
    wire_reader reader = wire_read(input->record.value);
    bundle_header header;
    if (!read_header(&reader, &header))
        return unreadable(input, err);

    sleet_shard *shard = input->shard;
    peer *from = forward_peer(shard, header.origin);
    if (is_after(header.previous, from->applied) && !from->gap_expected) {
        if (!shard->engine->options.bundles_in_order) {
            /* Its origin sends it again, behind the one it overtook. */
            input->applied = header.last;
            return true;
        }
        sleet_log(SLEET_LOG_ERROR,
                  "shard %d: the forward topic lost tuples from partition %u, offsets %" PRIu64
                  " to %" PRIu64,
                  shard->number, header.origin, from->applied.offset, header.previous.offset);
    }
    input->applied = from->applied;
    if (is_after(header.last, from->applied)) {
        from->applied = header.last;
        from->gap_expected = false;
    }
    return true;
}

/* A bundle's tuple, read a little before its turn. */
typedef struct arrival {
    flow flow;
    size_t route;
    sleet_value values[SLEET_FIELDS_MAX];
    char key_space[SLEET_KEY_BYTES_MAX];
} arrival;

static inline bool read_arrival(worker *self, const sleet_input *input, const bundle_header *header,
                                wire_reader *reader, arrival *next)
{
    const sleet_engine *engine = self->engine;
    uint64_t tag = wire_get_varint(reader);
    if (tag / 2 >= engine->route_count)
        return false;
    next->route = tag / 2;
    const route *route = &engine->routes[next->route];

    flow *flow = &next->flow;
    *flow = flow_start(self, input);
    flow->record = NULL;
    flow->origin = (int32_t)header->origin;
    flow->rebuilt |= tag & 1;
    flow->mark.offset = header->previous.offset + wire_get_varint(reader);
    flow->mark.index = wire_get_varint(reader);
    flow->grouping = (uint8_t)route->grouping->grouping;
    if (flow->grouping != SLEET_GROUPING_FIELDS)
        flow->task = (uint32_t)wire_get_bounded(reader, route->tasks - 1);
    if (route->counted)
        flow->repeats = wire_get_bounded(reader, INT64_MAX);
    sleet_values_unpack(reader, route->source->blank.fields, route->source->blank.count, next->values);
    flow->key = sleet_key_of(route->grouping, next->values, flow->task, next->key_space);
    if (reader->failed || flow->key.len > SLEET_KEY_BYTES_MAX)
        return false;
    flow->hash = sleet_hash(flow->key, engine->options.hash_seed);
    return true;
}

/* In two phases, the key's own worker does this. */
static inline void prefetch_for(const sleet_engine *engine, const flow *flow, bool entries)
{
    if (!engine->in_phases)
        prefetch_state(flow->shard, worker_of_hash(engine, flow->hash), (uint32_t)flow->hash, entries);
}

bool forward_unpack(worker *self, const sleet_input *input, sleet_error *err)
{
    wire_reader reader = wire_read(input->record.value);
    bundle_header header;
    if (!read_header(&reader, &header))
        return unreadable(input, err);

    arrival window[SLOTS_AHEAD];
    sleet_mark reached = header.previous;
    for (size_t read = 0, done = 0; reader.left || done < read; done++) {
        for (; reader.left && read < done + SLOTS_AHEAD; read++) {
            arrival *next = &window[read % SLOTS_AHEAD];
            if (!read_arrival(self, input, &header, &reader, next) || !is_after(next->flow.mark, reached))
                return unreadable(input, err);
            reached = next->flow.mark;
            prefetch_for(self->engine, &next->flow, false);
        }
        if (done + ENTRIES_AHEAD < read)
            prefetch_for(self->engine, &window[(done + ENTRIES_AHEAD) % SLOTS_AHEAD].flow, true);
        arrival *due = &window[done % SLOTS_AHEAD];
        if (is_after(due->flow.mark, input->applied) &&
            !dispatch_to_home(self, &due->flow, due->route, input->shard->number, due->values, err))
            return false;
    }
    /* The origin's mark has already moved to `last`, on the header's word. */
    return memcmp(&reached, &header.last, sizeof reached) == 0 || unreadable(input, err);
}
