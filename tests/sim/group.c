/* The consumer group's coordinator, with eager rebalances. As in Kafka, a commit is checked against the
 * generation, and never against who owns the partition. */
#include "sim.h"

static void tell(replica *self, sleet_group_change change)
{
    member *member = &self->member;
    /* An assignment that was not yet seen is still reported first. */
    if (change == SLEET_GROUP_ASSIGNED)
        member->news[0] = change;
    else if (member->holding && !member->leaving)
        member->news[1] = change;
    member->holding |= change == SLEET_GROUP_ASSIGNED;
    wake(self);
}

/* A static member that returns gets its old partitions with no rebalance, and fences whoever had its name. */
static bool take_over(replica *self)
{
    world *world = self->world;
    for (int i = 0; i < world->replica_count; i++) {
        member *old = &world->replicas[i]->member;
        if (world->replicas[i] == self || world->replicas[i]->identity != self->identity || !old->seated)
            continue;
        old->seated = false;
        old->fenced = true;
        if (world->kafka.rebalancing)
            return false;
        self->member.generation = old->generation;
        self->member.partition_count = old->partition_count;
        memcpy(self->member.partitions, old->partitions, sizeof old->partitions);
        world->coverage->take_overs++;
        trace(world, "replica %d takes over from %d", self->number, i);
        tell(self, SLEET_GROUP_ASSIGNED);
        return true;
    }
    return false;
}

void group_join(replica *self)
{
    bool first = !self->member.subscribed;
    self->member.subscribed = true;
    if (!first || !take_over(self))
        self->world->kafka.rebalancing = true;
    if (first) {
        self->member.seated = true;
        self->member.heard_ms = self->world->now_ms;
    }
}

void group_leave(replica *self)
{
    self->world->kafka.rebalancing |= self->member.seated;
    self->member.seated = false;
}

sleet_group_event group_poll(sleet_broker *broker)
{
    replica *self = (replica *)broker;
    member *member = &self->member;
    sleet_group_change *news = &member->news[member->news[0] == SLEET_GROUP_UNCHANGED];
    sleet_group_event event = {*news, member->partitions, member->partition_count};
    *news = SLEET_GROUP_UNCHANGED;
    member->leaving |= event.change == SLEET_GROUP_REVOKED || event.change == SLEET_GROUP_LOST;
    if (event.change != SLEET_GROUP_UNCHANGED)
        trace(self->world, "replica %d: group change %d, %zu partitions from %d", self->number, event.change,
              event.count, member->partitions[0]);
    if (member->news[1] != SLEET_GROUP_UNCHANGED)
        wake(self);
    return event;
}

void group_release(sleet_broker *broker)
{
    replica *self = (replica *)broker;
    if (!self->member.leaving || self->committer.fiber)
        violation(self->world, "partitions were released unasked, or under a busy committer");
    self->member.holding = self->member.leaving = false;
}

bool group_accepts_commit(const replica *self)
{
    const member *member = &self->member;
    return member->seated && member->holding && member->generation == self->world->kafka.generation;
}

static void heartbeat(replica *self)
{
    world *world = self->world;
    member *member = &self->member;
    if (!member->seated && member->holding) {
        tell(self, SLEET_GROUP_LOST);
        return;
    }
    if (member->fenced)
        return;
    world->kafka.rebalancing |= !member->seated;
    member->seated = true;
    member->heard_ms = world->now_ms;
    if (world->kafka.rebalancing && member->holding)
        tell(self, SLEET_GROUP_REVOKED);
    member->rejoined = world->kafka.rebalancing && !member->holding;
}

static void assign(world *world, replica **members, size_t count)
{
    kafka *kafka = &world->kafka;
    kafka->generation++;
    kafka->rebalancing = false;
    size_t turn = one_in(world, 2) ? 0 : below(world, count);
    for (size_t i = 0; i < count; i++) {
        member *member = &members[i]->member;
        member->generation = kafka->generation;
        member->rejoined = false;
        member->partition_count = 0;
        for (int32_t number = 0; number < kafka->partition_count[SLEET_FEED_INPUT]; number++)
            if (((size_t)number + turn) % count == i)
                member->partitions[member->partition_count++] = number;
        tell(members[i], SLEET_GROUP_ASSIGNED);
    }
}

void group_tick(world *world)
{
    replica *members[REPLICAS_MAX];
    size_t count = 0;
    size_t rejoined = 0;
    for (int i = 0; i < world->replica_count; i++) {
        replica *each = world->replicas[i];
        if (each->member.seated && world->now_ms > each->member.heard_ms + SESSION_MS) {
            trace(world, "replica %d: session expired", i);
            world->coverage->expired_sessions++;
            group_leave(each);
        }
        bool in_touch =
            !each->dead && each->frozen_until_ms <= world->now_ms && each->cut_off_until_ms <= world->now_ms;
        if (each->member.subscribed && in_touch && !one_in(world, 4))
            heartbeat(each);
        if (each->member.seated) {
            members[count++] = each;
            rejoined += each->member.rejoined;
        }
    }
    if (world->kafka.rebalancing && count && rejoined == count)
        assign(world, members, count);
}
