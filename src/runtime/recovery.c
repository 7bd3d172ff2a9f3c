/* The one path into service, for start-up, a rebalance and every fault: take each shard's token, load it,
 * publish an outbox that Kafka lacks, and find where to read on. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "runtime/internal.h"

/* What Kafka knows, for each owned shard's feeds in turn. */
typedef struct survey {
    sleet_offset *committed;
    sleet_offset *starts;
    sleet_offset *ends;
    size_t count;
} survey;

/* Committing the same offsets again changes nothing, but only a member may. A replica that was replaced
 * without noticing stops here, and does not take tokens from the new owner. */
static bool confirm_membership(sleet_runtime *runtime, const survey *kafka, sleet_error *err)
{
    sleet_offset *present = sleet_alloc(kafka->count, sizeof *present);
    size_t count = 0;
    for (size_t i = 0; i < kafka->count; i++)
        if (kafka->committed[i].offset >= 0)
            present[count++] = kafka->committed[i];
    bool ok = count == 0 || runtime->broker->publish(runtime->broker, NULL, 0, present, count, err);
    free(present);
    return ok;
}

/* Redis's layout cannot vouch for this once it is lost, and old bundles would split a key between two shards.
 */
static bool check_routing(const sleet_runtime *runtime, const survey *kafka, sleet_error *err)
{
    for (size_t i = 0; i < kafka->count; i++) {
        sleet_note note;
        if (sleet_note_read(&kafka->committed[i], &note) && note.routing && note.routing != runtime->routing)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "the groupings, or the partitions of %s, have changed since the last run, so "
                              "state cannot be rebuilt: undo the change, or run `sleet reset --to`",
                              runtime->graph->forward_topic);
    }
    return true;
}

static bool load_blob(void *context, sleet_str blob, sleet_error *err)
{
    owned_shard *shard = context;
    return sleet_unseal(&blob, shard->number, "list of changes", err) &&
           sleet_shard_load_changes(shard->memory, blob, err);
}

static bool load(sleet_runtime *runtime, owned_shard *shard, const sleet_stored *stored, sleet_error *err)
{
    sleet_shard_free(shard->memory);
    shard->memory = sleet_shard_new(runtime->engine, shard->number);
    shard->cursor = (sleet_cursor){0};
    shard->rebuilt_sweep = (sleet_sweep){0};
    shard->head = stored->head;
    if (stored->head == 0)
        return true;

    sleet_str cursor = sleet_buf_str(&stored->cursor);
    if (!sleet_unseal(&cursor, shard->number, "cursor", err))
        return false;
    wire_reader reader = wire_read(cursor);
    sleet_cursor_get(&reader, stored->head, &shard->cursor);
    return sleet_shard_load_summary(shard->memory, &reader, err) &&
           runtime->store->read_changes(runtime->store, shard->number, shard->token, shard->head, load_blob,
                                        shard, err) &&
           sleet_shard_load_finish(shard->memory, err);
}

/* Tokens are random, so a store that rolls back cannot make an old one valid for a new owner. */
static bool take(sleet_runtime *runtime, owned_shard *shard, sleet_stored *stored, sleet_error *err)
{
    const sleet_host *host = runtime->options.host;
    uint64_t token = host->random(host->context) | 1;
    if (!runtime->store->take(runtime->store, shard->number, token, stored, err))
        return false;
    bool as_left = stored->head == shard->head && stored->previous_token == shard->token;
    bool memory_stands = as_left && shard->memory && !shard->changed && shard->head != 0;
    if (!as_left)
        runtime->suspicion.kind = 0;
    shard->token = token;
    shard->changed = !memory_stands;
    if (!memory_stands && !load(runtime, shard, stored, err))
        return false;
    shard->changed = false;
    return true;
}

/* With nothing stored: from where the lost state began, from offsets that someone else set, or from the
 * start. */
static void place_new_cursor(sleet_cursor *cursor, int feed, const sleet_offset *committed, int64_t start)
{
    sleet_note note;
    if (sleet_note_read(committed, &note))
        cursor->base[feed] = note.base;
    else if (committed->offset >= 0)
        cursor->base[feed] = committed->offset;
    else
        cursor->base[feed] = feed == SLEET_FEED_INPUT ? start : 0;
    cursor->position[feed] = cursor->base[feed];
}

