/* sleet_runtime_run on real threads and real time, with the simulated servers behind one lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../unit/unit.h"
#include "base/clock.h"
#include "base/log.h"
#include "sim.h"

#define REPLICAS 2
#define PATIENCE_MS 120000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool woken[REPLICAS];
static _Atomic int finished;
static int failures_left;
static sleet_host unlocked_host;

/* Every call gives up the lock on its way, as a call over a network would. */
bool pass(replica *self, point point)
{
    pthread_mutex_unlock(&lock);
    sched_yield();
    pthread_mutex_lock(&lock);
    bool fails = failures_left && (point == AT_WRITTEN || point == AT_COMMITTED) && one_in(self->world, 3);
    failures_left -= fails;
    return !fails;
}

void wake(replica *self)
{
    woken[self->number] = true;
}

static void wait_for_wake(sleet_broker *broker, int64_t most_ms)
{
    int64_t until_ms = sleet_steady_ms() + most_ms;
    while (!atomic_exchange(&woken[((replica *)broker)->number], false) && sleet_steady_ms() < until_ms)
        usleep(500);
}

#define LOCKED(type, name, call, ...)                                                                        \
    static type name(__VA_ARGS__)                                                                            \
    {                                                                                                        \
        pthread_mutex_lock(&lock);                                                                           \
        type result = call;                                                                                  \
        pthread_mutex_unlock(&lock);                                                                         \
        return result;                                                                                       \
    }
#define LOCKED_VOID(name)                                                                                    \
    static void name(sleet_broker *b)                                                                        \
    {                                                                                                        \
        pthread_mutex_lock(&lock);                                                                           \
        fake_broker.name(b);                                                                                 \
        pthread_mutex_unlock(&lock);                                                                         \
    }

LOCKED(bool, join, fake_broker.join(b, err), sleet_broker *b, sleet_error *err)
LOCKED(sleet_group_event, poll_group, fake_broker.poll_group(b), sleet_broker *b)
LOCKED_VOID(release)
LOCKED(bool, start_reading, fake_broker.start_reading(b, at, n, err), sleet_broker *b, const sleet_offset *at,
       size_t n, sleet_error *err)
LOCKED_VOID(stop_reading)
LOCKED(size_t, fetch, fake_broker.fetch(b, into, most), sleet_broker *b, sleet_fetched *into, size_t most)
LOCKED(bool, prepare_broker, fake_broker.prepare(b, facts, err), sleet_broker *b, sleet_broker_facts *facts,
       sleet_error *err)
LOCKED(bool, publish, fake_broker.publish(b, boxes, m, at, n, err), sleet_broker *b, const sleet_str *boxes,
       size_t m, const sleet_offset *at, size_t n, sleet_error *err)
LOCKED(sleet_offset *, list_shards, fake_broker.list_shards(b, n, err), sleet_broker *b, int32_t *n,
       sleet_error *err)
LOCKED(bool, query, fake_broker.query(b, what, at, n, err), sleet_broker *b, sleet_offset_query what,
       sleet_offset *at, size_t n, sleet_error *err)
LOCKED(bool, prepare_store, fake_store.prepare(s, own, old, stored, err), sleet_store *s, sleet_str own,
       sleet_str old, sleet_buf *stored, sleet_error *err)
LOCKED(bool, take, fake_store.take(s, shard, token, stored, err), sleet_store *s, int32_t shard,
       uint64_t token, sleet_stored *stored, sleet_error *err)
LOCKED(bool, read_changes, fake_store.read_changes(s, shard, token, head, on_blob, context, err),
       sleet_store *s, int32_t shard, uint64_t token, uint64_t head, sleet_blob_fn *on_blob, void *context,
       sleet_error *err)
LOCKED(bool, write_shards, fake_store.write(s, writes, n, err), sleet_store *s, const sleet_write *writes,
       size_t n, sleet_error *err)
LOCKED(bool, trim, fake_store.trim(s, writes, n, err), sleet_store *s, const sleet_write *writes, size_t n,
       sleet_error *err)
