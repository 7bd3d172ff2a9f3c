/* What people end up believing, through random alerts, silences and crashes of the planner. */
#include <inttypes.h>

#include "planner_rig.h"

/* What people really know, which a crash does not change. */
struct world {
    sleet_letter *under_way[PEOPLE_MAX];
    struct {
        size_t device;
        bool open;
        sleet_severity worst;
    } carried[PEOPLE_MAX][DEVICES];
    bool believed[PEOPLE_MAX][DEVICES];
    sleet_severity heard[PEOPLE_MAX][DEVICES];
    sleet_severity reached[DEVICES]; /* Outside silences. */
};

static void dispatch(struct world *world)
{
    for (sleet_letter *letter; (letter = sleet_planner_take(rig.planner));) {
        size_t person = (size_t)(letter->recipient - rig.recipients);
        assert_null(world->under_way[person]);
        world->under_way[person] = letter;
        for (size_t i = 0; i < letter->item_count; i++) {
            const sleet_item *item = &letter->items[i];
            world->carried[person][i].device = (size_t)(item->alert->device.data[1] - '0');
            world->carried[person][i].open = !sleet_alert_is_resolved(item->alert);
            world->carried[person][i].worst = (sleet_severity)sleet_later(
                sleet_alert_severity(item->alert), item->worst ? sleet_alert_severity(item->worst) : 0);
        }
    }
    save();
}

static void arrive(struct world *world, size_t person, bool is_noticed)
{
    sleet_letter *letter = world->under_way[person];
    for (size_t i = 0; letter && i < letter->item_count; i++) {
        size_t device = world->carried[person][i].device;
        world->believed[person][device] = world->carried[person][i].open;
        if (world->carried[person][i].worst > world->heard[person][device])
            world->heard[person][device] = world->carried[person][i].worst;
    }
    if (letter && is_noticed)
        sleet_planner_settle(rig.planner, letter, true);
    world->under_way[person] = NULL;
}

static void take_a_random_step(struct world *world, uint64_t *seed)
{
    static const int64_t pauses_ms[] = {0, SECOND, 20 * SECOND, 4 * MINUTE, 2 * HOUR};
    size_t device = random_below(seed, DEVICES);
    sleet_severity severity = SLEET_SEVERITY_MEDIUM + random_below(seed, 8) / 3;
    uint32_t dice = random_below(seed, 100);
    if (dice < 30) {
        fire(device, sleet_severity_names[severity - 1]);
        if (device > 0 && severity > world->reached[device])
            world->reached[device] = severity;
    } else if (dice < 55 && *rig.incidents[device]) {
        resolve(device);
    } else if (dice >= 55 && dice < 90) {
        arrive(world, device % PEOPLE_MAX, true);
    } else if (dice >= 90 && dice < 93) {
        silence("d0", HOUR);
    } else if (dice >= 93 && dice < 96) {
        ack(device, severity);
    } else if (dice >= 96) {
        for (size_t person = 0; person < PEOPLE_MAX; person++) {
            if (random_below(seed, 2))
                arrive(world, person, false);
            world->under_way[person] = NULL;
        }
        restart();
    }
    dispatch(world);
    rig.situation.now_ms += pauses_ms[random_below(seed, 1 + random_below(seed, SLEET_COUNT(pauses_ms)))];
}

static void whatever_happens_the_last_message_is_true_and_no_severity_is_lost(void **state)
{
    for (uint64_t run = 1; run <= 400; run++) {
        struct world world = {0};
        uint64_t seed = run;
        /* No reminder may cover up a wrong last message. */
        start("remind_every: 0\nrate_limit: 3\n"
              "recipients: [{name: a, channels: {}}, {name: b, channels: {}, quiet_hours: '13:00-15:00'},\n"
              "             {name: c, channels: {}, escalate_after: 10m}]");
        for (uint32_t steps = random_below(&seed, 150); steps > 0; steps--)
            take_a_random_step(&world, &seed);
        for (int hour = 0; hour < 12; hour++, rig.situation.now_ms += HOUR) {
            for (size_t person = 0; person < PEOPLE_MAX; person++)
                arrive(&world, person, true);
            dispatch(&world);
        }
        for (size_t i = 0; i < (size_t)PEOPLE_MAX * DEVICES; i++) {
            size_t person = i / DEVICES;
            size_t device = i % DEVICES;
            bool is_open = *rig.incidents[device];
            bool believed = world.believed[person][device];
            bool is_backup = person == 2;
            if (believed != is_open && !(is_backup && is_open))
                fail_msg("seed %" PRIu64 ": %zu has the wrong idea of d%zu", run, person, device);
            if (!is_backup && world.heard[person][device] < world.reached[device])
                fail_msg("seed %" PRIu64 ": %zu never heard how bad d%zu was", run, person, device);
        }
        assert_true(sleet_planner_oldest(rig.planner, 0) == INT64_MAX);
        finish(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(whatever_happens_the_last_message_is_true_and_no_severity_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