/* Sets what is already published, and returns the number of the checkpoint that published it. */
static uint64_t read_commits(sleet_runtime *runtime, owned_shard *shard, const survey *kafka, size_t at)
{
    uint64_t number = 0;
    for (int feed = 0; feed < feed_count(runtime, shard); feed++) {
        const sleet_offset *committed = &kafka->committed[at + (size_t)feed];
        if (shard->head == 0)
            place_new_cursor(&shard->cursor, feed, committed, kafka->starts[at + (size_t)feed].offset);

        sleet_note note;
        bool own = sleet_note_read(committed, &note);
        shard->published[feed] = own ? committed->offset : 0;
        if (feed == SLEET_FEED_FORWARD)
            shard->swept = own ? note.done : 0;
        if (own && note.number > number)
            number = note.number;
        if (!own && shard->head > 1 && feed == SLEET_FEED_INPUT &&
            committed->offset != shard->cursor.position[feed])
            sleet_log(SLEET_LOG_WARN,
                      "shard %d: the group's offset was changed or removed outside Sleet; going on from the "
                      "state's own position, %" PRId64 ". Use `sleet reset` to move it",
                      shard->number, shard->cursor.position[feed]);
    }
    return number;
}

static bool check_topics(sleet_runtime *runtime, const owned_shard *shard, const survey *kafka, size_t at,
                         sleet_error *err)
{
    for (int feed = 0; feed < feed_count(runtime, shard); feed++) {
        int64_t position = shard->cursor.position[feed];
        int64_t reached = position > shard->published[feed] ? position : shard->published[feed];
        int64_t end = kafka->ends[at + (size_t)feed].offset;
        if (reached > end)
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "its position %" PRId64 " is beyond the end of %s (%" PRId64
                              "): it was recreated or lost data. Run `sleet reset --to`",
                              reached, sleet_feed_topic(runtime->graph, (sleet_feed)feed, shard->number),
                              end);
    }
    /* A shard's two offsets are committed together, and deleting a topic deletes its offsets. */
    sleet_note note;
    if (feed_count(runtime, shard) == SLEET_FEEDS && kafka->committed[at].offset < 0 &&
        sleet_note_read(&kafka->committed[at + SLEET_FEED_FORWARD], &note))
        return sleet_fail(err, SLEET_ERR_FATAL,
                          "%s was recreated, or its offsets were deleted. Run `sleet reset --to`",
                          sleet_feed_topic(runtime->graph, SLEET_FEED_INPUT, shard->number));
    return true;
}

static void start_rebuild(sleet_runtime *runtime, owned_shard *shard, uint64_t published_number)
{
    sleet_log(SLEET_LOG_ERROR,
              "shard %d: Redis lost data (it has checkpoint %" PRIu64 ", Kafka has %" PRIu64
              "); rebuilding state from offset %" PRId64 ". Outputs up to offset %" PRId64
              " repeat, marked sleet-rebuilt",
              shard->number, shard->head, published_number, shard->cursor.position[SLEET_FEED_INPUT],
              shard->published[SLEET_FEED_INPUT]);
    sleet_count(&runtime->rebuilds, 1);

    /* The rebuild repeats running figures, so it must end by publishing the latest again. */
    sleet_cursor *cursor = &shard->cursor;
    if (!cursor->sweep_owed) {
        cursor->sweep_owed_since = cursor->position[SLEET_FEED_FORWARD];
        cursor->sweep.rebuilt = true;
    }
    cursor->sweep_owed = cursor->sweep.flush = true;
}

/* Queues the stored checkpoint for publishing if Kafka lacks it. Positions count as well as numbers, since
 * two owners can use one number after the store rolled back. */
static void finish_checkpoint(sleet_runtime *runtime, owned_shard *shard, sleet_stored *stored,
                              uint64_t published_number, job *unpublished)
{
    const int64_t *position = shard->cursor.position;
    bool ahead = position[SLEET_FEED_INPUT] > shard->published[SLEET_FEED_INPUT] ||
                 position[SLEET_FEED_FORWARD] > shard->published[SLEET_FEED_FORWARD];
    if (shard->head == 0 || (shard->head <= published_number && !ahead))
        return;
    unpublished->writes[unpublished->write_count++] = (sleet_write){
        .shard = shard->number, .token = shard->token, .head = shard->head, .outbox = stored->outbox};
    stored->outbox = (sleet_buf){0};
    unpublished->offset_count +=
        checkpoint_offsets(runtime, shard, unpublished->offsets + unpublished->offset_count);
}

