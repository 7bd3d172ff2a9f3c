/* Redis, and a replica's client for it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "sim.h"

static replica *replica_of(void *store)
{
    return ((store_client *)store)->replica;
}

static bool reach(replica *self, point point, sleet_error *err)
{
    if (pass(self, point) && self->world->redis.down_until_ms <= self->world->now_ms)
        return true;
    return sleet_fail(err, SLEET_ERR_RETRY, "Redis did not answer at %s", point_names[point]);
}

static bool has_room(const world *world, sleet_error *err)
{
    return world->redis.full_until_ms <= world->now_ms ||
           sleet_fail(err, SLEET_ERR_RETRY, "Redis is out of memory");
}

static bool fence_holds(world *world, int32_t number, uint64_t token, uint64_t head, sleet_error *err)
{
    const stored_shard *shard = &world->redis.shards[number];
    return (shard->token == token && shard->head == head) || world->plan.sabotage == WITHOUT_FENCE ||
           sleet_fail(err, SLEET_ERR_RETRY, "shard %d has another owner, or Redis lost data", number);
}

static void apply_write(stored_shard *shard, const sleet_write *write)
{
    shard->head = write->head;
    shard->cursor = sleet_buf_str(&write->cursor);
    shard->outbox = sleet_buf_str(&write->outbox);
    if (write->delta.changes.len) {
        shard->blobs = sleet_realloc(shard->blobs, shard->blob_count + 1, sizeof *shard->blobs);
        shard->blobs[shard->blob_count++] = sleet_buf_str(&write->delta.changes);
    }
    size_t spent =
        write->delta.spent_blobs < shard->blob_count ? write->delta.spent_blobs : shard->blob_count;
    shard->blob_count -= spent;
    if (spent)
        memmove(shard->blobs, shard->blobs + spent, shard->blob_count * sizeof *shard->blobs);
    for (wire_reader archive = wire_read(sleet_buf_str(&write->delta.archive)); archive.left;) {
        sleet_str field = wire_get_str(&archive);
        sleet_table_put(&shard->archive, field, (uint32_t)sleet_hash(field, 0), wire_get_str(&archive));
    }
}

static void apply(stored_shard *shard, const change *change)
{
    if (change->kind == CHANGE_TAKE)
        shard->token = change->write.token;
    else if (change->kind == CHANGE_WRITE)
        apply_write(shard, &change->write);
    else
        shard->outbox = (sleet_str){0};
}

static sleet_buf copy_of(const sleet_buf *buf)
{
    sleet_buf copy = {0};
    if (buf->len)
        sleet_buf_append(&copy, buf->data, buf->len);
    return copy;
}

static change change_of_write(const sleet_write *write)
{
    change copy = {.kind = CHANGE_WRITE, .write = *write};
    copy.write.cursor = copy_of(&write->cursor);
    copy.write.outbox = copy_of(&write->outbox);
    copy.write.delta.changes = copy_of(&write->delta.changes);
    copy.write.delta.archive = copy_of(&write->delta.archive);
    return copy;
}

static void change_free(change *change)
{
    sleet_buf_free(&change->write.cursor);
    sleet_buf_free(&change->write.outbox);
    sleet_buf_free(&change->write.delta.changes);
    sleet_buf_free(&change->write.delta.archive);
}

/* Takes over the change's memory. */
static void record(world *world, change change)
{
    stored_shard *shard = &world->redis.shards[change.write.shard];
    trace(world, "    store: shard %d, change %d, head %" PRIu64, change.write.shard, change.kind,
          change.write.head);
    if (change.kind == CHANGE_TAKE)
        shard->newest_token = change.write.token;
    if (change.kind == CHANGE_WRITE && world->model.data_lost)
        world->model.stale_token_used |= change.write.token != shard->newest_token;
    change.sequence = ++world->redis.sequence;
    shard->changes = sleet_realloc(shard->changes, shard->change_count + 1, sizeof *shard->changes);
    shard->changes[shard->change_count++] = change;
    apply(shard, &change);
}

/* Forgets every change after `sequence`. */
void store_roll_back(world *world, int32_t number, uint64_t sequence)
{
    stored_shard *shard = &world->redis.shards[number];
    while (shard->change_count && shard->changes[shard->change_count - 1].sequence > sequence)
        change_free(&shard->changes[--shard->change_count]);
    free(shard->blobs);
    sleet_table_free(&shard->archive);
    *shard = (stored_shard){
        .changes = shard->changes, .change_count = shard->change_count, .newest_token = shard->newest_token};
    for (size_t i = 0; i < shard->change_count; i++)
        apply(shard, &shard->changes[i]);
    world->model.data_lost = true;
}

static void send_late(world *world, change change)
{
    change_free(&world->redis.straggler);
    world->redis.straggler = change;
    world->redis.straggler_due_ms = world->now_ms + between(world, 1, 1000);
}

void store_tick(world *world)
{
    redis *redis = &world->redis;
    if (!redis->straggler_due_ms || redis->straggler_due_ms > world->now_ms)
        return;
    const sleet_write *write = &redis->straggler.write;
    sleet_error err;
    if (redis->straggler.kind == CHANGE_TAKE ||
        fence_holds(world, write->shard, write->token, write->previous_head, &err))
        record(world, redis->straggler);
    else
        change_free(&redis->straggler);
    redis->straggler = (change){0};
    redis->straggler_due_ms = 0;
}

