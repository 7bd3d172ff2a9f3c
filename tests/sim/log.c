/* Kafka's storage: the two topics that Sleet reads, committed offsets, and transactions. Records for the
 * other topics go to the model at the moment a read_committed consumer could count on them. */
#include <inttypes.h>

#include "engine/outbox.h"
#include "sim.h"

static void advance_readable_end(world *world, sleet_feed feed, int32_t number)
{
    partition *log = &world->kafka.partitions[feed][number];
    int64_t before = log->readable_end;
    while (log->readable_end < log->end && log->entries[log->readable_end].state != ENTRY_OPEN)
        log->readable_end++;
    for (int i = 0; log->readable_end > before && i < world->replica_count; i++) {
        replica *each = world->replicas[i];
        for (size_t r = 0; r < each->reader_count; r++)
            if (each->readers[r].at.feed == feed && each->readers[r].at.partition == number)
                wake(each);
    }
}

void log_append(world *world, sleet_feed feed, int32_t number, entry_state state, const replica *writer,
                sleet_str value)
{
    partition *log = &world->kafka.partitions[feed][number];
    if ((log->end & (log->end - 1)) == 0)
        log->entries = sleet_realloc(log->entries, 2 * (size_t)log->end + 1, sizeof *log->entries);
    entry *added = &log->entries[log->end++];
    *added = (entry){.state = state, .writer = writer};
    if (value.data)
        sleet_buf_append(&added->value, value.data, value.len);
    advance_readable_end(world, feed, number);
}

static bool is_forwarded(const world *world, const sleet_output *output)
{
    return strcmp(output->topic, world->topology.graph.forward_topic) == 0;
}

/* Outside any transaction. */
void log_deliver(world *world, const sleet_output *output)
{
    if (is_forwarded(world, output))
        log_append(world, SLEET_FEED_FORWARD, output->partition, ENTRY_READABLE, NULL, output->value);
    model_see_output(world, output, ++world->kafka.sequence << 32);
}

void log_commit(world *world, const sleet_offset *offsets, size_t count)
{
    for (const sleet_offset *each = offsets; each < offsets + count; each++) {
        trace(world, "    offset %d of feed %d is %" PRId64 " (%s)", each->partition, each->feed,
              each->offset, each->note);
        model_see_commit(world, each);
        world->kafka.partitions[each->feed][each->partition].committed = *each;
    }
}

/* Copies a record into an outbox. */
void log_keep(const world *world, sleet_buf *outbox, const sleet_output *output)
{
    const sleet_graph *graph = &world->topology.graph;
    sleet_topic_ref topic = 0;
    while (topic < graph->output_topic_count && strcmp(graph->output_topics[topic], output->topic) != 0)
        topic++;
    if (outbox->len == 0)
        sleet_outbox_start(outbox, graph);
    sleet_outbox_add(outbox, topic, output->partition, output->key, output->value, output->headers,
                     output->header_count);
}

void transaction_add(replica *self, const sleet_output *output)
{
    if (is_forwarded(self->world, output))
        log_append(self->world, SLEET_FEED_FORWARD, output->partition, ENTRY_OPEN, self, output->value);
    log_keep(self->world, &self->transaction.outputs, output);
}

static void write_marker(replica *self, int32_t number)
{
    partition *log = &self->world->kafka.partitions[SLEET_FEED_FORWARD][number];
    bool took_part = false;
    for (int64_t offset = log->readable_end; offset < log->end; offset++) {
        entry *each = &log->entries[offset];
        if (each->state == ENTRY_OPEN && each->writer == self) {
            each->state = self->transaction.commits ? ENTRY_READABLE : ENTRY_GAP;
            took_part = true;
        }
    }
    if (took_part)
        log_append(self->world, SLEET_FEED_FORWARD, number, ENTRY_GAP, NULL, (sleet_str){0});
}

void transaction_end(replica *self)
{
    world *world = self->world;
    transaction *open = &self->transaction;
    if (!open->open)
        return;
    trace(world, "replica %d: transaction %s", self->number, open->commits ? "committed" : "aborted");
    for (int32_t number = 0; number < world->kafka.partition_count[SLEET_FEED_FORWARD]; number++)
        write_marker(self, number);
    if (open->commits) {
        sleet_outbox_reader reader;
        sleet_outbox_open(&reader, sleet_buf_str(&open->outputs));
        uint64_t sequence = open->first_sequence << 32;
        for (sleet_output output; sleet_outbox_next(&reader, &output);)
            model_see_output(world, &output, sequence++);
        log_commit(world, open->offsets, open->offset_count);
    }
    open->open = false;
    open->outputs.len = open->offset_count = 0;
}

void log_tick(world *world)
{
    for (int i = 0; i < world->replica_count; i++) {
        transaction *open = &world->replicas[i]->transaction;
        if (open->open && open->ends_ms <= world->now_ms) {
            world->coverage->timed_out_transactions += !open->commits;
            transaction_end(world->replicas[i]);
        }
    }

    kafka *kafka = &world->kafka;
    if (kafka->stragglers.len && kafka->stragglers_due_ms <= world->now_ms) {
        sleet_outbox_reader reader;
        sleet_outbox_open(&reader, sleet_buf_str(&kafka->stragglers));
        for (sleet_output output; sleet_outbox_next(&reader, &output); world->coverage->late_deliveries++)
            log_deliver(world, &output);
        kafka->stragglers.len = 0;
    }
}