static bool recover_shard(sleet_runtime *runtime, owned_shard *shard, const survey *kafka, size_t at,
                          job *unpublished, sleet_error *err)
{
    sleet_stored stored = {0};
    bool ok = take(runtime, shard, &stored, err);
    if (ok) {
        uint64_t published_number = read_commits(runtime, shard, kafka, at);
        shard->last_number = shard->head > published_number ? shard->head : published_number;
        /* The checkpoint that carried the sweep out may be the only one lost. */
        if (shard->head < published_number && shard->cursor.sweep_owed)
            shard->cursor.sweep.rebuilt |= shard->cursor.sweep_owed_since < shard->swept;
        /* Asked again, because a checkpoint by the previous owner may be newer than the first answer. */
        ok = check_topics(runtime, shard, kafka, at, err) ||
             (reading_find_ends(runtime, SLEET_QUERY_END, kafka->ends, kafka->count, err) &&
              check_topics(runtime, shard, kafka, at, err));
        if (ok)
            finish_checkpoint(runtime, shard, &stored, published_number, unpublished);
        if (ok && is_rebuilding(shard) && (shard->head < published_number || !shard->cursor.sweep.flush)) {
            shard->changed = true;
            start_rebuild(runtime, shard, published_number);
        }
    }
    sleet_buf_free(&stored.cursor);
    sleet_buf_free(&stored.outbox);
    return ok || sleet_error_prefix(err, "shard %d", shard->number);
}

static void skip_deleted_records(sleet_runtime *runtime, const sleet_offset *start)
{
    owned_shard *shard = runtime->by_number[start->partition];
    int64_t *position = &shard->cursor.position[start->feed];

    if (*position >= start->offset)
        return;
    int64_t first_lost = *position;
    *position = start->offset;
    shard->changed = true;
    /* A run can end just before its last commit marker. Were it a bundle, the next one would show the gap. */
    if (start->feed == SLEET_FEED_FORWARD && runtime->options.topology->exactly_once &&
        first_lost + 1 == start->offset)
        return;

    if (start->feed == SLEET_FEED_FORWARD)
        sleet_shard_expect_gap(shard->memory);

    const char *topic = sleet_feed_topic(runtime->graph, start->feed, shard->number);
    if (first_lost < shard->published[start->feed]) {
        sleet_log(SLEET_LOG_WARN, "shard %d: the rebuild lacks what %s held before offset %" PRId64,
                  shard->number, topic, start->offset);
        sleet_shard_lacks_start(shard->memory);
        first_lost = shard->published[start->feed];
    }
    if (first_lost >= start->offset)
        return;
    sleet_log(SLEET_LOG_ERROR,
              "shard %d: up to %" PRId64 " records of %s are lost: retention deleted offsets %" PRId64
              " to %" PRId64 " before they were read. Going on from there",
              shard->number, start->offset - first_lost, topic, first_lost, start->offset - 1);
    sleet_count(&runtime->records_lost, (uint64_t)(start->offset - first_lost));
}

bool recovery_run(sleet_runtime *runtime, sleet_error *err)
{
    sleet_broker *broker = runtime->broker;
    survey kafka;
    kafka.committed = ownership_positions(runtime, &kafka.count);
    kafka.starts = ownership_positions(runtime, &kafka.count);
    kafka.ends = ownership_positions(runtime, &kafka.count);
    job unpublished = {.writes = sleet_alloc(runtime->shard_count, sizeof(sleet_write)),
                       .offsets = sleet_alloc(kafka.count, sizeof(sleet_offset))};

    /* Once the offsets have settled, only this member can change them. */
    bool ok = startup_check_store(runtime, err) &&
              broker->query(broker, SLEET_QUERY_SETTLED, kafka.committed, kafka.count, err) &&
              check_routing(runtime, &kafka, err) &&
              (!runtime->retaking || confirm_membership(runtime, &kafka, err)) &&
              broker->query(broker, SLEET_QUERY_START, kafka.starts, kafka.count, err) &&
              reading_find_ends(runtime, SLEET_QUERY_END, kafka.ends, kafka.count, err);
    for (size_t i = 0, at = 0; ok && i < runtime->shard_count; i++) {
        ok = recover_shard(runtime, &runtime->shards[i], &kafka, at, &unpublished, err);
        at += (size_t)feed_count(runtime, &runtime->shards[i]);
    }
    /* Every shard was as this replica left it, so nothing else explains the fault. */
    if (ok && runtime->suspicion.kind) {
        *err = runtime->suspicion;
        ok = false;
    }
    ok = ok && (unpublished.write_count == 0 || checkpoint_publish(runtime, &unpublished, err));
    for (size_t i = 0; ok && i < kafka.count; i++)
        skip_deleted_records(runtime, &kafka.starts[i]);

    job_clear(&unpublished);
    free(kafka.committed);
    free(kafka.starts);
    free(kafka.ends);
    return ok;
}