void store_free(world *world)
{
    for (int32_t number = 0; number < PARTITIONS_MAX; number++) {
        store_roll_back(world, number, 0);
        free(world->redis.shards[number].changes);
    }
    change_free(&world->redis.straggler);
    sleet_buf_free(&world->redis.layout);
    world->coverage->archive_reads += world->redis.archive_reads;
}

static bool prepare(sleet_store *store, sleet_str layout, sleet_str outdated, sleet_buf *stored_layout,
                    sleet_error *err)
{
    redis *redis = &replica_of(store)->world->redis;
    if (!reach(replica_of(store), AT_CHECK_STORE, err))
        return false;
    if (sleet_str_equal(sleet_buf_str(&redis->layout), outdated))
        redis->layout.len = 0;
    if (redis->layout.len == 0)
        sleet_buf_append(&redis->layout, layout.data, layout.len);
    sleet_buf_append(stored_layout, redis->layout.data, redis->layout.len);
    return true;
}

static bool take(sleet_store *store, int32_t number, uint64_t token, sleet_stored *stored, sleet_error *err)
{
    replica *self = replica_of(store);
    world *world = self->world;
    const stored_shard *shard = &world->redis.shards[number];
    change change = {.kind = CHANGE_TAKE, .write = {.shard = number, .token = token}};
    if (!reach(self, AT_TAKE, err)) {
        if (one_in(world, 3))
            send_late(world, change);
        return false;
    }
    if (!has_room(world, err))
        return false;
    stored->previous_token = shard->token;
    stored->head = shard->head;
    sleet_buf_append(&stored->cursor, shard->cursor.data, shard->cursor.len);
    if (world->plan.sabotage != WITHOUT_OUTBOX)
        sleet_buf_append(&stored->outbox, shard->outbox.data, shard->outbox.len);
    world->coverage->republished += shard->outbox.len > 0;
    record(world, change);
    return reach(self, AT_TAKEN, err);
}

static bool read_changes(sleet_store *store, int32_t number, uint64_t token, uint64_t head,
                         sleet_blob_fn *on_blob, void *context, sleet_error *err)
{
    replica *self = replica_of(store);
    const stored_shard *shard = &self->world->redis.shards[number];
    for (size_t i = 0;; i++) {
        if (i % 16 == 0 && !(reach(self, AT_READ, err) && fence_holds(self->world, number, token, head, err)))
            return false;
        if (i >= shard->blob_count)
            return true;
        if (!on_blob(context, shard->blobs[i], err))
            return false;
    }
}

static bool write_shards(sleet_store *store, const sleet_write *writes, size_t count, sleet_error *err)
{
    replica *self = replica_of(store);
    world *world = self->world;
    bool ok = true;
    /* As in a pipeline, a refused write does not stop those behind it. */
    for (const sleet_write *each = writes; each < writes + count; each++) {
        if (!reach(self, AT_WRITE, err)) {
            if (one_in(world, 2))
                send_late(world, change_of_write(each));
            return false;
        }
        if (!has_room(world, err) ||
            !fence_holds(world, each->shard, each->token, each->previous_head, err)) {
            world->coverage->refused_writes++;
            ok = false;
            continue;
        }
        record(world, change_of_write(each));
        world->coverage->checkpoints++;
        world->coverage->compactions += each->delta.spent_blobs > 0;
        for (wire_reader archive = wire_read(sleet_buf_str(&each->delta.archive)); archive.left;)
            world->coverage->archive_drops += wire_get_str(&archive).len == 0;
    }
    return ok && reach(self, AT_WRITTEN, err);
}

static bool trim(sleet_store *store, const sleet_write *writes, size_t count, sleet_error *err)
{
    replica *self = replica_of(store);
    sleet_error ignored;
    for (const sleet_write *each = writes; each < writes + count; each++) {
        if (each->outbox.len == 0)
            continue;
        if (!reach(self, AT_TRIM, err))
            return false;
        if (fence_holds(self->world, each->shard, each->token, each->head, &ignored))
            record(self->world, (change){.kind = CHANGE_TRIM, .write.shard = each->shard});
        if (!reach(self, AT_TRIMMED, err))
            return false;
    }
    return true;
}

/* Real worker threads call this, in no set order, so it draws no random number. */
static bool read_archive(void *store, int32_t number, sleet_str field, sleet_buf *value, sleet_error *err)
{
    world *world = replica_of(store)->world;
    bool unlucky = world->plan.faults && world->now_ms < world->plan.busy_ms &&
                   sleet_hash(field, (uint64_t)world->now_ms) % 64 == 0;
    if (unlucky || world->redis.down_until_ms > world->now_ms)
        return sleet_fail(err, SLEET_ERR_RETRY, "Redis did not answer for the archive");
    sleet_entry *found =
        sleet_table_find(&world->redis.shards[number].archive, field, (uint32_t)sleet_hash(field, 0));
    if (found) {
        sleet_buf_append(value, sleet_entry_value(found), found->size);
        world->redis.archive_reads++;
    }
    return true;
}

const sleet_store fake_store = {
    .prepare = prepare,
    .take = take,
    .read_changes = read_changes,
    .write = write_shards,
    .trim = trim,
    .read_archive = read_archive,
};
