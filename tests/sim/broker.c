/* A replica's Kafka client. */
#include <stdlib.h>

#include "engine/outbox.h"
#include "runtime/cursor.h"
#include "sim.h"

static bool reach(replica *self, point point, sleet_error *err)
{
    if (pass(self, point) && self->cut_off_until_ms <= self->world->now_ms)
        return true;
    return sleet_fail(err, SLEET_ERR_RETRY, "Kafka did not answer at %s", point_names[point]);
}

static bool join(sleet_broker *broker, sleet_error *err)
{
    replica *self = (replica *)broker;
    if (!reach(self, AT_JOIN, err))
        return false;
    group_join(self);
    return true;
}

static void stop_reading(sleet_broker *broker)
{
    replica *self = (replica *)broker;
    self->reader_count = 0;
    free(self->fetched);
    self->fetched = NULL;
}

static bool start_reading(sleet_broker *broker, const sleet_offset *positions, size_t count, sleet_error *err)
{
    replica *self = (replica *)broker;
    if (!reach(self, AT_START_READING, err))
        return false;
    for (size_t i = 0; i < count; i++)
        self->readers[i] = (reader){.at = positions[i], .reported_end = -1, .committed = positions[i].offset};
    self->reader_count = count;
    wake(self);
    return true;
}

static size_t read_partition(world *world, reader *from, sleet_fetched *fetched, size_t most)
{
    const partition *log = &world->kafka.partitions[from->at.feed][from->at.partition];
    sleet_fetched next = {.feed = from->at.feed, .record.partition = from->at.partition};
    size_t count = 0;
    if (log->slow_until_ms > world->now_ms || most == 0)
        return 0;
    if (from->at.offset < log->start || from->at.offset > log->end) {
        next.kind = SLEET_FETCHED_OUT_OF_RANGE;
        *fetched = next;
        return 1;
    }
    for (; count < most && from->at.offset < log->readable_end; from->at.offset++) {
        if (log->entries[from->at.offset].state != ENTRY_READABLE)
            continue;
        next.record.offset = from->at.offset;
        next.record.value = sleet_buf_str(&log->entries[from->at.offset].value);
        fetched[count++] = next;
        from->uncommitted += from->at.feed == SLEET_FEED_INPUT;
    }
    if (count < most && from->reported_end != log->readable_end) {
        next.kind = SLEET_FETCHED_END;
        next.record.value = (sleet_str){0};
        next.record.offset = from->reported_end = log->readable_end;
        fetched[count++] = next;
    }
    return count;
}

/* Copies that the next fetch frees, so that a sanitizer sees any later use. */
static void lend_values(replica *self, sleet_fetched *fetched, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += fetched[i].record.value.len;
    free(self->fetched);
    char *at = self->fetched = count ? sleet_alloc(bytes, 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        sleet_str *value = &fetched[i].record.value;
        if (value->data)
            value->data = memcpy(at, value->data, value->len);
        at += value->len;
    }
}

static size_t fetch(sleet_broker *broker, sleet_fetched *fetched, size_t most)
{
    replica *self = (replica *)broker;
    world *world = self->world;
    size_t count = 0;
    size_t uncommitted = 0;
    size_t first = below(world, SLEET_COUNT(self->readers));
    for (size_t i = 0; i < self->reader_count && self->cut_off_until_ms <= world->now_ms; i++) {
        reader *from = &self->readers[(first + i) % self->reader_count];
        size_t share = one_in(world, 2) ? most : 1 + below(world, 8);
        count += read_partition(world, from, fetched + count, share < most - count ? share : most - count);
        uncommitted += from->uncommitted;
    }
    if (uncommitted > world->plan.max_pending)
        violation(world, "replica %d has %zu records pending, above max_pending", self->number, uncommitted);
    lend_values(self, fetched, count);
    return count;
}

