/* Runs whichever actor is due first. Main's steps are whole; the committer and the prober give way in every
 * call. It also plays the orchestrator that restarts replicas. */
#include <inttypes.h>

#include "runtime/internal.h"
#include "sim.h"

#define SERVERS_TICK_MS 300
#define TURNS_MAX 1000000
#define PATIENCE_MS 600000

/* Longer than any fault's effects, and than the gap between checkpoints of an idle shard. */
#define QUIET_MS 12000

static void make_due(actor *self, int64_t at_ms)
{
    if (at_ms < self->due_ms)
        self->due_ms = at_ms;
}

void wake(replica *self)
{
    make_due(&self->main, self->world->now_ms + between(self->world, 0, 3));
}

bool pass(replica *self, point point)
{
    world *world = self->world;
    if (self->dead)
        return false;
    world->digest = (world->digest + point + (uint64_t)self->number * 64) * 31 + (uint64_t)world->now_ms;
    actor *running = world->running;
    if (running->fiber)
        running->due_ms = world->now_ms + between(world, 0, one_in(world, 50) ? 300 : 3);
    bool ok = faults_strike(self, point);
    fiber_yield();
    return ok && !self->dead;
}

static void commit_step(void *argument)
{
    actor *self = argument;
    sleet_runtime_commit_step(self->replica->runtime);
    self->due_ms = SLEET_NEVER;
}

static void probe_step(void *argument)
{
    actor *self = argument;
    int64_t wait_ms = sleet_runtime_probe_step(self->replica->runtime);
    self->due_ms = self->replica->world->now_ms + wait_ms;
}

replica *replica_start(world *world, int identity)
{
    replica *self = replica_new(world, identity);
    trace(world, "replica %d starts as %d", self->number, identity);
    replica_open(self);
    self->main = self->prober = (actor){.replica = self, .due_ms = world->now_ms};
    self->committer = (actor){.replica = self, .due_ms = SLEET_NEVER};
    return self;
}

/* Every call of a dead replica fails with no effect, so its steps can run out and free their memory. */
void replica_kill(replica *self)
{
    self->dead = true;
    self->reader_count = 0;
    actor *blocked[] = {&self->committer, &self->prober};
    for (size_t i = 0; i < SLEET_COUNT(blocked); i++)
        while (blocked[i]->fiber)
            if (!fiber_resume(blocked[i]->fiber))
                blocked[i]->fiber = NULL;
    sleet_runtime_free(self->runtime);
    self->runtime = NULL;
}

void kill_everything(world *world)
{
    for (int i = 0; i < world->replica_count; i++)
        replica_kill(world->replicas[i]);
}

static void on_exit_of(replica *self)
{
    world *world = self->world;
    self->failed = !sleet_runtime_result(self->runtime, &self->error);
    trace(world, "replica %d exits: %s", self->number, self->failed ? self->error.message : "done");
    if (self->committer.fiber)
        violation(world, "replica %d finished under a busy committer", self->number);
    if (self->failed && !self->producer_fenced && !world->expects_failure)
        violation(world, "replica %d failed: %s", self->number, self->error.message);

    if (world->plan.until_end && !self->failed && !self->stop) {
        /* Closing a producer waits for its last commit. A later loss of data is for the next run to mend. */
        transaction_end(self);
        sleet_error missing;
        if (!world->model.data_lost && !model_is_complete(world, &missing))
            violation(world, "until_end returned early: %s", missing.message);
        world->replicas_wanted -= world->replicas_wanted > 0;
    }
    if (!world->plan.static_members)
        group_leave(self);
    self->dead = true;
}

static void main_step(replica *self)
{
    world *world = self->world;
    self->main.due_ms = SLEET_NEVER;
    pass(self, AT_STEP);
    if (self->dead || self->frozen_until_ms > world->now_ms || self->main.due_ms != SLEET_NEVER) {
        make_due(&self->main, self->main.due_ms == SLEET_NEVER ? world->now_ms : SLEET_NEVER);
        return;
    }
    int64_t wait_ms = sleet_runtime_step(self->runtime);
    if (wait_ms == SLEET_FINISHED) {
        on_exit_of(self);
        return;
    }
    make_due(&self->main, world->now_ms + wait_ms + between(world, 0, 1));

    /* What the condition variables would do. */
    board *board = &self->runtime->board;
    if (board->job_waiting)
        make_due(&self->committer, world->now_ms + between(world, 0, 2));
    if (board->prober_poked && !self->prober.fiber) {
        board->prober_poked = false;
        make_due(&self->prober, world->now_ms);
    }
}

