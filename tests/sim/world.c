/* What a seed decides, and the world's life. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "components/registry.h"
#include "sim.h"

/* Four minutes past an hour, so that the hour before is about to close. */
#define FIRST_WALL_MS (500000 * HOUR_MS + 4 * MINUTE_MS)

#define AS_NAME(name) #name,
const char *const point_names[] = {POINTS(AS_NAME)};
const char *const fault_names[] = {FAULTS(AS_NAME)};

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

uint64_t below(world *world, uint64_t bound)
{
    return next_random(&world->random) % bound;
}

int64_t between(world *world, int64_t least, int64_t most)
{
    return least + (int64_t)below(world, (uint64_t)(most - least + 1));
}

bool one_in(world *world, uint64_t chances)
{
    return below(world, chances) == 0;
}

#define PICK(...)                                                                                            \
    ((const int[]){__VA_ARGS__})[next_random(&state) % (sizeof((const int[]){__VA_ARGS__}) / sizeof(int))]

plan plan_of_seed(uint64_t seed)
{
    uint64_t state = ~seed;
    plan plan = {.seed = seed};
    plan.exactly_once = PICK(true, true, false);
    plan.until_end = PICK(true, false, false, false);
    plan.static_members = PICK(true, false);
    plan.loses_data = PICK(true, false, false);
    plan.partitions = PICK(1, 2, 2, 3, 4);
    plan.added_partitions = plan.until_end ? 0 : PICK(0, 0, 0, 1, 2);
    plan.replicas = PICK(1, 2, 2, 3, 4);
    plan.devices = PICK(1, 3, 6, DEVICES_MAX);
    plan.records = PICK(20, 60, 150, 400);
    plan.faults = PICK(0, 2, 4, 8, 12, TRAPS_MAX);
    plan.flaky = PICK(true, false, false);
    plan.placement = PICK(KEYED_AS_JAVA, KEYED_OTHERWISE, UNKEYED);
    plan.workers = (size_t)PICK(1, 1, 2, 3);
    plan.max_pending = (size_t)PICK(1, 4, 32, 2000000);
    plan.max_output_bytes = (size_t)PICK(3000, 1000000);
    plan.checkpoint_interval_ms = PICK(100, 1000, 1000, 5000);
    plan.busy_ms = plan.until_end ? PICK(300, 1000, 3000) : PICK(3000, 15000, 30000);
    plan.clock_rate = PICK(4, 20, 60);
    return plan;
}

int64_t world_wall_ms(const world *world)
{
    return FIRST_WALL_MS + world->wall_step_ms + world->now_ms * world->plan.clock_rate;
}

static int64_t host_wall_ms(void *context)
{
    return world_wall_ms(context);
}

static int64_t host_steady_ms(void *context)
{
    return ((const world *)context)->now_ms;
}

static uint64_t host_random(void *context)
{
    return below(context, UINT64_MAX);
}

/* Starting a topology changes its components, so replicas that run together each need their own. */
static sleet_topology planned_topology(const plan *plan, size_t replica_number)
{
    static sleet_topology *loaded[REPLICAS_MAX];
    sleet_error err;
    if (!loaded[replica_number])
        loaded[replica_number] = sleet_topology_load(SLEET_SOURCE_DIR "/topologies/temperature.yaml",
                                                     &sleet_builtin_registry, NULL, 0, &err);
    if (!loaded[replica_number]) {
        fprintf(stderr, "%s\n", err.message);
        exit(2);
    }
    sleet_topology topology = *loaded[replica_number];
    topology.exactly_once = plan->exactly_once;
    topology.graph.workers = plan->workers;
    topology.max_pending = plan->max_pending;
    topology.checkpoint_interval_ms = plan->checkpoint_interval_ms;
    return topology;
}

world *world_new(const plan *plan, coverage *coverage)
{
    world *world = sleet_alloc(1, sizeof *world);
    world->plan = *plan;
    world->coverage = coverage;
    world->random = plan->seed;
    world->host = (sleet_host){host_wall_ms, host_steady_ms, host_random, world};
    world->replicas_wanted = plan->replicas;
    world->topology = planned_topology(plan, 0);

    for (int feed = 0; feed < SLEET_FEEDS; feed++) {
        world->kafka.partition_count[feed] = plan->partitions;
        for (int32_t i = 0; i < PARTITIONS_MAX; i++)
            world->kafka.partitions[feed][i].committed =
                (sleet_offset){.feed = (sleet_feed)feed, .partition = i, .offset = SLEET_NO_OFFSET};
    }
    model_start(world);
    sensors_start(world);
    return world;
}

replica *replica_new(world *world, int identity)
{
    if (world->replica_count == REPLICAS_MAX)
        abort();
    replica *self = sleet_alloc(1, sizeof *self);
    self->broker = fake_broker;
    self->store = (store_client){fake_store, self};
    self->world = world;
    self->identity = identity;
    self->number = world->replica_count;
    world->replicas[world->replica_count++] = self;
    return self;
}

void replica_open(replica *self)
{
    world *world = self->world;
    self->topology = planned_topology(&world->plan, (size_t)self->number);
    self->runtime = sleet_runtime_new(&(sleet_runtime_options){.topology = &self->topology,
                                                               .broker = &self->broker,
                                                               .store = &self->store.calls,
                                                               .host = &world->host,
                                                               .until_end = world->plan.until_end,
                                                               .stop = &self->stop});
}

void world_free(world *world)
{
    for (int i = 0; i < world->replica_count; i++) {
        sleet_buf_free(&world->replicas[i]->transaction.outputs);
        free(world->replicas[i]->fetched);
        free(world->replicas[i]);
    }
    for (int feed = 0; feed < SLEET_FEEDS; feed++) {
        for (int i = 0; i < PARTITIONS_MAX; i++) {
            partition *each = &world->kafka.partitions[feed][i];
            for (int64_t offset = 0; offset < each->end; offset++)
                sleet_buf_free(&each->entries[offset].value);
            free(each->entries);
        }
    }
    sleet_buf_free(&world->kafka.stragglers);
    store_free(world);
    model_free(world);
    free(world);
}

void trace(const world *world, const char *format, ...)
{
    if (!world->plan.trace)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%7" PRId64 " ms  ", world->now_ms);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

/* The first one ends the run. */
void violation(world *world, const char *format, ...)
{
    if (world->violation[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->violation, sizeof world->violation, format, arguments);
    va_end(arguments);
    trace(world, "VIOLATION: %s", world->violation);
}