/* A rebuild reads below the committed offset, so its progress shows only in the note. */
static void settle_pending(replica *self, const sleet_offset *offsets, size_t count)
{
    for (const sleet_offset *each = offsets; each < offsets + count; each++) {
        sleet_note note;
        if (each->feed != SLEET_FEED_INPUT || !sleet_note_read(each, &note))
            continue;
        const partition *log = &self->world->kafka.partitions[SLEET_FEED_INPUT][each->partition];
        for (reader *from = self->readers; from < self->readers + self->reader_count; from++)
            if (from->at.feed == SLEET_FEED_INPUT && from->at.partition == each->partition)
                for (; from->committed < note.done && from->committed < from->at.offset; from->committed++)
                    from->uncommitted -= log->entries[from->committed].state == ENTRY_READABLE;
    }
}

static void wake_main(sleet_broker *broker)
{
    wake((replica *)broker);
}

static bool prepare(sleet_broker *broker, sleet_broker_facts *facts, sleet_error *err)
{
    replica *self = (replica *)broker;
    world *world = self->world;
    if (!reach(self, AT_PREPARE, err))
        return false;
    for (int i = 0; i < world->replica_count; i++) {
        replica *other = world->replicas[i];
        if (other->identity == self->identity) {
            transaction_end(other);
            other->producer_fenced = other != self;
        }
    }
    *facts =
        (sleet_broker_facts){world->kafka.partition_count[SLEET_FEED_FORWARD], world->plan.max_output_bytes};
    return reach(self, AT_PREPARED, err);
}

static bool fits(const world *world, const sleet_output *output)
{
    size_t bytes = output->key.len + output->value.len;
    for (size_t i = 0; i < output->header_count; i++)
        bytes += output->headers[i].name.len + output->headers[i].value.len;
    return bytes <= world->plan.max_output_bytes;
}

static bool transaction_stands(replica *self, sleet_error *err)
{
    if (self->producer_fenced)
        return sleet_fail(err, SLEET_ERR_FATAL, "a newer replica has this transactional id");
    return self->transaction.open || sleet_fail(err, SLEET_ERR_RETRY, "the transaction timed out");
}

/* Without a transaction, each record of a failed request may be lost, written, or written much later. */
static void send_plainly(replica *self, const sleet_output *output, bool request_ok)
{
    world *world = self->world;
    if (request_ok || one_in(world, 3)) {
        log_deliver(world, output);
        if (one_in(world, 50))
            log_deliver(world, output);
    } else if (one_in(world, 2)) {
        log_keep(world, &world->kafka.stragglers, output);
        world->kafka.stragglers_due_ms = world->now_ms + between(world, 0, 3000);
    }
}

static bool produce(replica *self, const sleet_str *outboxes, size_t count, sleet_error *err)
{
    world *world = self->world;
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        sleet_outbox_reader reader;
        sleet_outbox_open(&reader, outboxes[i]);
        for (sleet_output output; sleet_outbox_next(&reader, &output);) {
            if (!fits(world, &output))
                violation(world, "a record too large for the broker is in an outbox");
            ok = ok && (!one_in(world, 3) || reach(self, AT_PRODUCING, err));
            if (!world->plan.exactly_once)
                send_plainly(self, &output, ok);
            else if ((ok = ok && transaction_stands(self, err)))
                transaction_add(self, &output);
        }
        if (reader.bytes.failed)
            violation(world, "an outbox is unreadable");
    }
    return ok;
}

static bool may_commit(replica *self, size_t offset_count, sleet_error *err)
{
    return offset_count == 0 || group_accepts_commit(self) ||
           sleet_fail(err, SLEET_ERR_RETRY, "this member's generation is over");
}

static bool publish_plainly(replica *self, const sleet_str *outboxes, size_t outbox_count,
                            const sleet_offset *offsets, size_t offset_count, sleet_error *err)
{
    if (!produce(self, outboxes, outbox_count, err) || !reach(self, AT_COMMIT, err) ||
        !may_commit(self, offset_count, err))
        return false;
    log_commit(self->world, offsets, offset_count);
    return true;
}

