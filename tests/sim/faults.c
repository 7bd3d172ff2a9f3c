/* Faults wait as traps at a point, and strike the next replica to pass it. */
#include "sim.h"

trap *faults_set_trap(world *world, point point, fault fault, int64_t from_ms)
{
    world->traps[world->trap_count] = (trap){point, fault, from_ms, false};
    return &world->traps[world->trap_count++];
}

void faults_plan(world *world)
{
    const plan *plan = &world->plan;
    for (int i = 0; i < plan->faults; i++) {
        point point = (enum point)below(world, POINT_COUNT);
        fault fault = (enum fault)below(world, plan->loses_data ? FAULT_COUNT : FAULT_ROLL_BACK);
        if (plan->loses_data && one_in(world, 5))
            fault = FAULT_ROLL_BACK;
        faults_set_trap(world, point, fault, between(world, 0, plan->busy_ms));
    }
    world->calm_from_ms = plan->busy_ms + SESSION_MS;
}

/* Of one shard, as in a cluster, or of all. */
static void lose_data(world *world, uint64_t sequence)
{
    bool all = !one_in(world, 3);
    for (int32_t number = 0; number < PARTITIONS_MAX; number++)
        if (all || one_in(world, 2))
            store_roll_back(world, number, sequence);
    if (all && sequence == 0)
        world->redis.layout.len = 0;
}

static void strike(replica *self, fault fault)
{
    world *world = self->world;
    int64_t until_ms = world->now_ms + between(world, 100, 2 * SESSION_MS);
    uint64_t newest = world->redis.sequence;
    switch (fault) {
    case FAULT_STALL:
        world->running->due_ms = until_ms;
        break;
    case FAULT_CRASH:
        self->dead = true;
        break;
    case FAULT_FREEZE:
        self->frozen_until_ms = until_ms + SESSION_MS;
        break;
    case FAULT_REPLACE:
        self->frozen_until_ms = world->now_ms + between(world, 20, 3000);
        world->replicas_wanted += !world->plan.static_members;
        replica_start(world, world->plan.static_members ? self->identity : -1 - world->replica_count);
        break;
    case FAULT_STOP:
        self->stop = true;
        wake(self);
        break;
    case FAULT_REBALANCE:
        world->kafka.rebalancing = true;
        break;
    case FAULT_ADD_REPLICA:
        world->replicas_wanted++;
        break;
    case FAULT_CUT_OFF:
        self->cut_off_until_ms = until_ms;
        break;
    case FAULT_SLOW_PARTITION: {
        partition *feed = world->kafka.partitions[below(world, SLEET_FEEDS)];
        feed[below(world, (uint64_t)world->plan.partitions)].slow_until_ms = until_ms;
        break;
    }
    case FAULT_STORE_DOWN:
        world->redis.down_until_ms = until_ms;
        break;
    case FAULT_STORE_FULL:
        world->redis.full_until_ms = until_ms;
        break;
    case FAULT_ROLL_BACK:
        lose_data(world, newest - below(world, 1 + (newest > 12 && one_in(world, 2) ? 12 : newest)));
        break;
    case FAULT_FLUSH:
        lose_data(world, 0);
        break;
    default:
        break;
    }
}

/* Returns whether the call that is passing the point may go on. */
bool faults_strike(replica *self, point point)
{
    world *world = self->world;
    for (trap *each = world->traps; each < world->traps + world->trap_count; each++) {
        if (each->point != point || each->sprung || each->from_ms > world->now_ms ||
            world->now_ms >= world->calm_from_ms)
            continue;
        each->sprung = true;
        world->coverage->struck[point][each->fault]++;
        trace(world, "replica %d: FAULT %s at %s", self->number, fault_names[each->fault],
              point_names[point]);
        strike(self, each->fault);
        return each->fault != FAULT_FAIL;
    }
    bool unlucky = world->plan.flaky && world->now_ms < world->plan.busy_ms && one_in(world, 40);
    if (unlucky)
        trace(world, "replica %d: failure at %s", self->number, point_names[point]);
    return !unlucky;
}