static void take_turn(actor *self)
{
    replica *replica = self->replica;
    replica->world->running = self;
    if (self == &replica->main) {
        main_step(replica);
    } else {
        if (!self->fiber)
            self->fiber = fiber_new(self == &replica->committer ? commit_step : probe_step, self);
        if (!fiber_resume(self->fiber))
            self->fiber = NULL;
    }
    /* A fenced member's client reports a fatal error, and the process ends. */
    if (replica->dead || (replica->member.fenced && !replica->member.holding))
        replica_kill(replica);
}

static int count_alive(const world *world)
{
    int alive = 0;
    for (int i = 0; i < world->replica_count; i++)
        alive += !world->replicas[i]->dead;
    return alive;
}

static bool identity_in_use(const world *world, int identity)
{
    for (int i = 0; i < world->replica_count; i++)
        if (!world->replicas[i]->dead && world->replicas[i]->identity == identity)
            return true;
    return false;
}

static void restart_one(world *world)
{
    if (count_alive(world) >= world->replicas_wanted || world->now_ms < world->restart_due_ms)
        return;
    int identity = world->plan.static_members ? 0 : world->replica_count;
    while (identity_in_use(world, identity))
        identity++;
    replica_start(world, identity);
    world->restart_due_ms = world->now_ms + between(world, 0, one_in(world, 4) ? 2 * SESSION_MS : 300);
}

static void tick_servers(world *world)
{
    log_tick(world);
    group_tick(world);
    store_tick(world);
    restart_one(world);
    world->servers_due_ms = world->now_ms + between(world, 1, SERVERS_TICK_MS);
}

static void next_turn(world *world)
{
    int64_t due_ms =
        world->servers_due_ms < world->sensors_due_ms ? world->servers_due_ms : world->sensors_due_ms;
    actor *chosen = NULL;
    uint64_t ties = 1;
    for (int i = 0; i < world->replica_count; i++) {
        replica *each = world->replicas[i];
        actor *actors[] = {&each->main, &each->committer, &each->prober};
        for (size_t a = 0; each->runtime && a < SLEET_COUNT(actors); a++) {
            int64_t at_ms =
                actors[a]->due_ms > each->frozen_until_ms ? actors[a]->due_ms : each->frozen_until_ms;
            if (at_ms < due_ms)
                ties = 0;
            if (at_ms <= due_ms && (++ties == 1 || one_in(world, ties))) {
                due_ms = at_ms;
                chosen = actors[a];
            }
        }
    }
    if (due_ms > world->now_ms)
        world->now_ms = due_ms;
    if (chosen)
        take_turn(chosen);
    else if (due_ms == world->servers_due_ms)
        tick_servers(world);
    else
        sensors_tick(world);
}

void run_for(world *world, int64_t ms)
{
    int64_t until_ms = world->now_ms + ms;
    for (int turns = 0; world->now_ms < until_ms && !world->violation[0]; turns++) {
        if (turns == TURNS_MAX)
            violation(world, "a replica spins");
        next_turn(world);
    }
}

static bool is_finished(world *world, sleet_error *missing)
{
    if (world->plan.until_end && (world->replicas_wanted || count_alive(world)))
        return sleet_fail(missing, SLEET_ERR_RETRY, "until_end has not returned");
    return model_is_complete(world, missing);
}

/* Until the outputs are complete, and have stayed so for a while with no fault. */
void run_to_end(world *world)
{
    sleet_error missing = {0};
    run_for(world, world->plan.until_end ? 0 : world->calm_from_ms - world->now_ms);
    /* Far enough for every hour to close. */
    world->wall_step_ms += world->plan.until_end ? 0 : 2 * HOUR_MS;
    int64_t complete_ms = 0;
    int64_t deadline_ms = world->now_ms + PATIENCE_MS;
    while (!world->violation[0] && complete_ms < (world->plan.until_end ? 1 : QUIET_MS)) {
        run_for(world, 2000);
        complete_ms = is_finished(world, &missing) ? complete_ms + 2000 : 0;
        if (!complete_ms && world->now_ms > deadline_ms)
            violation(world, "the run does not end: %s", missing.message);
    }
}