static bool publish_in_transaction(replica *self, const sleet_str *outboxes, size_t outbox_count,
                                   const sleet_offset *offsets, size_t offset_count, sleet_error *err)
{
    world *world = self->world;
    transaction *open = &self->transaction;
    transaction_end(self);
    open->open = !self->producer_fenced;
    open->commits = false;
    open->ends_ms = world->now_ms + TRANSACTION_MS;
    open->first_sequence = ++world->kafka.sequence;

    bool ok = produce(self, outboxes, outbox_count, err) && reach(self, AT_SEND_OFFSETS, err) &&
              transaction_stands(self, err) && may_commit(self, offset_count, err);
    if (ok) {
        for (; open->offset_count < offset_count; open->offset_count++)
            open->offsets[open->offset_count] = offsets[open->offset_count];
        ok = reach(self, AT_COMMIT, err) && transaction_stands(self, err);
        /* A commit that timed out keeps running. */
        open->commits = ok || one_in(world, 2);
    }
    /* Markers follow the answer, and an abort may fail like any other request. */
    if (open->commits)
        open->ends_ms = world->now_ms + between(world, 0, ok ? 20 : 3000);
    if (open->commits ? ok && !one_in(world, 4) : !self->dead && one_in(world, 2))
        transaction_end(self);
    return ok;
}

static bool publish(sleet_broker *broker, const sleet_str *outboxes, size_t outbox_count,
                    const sleet_offset *offsets, size_t offset_count, sleet_error *err)
{
    replica *self = (replica *)broker;
    bool ok = reach(self, AT_PRODUCE, err) &&
              (self->world->plan.exactly_once ? publish_in_transaction : publish_plainly)(
                  self, outboxes, outbox_count, offsets, offset_count, err) &&
              reach(self, AT_COMMITTED, err);
    if (ok)
        settle_pending(self, offsets, offset_count);
    return ok;
}

static sleet_offset *list_shards(sleet_broker *broker, int32_t *count, sleet_error *err)
{
    replica *self = (replica *)broker;
    if (!reach(self, AT_QUERY, err))
        return NULL;
    *count = self->world->kafka.partition_count[SLEET_FEED_INPUT];
    return sleet_offsets_of_feed(SLEET_FEED_INPUT, *count);
}

static bool is_unsettled(const world *world, const sleet_offset *offset)
{
    for (int i = 0; i < world->replica_count; i++) {
        const transaction *open = &world->replicas[i]->transaction;
        for (size_t at = 0; open->open && at < open->offset_count; at++)
            if (open->offsets[at].feed == offset->feed && open->offsets[at].partition == offset->partition)
                return true;
    }
    return false;
}

static bool query(sleet_broker *broker, sleet_offset_query query, sleet_offset *offsets, size_t count,
                  sleet_error *err)
{
    replica *self = (replica *)broker;
    bool settled = query == SLEET_QUERY_SETTLED;
    if (!reach(self, settled ? AT_SETTLE : AT_QUERY, err))
        return false;
    for (sleet_offset *each = offsets; each < offsets + count; each++) {
        const partition *log = &self->world->kafka.partitions[each->feed][each->partition];
        if (settled && is_unsettled(self->world, each))
            return sleet_fail(err, SLEET_ERR_RETRY, "a transaction could still change the offsets");
        if (settled || query == SLEET_QUERY_COMMITTED)
            *each = log->committed;
        else
            each->offset = query == SLEET_QUERY_START ? log->start
                           : query == SLEET_QUERY_END ? log->end
                                                      : log->readable_end;
    }
    return reach(self, settled ? AT_SETTLED : AT_QUERIED, err);
}

/* Waiting is the scheduler's business. */
const sleet_broker fake_broker = {
    .join = join,
    .poll_group = group_poll,
    .release = group_release,
    .start_reading = start_reading,
    .stop_reading = stop_reading,
    .fetch = fetch,
    .wake = wake_main,
    .prepare = prepare,
    .publish = publish,
    .list_shards = list_shards,
    .query = query,
};