LOCKED(bool, read_archive, fake_store.read_archive(s, shard, field, value, err), void *s, int32_t shard,
       sleet_str field, sleet_buf *value, sleet_error *err)
LOCKED(int64_t, wall_ms, unlocked_host.wall_ms(context), void *context)

static void start_replica(world *world)
{
    replica *self = replica_new(world, world->replica_count);
    self->broker =
        (sleet_broker){join,          poll_group,       release,        start_reading, stop_reading, fetch,
                       wait_for_wake, fake_broker.wake, prepare_broker, publish,       list_shards,  query};
    self->store.calls = (sleet_store){prepare_store, take, read_changes, write_shards, trim, read_archive};
    replica_open(self);
}

static void *run_replica(void *argument)
{
    replica *self = argument;
    self->failed = !sleet_runtime_run(self->runtime, &self->error);
    pthread_mutex_lock(&lock);
    transaction_end(self);
    group_leave(self);
    self->dead = true;
    pthread_mutex_unlock(&lock);
    finished++;
    return NULL;
}

/* Returns whether the model has all that it expects. */
static bool tick_servers(world *world, int64_t started_ms)
{
    sleet_error missing;
    pthread_mutex_lock(&lock);
    world->now_ms = sleet_steady_ms() - started_ms;
    /* No session may time out on a slow machine. */
    for (int i = 0; i < REPLICAS; i++)
        world->replicas[i]->member.heard_ms = world->now_ms;
    log_tick(world);
    group_tick(world);
    bool complete = world->violation[0] || model_is_complete(world, &missing);
    pthread_mutex_unlock(&lock);
    return complete;
}

static void read_status(world *world)
{
    for (int i = 0; i < REPLICAS; i++) {
        sleet_buf page = {0};
        sleet_runtime_ready(world->replicas[i]->runtime, &page);
        sleet_runtime_metrics(world->replicas[i]->runtime, &page);
        sleet_buf_free(&page);
    }
}

static void run_replicas(bool until_end)
{
    static coverage reached;
    plan plan = {.seed = 7,
                 .exactly_once = true,
                 .until_end = until_end,
                 .partitions = 3,
                 .devices = DEVICES_MAX,
                 .records = 1500,
                 .placement = UNKEYED,
                 .workers = 3,
                 .max_pending = 500,
                 .max_output_bytes = 1000000,
                 .checkpoint_interval_ms = 20,
                 .clock_rate = 100000};
    world *world = world_new(&plan, &reached);
    while (world->model.reading_count < plan.records)
        sensors_send(world);
    unlocked_host = world->host;
    world->host = (sleet_host){wall_ms, sleet_system_host.steady_ms, sleet_system_host.random, world};
    finished = 0;
    failures_left = 4;

    pthread_t threads[REPLICAS];
    for (int i = 0; i < REPLICAS; i++)
        start_replica(world);
    for (int i = 0; i < REPLICAS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_replica, world->replicas[i]), 0);
    for (int64_t started_ms = sleet_steady_ms(); finished < REPLICAS; usleep(10000)) {
        bool complete = tick_servers(world, started_ms);
        read_status(world);
        for (int i = 0; i < REPLICAS; i++)
            if ((complete && !until_end) || sleet_steady_ms() > started_ms + PATIENCE_MS)
                world->replicas[i]->stop = woken[i] = true;
    }

    for (int i = 0; i < REPLICAS; i++) {
        pthread_join(threads[i], NULL);
        assert_string_equal(world->replicas[i]->error.message, "");
        sleet_runtime_free(world->replicas[i]->runtime);
    }
    assert_string_equal(world->violation, "");
    sleet_error missing;
    if (!model_is_complete(world, &missing))
        fail_msg("%s", missing.message);
    world_free(world);
}

static void replicas_run_to_the_end_of_the_input(void **state)
{
    (void)state;
    run_replicas(true);
}

static void replicas_close_hours_by_the_clock_and_stop(void **state)
{
    (void)state;
    run_replicas(false);
}

int main(void)
{
    sleet_log_set_level(SLEET_LOG_OFF);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replicas_run_to_the_end_of_the_input),
        cmocka_unit_test(replicas_close_hours_by_the_clock_and_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
