/* One script for each way in which the protocol could break. The model judges these runs too. */
#include <stdlib.h>

#include "../unit/unit.h"
#include "base/log.h"
#include "runtime/cursor.h"
#include "sim.h"

#define SETTLE_MS 3000

static coverage reached;

/* Unkeyed input on two partitions, so that half of it is forwarded. */
static plan calm_plan(int replicas)
{
    return (plan){.seed = 1,
                  .exactly_once = true,
                  .partitions = 2,
                  .replicas = replicas,
                  .devices = 4,
                  .records = 120,
                  .placement = UNKEYED,
                  .workers = 1,
                  .max_pending = 1000,
                  .max_output_bytes = 3000,
                  .checkpoint_interval_ms = 200,
                  .busy_ms = 2000,
                  .clock_rate = 1};
}

static world *begin(plan plan)
{
    reached = (coverage){0};
    world *world = world_new(&plan, &reached);
    world->calm_from_ms = plan.busy_ms + SESSION_MS;
    return world;
}

static world *begin_and_catch_up(plan plan)
{
    world *world = begin(plan);
    run_for(world, world->calm_from_ms + SESSION_MS);
    return world;
}

static void end(world *world)
{
    assert_string_equal(world->violation, "");
    kill_everything(world);
    world_free(world);
}

static void complete_and_end(world *world)
{
    run_to_end(world);
    end(world);
}

/* Strikes whoever passes the point next, however late in the run. */
static trap *set_trap(world *world, point point, fault fault)
{
    world->calm_from_ms = world->now_ms + 3 * SESSION_MS;
    return faults_set_trap(world, point, fault, world->now_ms);
}

static void send(world *world, int count)
{
    while (count--)
        sensors_send(world);
}

static long metric(replica *self, const char *name)
{
    sleet_buf page = {0};
    sleet_runtime_metrics(self->runtime, &page);
    char *line = sleet_format("\n%s ", name);
    long value = strtol(strstr(sleet_buf_text(&page), line) + strlen(line), NULL, 10);
    free(line);
    sleet_buf_free(&page);
    return value;
}

static partition *input(world *world, int32_t number)
{
    return &world->kafka.partitions[SLEET_FEED_INPUT][number];
}

static uint64_t published_number(world *world)
{
    sleet_note note;
    assert_true(sleet_note_read(&input(world, 0)->committed, &note));
    return note.number;
}

/* Ends the only replica, and leaves its successor to the caller. */
static void shut_down(world *world)
{
    world->replicas_wanted = 0;
    world->replicas[0]->stop = true;
    run_for(world, SETTLE_MS);
    assert_null(world->replicas[0]->runtime);
}

static void assert_successor_fails(world *world, sleet_error_kind kind, const char *cause)
{
    world->expects_failure = true;
    replica *next = replica_start(world, 1);
    run_for(world, SETTLE_MS);
    assert_true(next->failed);
    assert_int_equal(next->error.kind, kind);
    assert_contains(next->error.message, cause);
}

static void every_fault_at_every_point_is_survived(void **state)
{
    (void)state;
    for (int round = 0; round < POINT_COUNT * FAULT_COUNT; round++) {
        plan plan = calm_plan(2);
        plan.seed += (uint64_t)round;
        plan.records = 40;
        plan.static_members = round % 3 == 0;
        world *world = begin(plan);
        run_for(world, 1000);
        trap *fault = set_trap(world, round % POINT_COUNT, round / POINT_COUNT);
        /* Some points lie on the way into service. */
        replica_start(world, 2);
        send(world, 30);
        run_for(world, SETTLE_MS);
        if (!fault->sprung)
            replica_kill(world->replicas[0]);
        run_to_end(world);
        if (!fault->sprung || world->violation[0])
            fail_msg("%s at %s: %s", fault_names[fault->fault], point_names[fault->point],
                     fault->sprung ? world->violation : "never reached");
        end(world);
    }
}

static void a_rollback_under_a_live_owner_is_noticed(void **state)
{
    (void)state;
    world *world = begin(calm_plan(1));
    run_for(world, 500);
    uint64_t moment = world->redis.sequence;
    send(world, 40);
    run_for(world, SETTLE_MS);
    uint64_t number = published_number(world);
    store_roll_back(world, 0, moment);
    assert_in_range(world->redis.shards[0].head, 1, number - 1);

    send(world, 20);
    run_for(world, SETTLE_MS);
    assert_int_equal(metric(world->replicas[0], "sleet_rebuilds_total"), 1);
    assert_true(world->redis.shards[0].head > number);
    complete_and_end(world);
}

static void a_rebuild_marks_all_that_it_repeats(void **state)
{
    (void)state;
    plan plan = calm_plan(2);
    plan.placement = KEYED_OTHERWISE;
    world *world = begin_and_catch_up(plan);
    assert_int_equal(reached.repeats, 0);
    store_roll_back(world, 0, 0);
    store_roll_back(world, 1, 0);
    run_for(world, 3 * SESSION_MS);
    assert_true(reached.rebuilt_outputs > 20);
    complete_and_end(world);
}

/* The tick is committed and its sweep is not, so that sweep's outputs are news even in a rebuild. */
static void a_timer_that_a_rollback_interrupted_is_not_silenced(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    shut_down(world);
    sleet_buf record = {0};
    world->wall_step_ms = 2 * HOUR_MS;
    sleet_tick_put(&record, (sleet_tick){.clock_ms = world_wall_ms(world)});
    for (int32_t number = 0; number < 2; number++) {
        partition *log = &world->kafka.partitions[SLEET_FEED_FORWARD][number];
        sleet_note owing = {.number = world->redis.shards[number].head + 1, .done = log->end};
        log_append(world, SLEET_FEED_FORWARD, number, ENTRY_READABLE, NULL, sleet_buf_str(&record));
        log->committed.offset = log->end;
        sleet_note_write(&log->committed, &owing);
    }
    sleet_buf_free(&record);
    world->model.data_lost = true;
    world->replicas_wanted = 1;
    complete_and_end(world);
}

static void a_frozen_replica_wakes_and_leaves_its_successor_alone(void **state)
{
    (void)state;
    const point points[] = {AT_WRITE, AT_WRITTEN, AT_PRODUCING, AT_SEND_OFFSETS, AT_COMMIT, AT_TRIM};
    for (size_t i = 0; i < SLEET_COUNT(points); i++) {
        world *world = begin_and_catch_up(calm_plan(1));
        replica *frozen = world->replicas[0];
        set_trap(world, points[i], FAULT_FREEZE);
        send(world, 40);
        run_for(world, 1000);
        assert_true(frozen->frozen_until_ms > world->now_ms);
        /* It wakes with no heartbeat due for a while, and so does not hear that it was replaced. */
        frozen->frozen_until_ms = world->now_ms + 2 * SESSION_MS;
        frozen->member.subscribed = false;
        replica *successor = replica_start(world, 1);
        run_for(world, 2 * SESSION_MS + 2 * SETTLE_MS + 10000);

        assert_int_equal(metric(frozen, "sleet_ready"), 0);
        assert_int_equal(metric(successor, "sleet_recoveries_total"), 1);
        frozen->member.subscribed = true;
        complete_and_end(world);
    }
}

static void a_successor_waits_for_an_open_transaction(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    transaction *left_open = &world->replicas[0]->transaction;
    set_trap(world, AT_COMMIT, FAULT_FREEZE);
    send(world, 40);
    run_for(world, 1000);
    replica_kill(world->replicas[0]);
    assert_true(left_open->open);
    left_open->commits = false;
    left_open->ends_ms = world->now_ms + 3 * SESSION_MS;

    run_for(world, 2 * SESSION_MS);
    assert_true(world->replicas[1]->member.holding);
    assert_int_equal(metric(world->replicas[1], "sleet_recoveries_total"), 0);
    complete_and_end(world);
    assert_true(reached.republished > 0);
}

static void no_hour_closes_while_another_partition_is_stuck(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(2));
    uint64_t closed = reached.hours_closed_by_clock;
    input(world, 1)->slow_until_ms = world->now_ms + MINUTE_MS;
    send(world, 20);
    world->wall_step_ms = 2 * HOUR_MS;
    run_for(world, MINUTE_MS - 1000);
    assert_int_equal(reached.hours_closed_by_clock, closed);
    complete_and_end(world);
    assert_true(reached.hours_closed_by_clock > closed);
}

static void until_end_waits_for_the_whole_group(void **state)
{
    (void)state;
    for (int feed = 0; feed < SLEET_FEEDS; feed++) {
        plan plan = calm_plan(3);
        plan.until_end = true;
        world *world = begin(plan);
        world->kafka.partitions[feed][1].slow_until_ms = MINUTE_MS;
        run_for(world, MINUTE_MS - 1000);
        assert_int_equal(world->replicas_wanted, 3);
        complete_and_end(world);
    }
}

static void records_that_retention_took_are_counted_and_passed(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    partition *log = input(world, 0);
    log->slow_until_ms = world->now_ms + 1000;
    for (int i = 0; i < 7; i++)
        log_append(world, SLEET_FEED_INPUT, 0, ENTRY_READABLE, NULL, sleet_str_of("never read"));
    log->start = log->end;
    send(world, 20);
    run_for(world, SETTLE_MS);
    assert_int_equal(metric(world->replicas[0], "sleet_records_lost_total"), 7);
    complete_and_end(world);
}

static void a_position_beyond_the_end_stops_the_replica(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    shut_down(world);
    int64_t real_end = input(world, 0)->end;
    input(world, 0)->end = input(world, 0)->readable_end = 1;
    assert_successor_fails(world, SLEET_ERR_FATAL, "beyond the end of");
    input(world, 0)->end = real_end;
    end(world);
}

static void a_recreated_topic_that_has_grown_again_stops_the_replica(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    shut_down(world);
    input(world, 0)->committed = (sleet_offset){.offset = SLEET_NO_OFFSET};
    assert_successor_fails(world, SLEET_ERR_FATAL, "sleet reset");
    end(world);
}

static void offsets_reset_from_outside_count_nothing_twice(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    shut_down(world);
    for (int32_t number = 0; number < 2; number++)
        input(world, number)->committed = (sleet_offset){.partition = number};
    world->replicas_wanted = 1;
    send(world, 20);
    complete_and_end(world);
    assert_int_equal(reached.repeats, 0);
}

static void another_layout_is_refused_before_joining(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    int generation = world->kafka.generation;
    sleet_buf_append_text(&world->redis.layout, "bolt older of type counter\n");
    assert_successor_fails(world, SLEET_ERR_CONFIG, "The state has \"bolt older of type counter\"");
    assert_int_equal(world->kafka.generation, generation);
    end(world);
}

static void a_shard_that_comes_straight_back_is_not_read_again(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    trap *reading = set_trap(world, AT_READ, FAULT_FAIL);
    world->kafka.rebalancing = true;
    send(world, 20);
    run_for(world, SETTLE_MS);
    assert_int_equal(metric(world->replicas[0], "sleet_recoveries_total"), 2);
    assert_false(reading->sprung);
    complete_and_end(world);
}

static void damaged_state_stops_the_replica(void **state)
{
    (void)state;
    for (int part = 0; part < 3; part++) {
        world *world = begin_and_catch_up(calm_plan(1));
        shut_down(world);
        stored_shard *shard = &world->redis.shards[world->model.devices[0].home];
        if (part == 0)
            shard->blob_count--;
        else
            *(char *)(part == 1 ? shard->cursor : shard->blobs[0]).data ^= 1;
        assert_successor_fails(world, SLEET_ERR_FATAL, "stored state is damaged");
        end(world);
    }
}

static void a_missing_archive_is_damage_only_if_nothing_else_was_lost(void **state)
{
    (void)state;
    for (int flushed = 0; flushed < 2; flushed++) {
        plan plan = calm_plan(1);
        plan.records = 400;
        world *world = begin_and_catch_up(plan);
        world->expects_failure = !flushed;
        run_for(world, 30000);
        for (int32_t number = 0; number < 2; number++) {
            if (flushed)
                store_roll_back(world, number, 0);
            sleet_table_free(&world->redis.shards[number].archive);
        }
        send(world, 100);
        run_for(world, SETTLE_MS);
        assert_int_equal(world->replicas[0]->failed, !flushed);
        if (flushed)
            run_to_end(world);
        else
            assert_contains(world->replicas[0]->error.message, "stored state is damaged");
        end(world);
    }
}

static void servers_that_are_down_at_first_are_waited_for(void **state)
{
    (void)state;
    world *world = begin(calm_plan(1));
    replica *self = replica_start(world, 0);
    self->cut_off_until_ms = MINUTE_MS;
    world->redis.down_until_ms = 2 * MINUTE_MS;
    const char *const causes[] = {"Kafka", "Redis"};
    for (size_t i = 0; i < SLEET_COUNT(causes); i++) {
        sleet_buf reason = {0};
        run_for(world, MINUTE_MS - 1000);
        assert_false(sleet_runtime_ready(self->runtime, &reason));
        assert_contains(sleet_buf_text(&reason), causes[i]);
        sleet_buf_free(&reason);
    }
    run_to_end(world);
    assert_int_equal(metric(self, "sleet_ready"), 1);
    end(world);
}

static void a_partition_that_the_group_missed_gets_an_owner(void **state)
{
    (void)state;
    world *world = begin_and_catch_up(calm_plan(1));
    world->kafka.partition_count[SLEET_FEED_INPUT]++;
    world->redis.down_until_ms = world->now_ms + MINUTE_MS;
    send(world, 40);
    complete_and_end(world);
}

static void an_alert_is_published_at_once_and_without_the_other_shards(void **unused)
{
    (void)unused;
    plan plan = calm_plan(1);
    plan.placement = KEYED_AS_JAVA;
    plan.devices = DEVICES_MAX;
    plan.checkpoint_interval_ms = MINUTE_MS;
    world *world = begin_and_catch_up(plan);
    const partition *inputs = world->kafka.partitions[SLEET_FEED_INPUT];
    int left_waiting = 0;
    for (int i = 0; i < 100; i++) {
        sensors_send(world);
        const reading sent = world->model.readings[world->model.reading_count - 1];
        run_for(world, 200);
        if (sent.celsius <= HIGH_CELSIUS)
            continue;
        assert_true(inputs[sent.partition].committed.offset > sent.offset);
        const reading *before = &world->model.readings[world->model.reading_count - 2];
        left_waiting += inputs[before->partition].committed.offset <= before->offset;
    }
    assert_true(left_waiting > 0);
    complete_and_end(world);
}

int main(void)
{
    sleet_log_set_level(SLEET_LOG_OFF);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fault_at_every_point_is_survived),
        cmocka_unit_test(a_rollback_under_a_live_owner_is_noticed),
        cmocka_unit_test(a_rebuild_marks_all_that_it_repeats),
        cmocka_unit_test(a_timer_that_a_rollback_interrupted_is_not_silenced),
        cmocka_unit_test(a_frozen_replica_wakes_and_leaves_its_successor_alone),
        cmocka_unit_test(a_successor_waits_for_an_open_transaction),
        cmocka_unit_test(no_hour_closes_while_another_partition_is_stuck),
        cmocka_unit_test(until_end_waits_for_the_whole_group),
        cmocka_unit_test(records_that_retention_took_are_counted_and_passed),
        cmocka_unit_test(a_position_beyond_the_end_stops_the_replica),
        cmocka_unit_test(a_recreated_topic_that_has_grown_again_stops_the_replica),
        cmocka_unit_test(offsets_reset_from_outside_count_nothing_twice),
        cmocka_unit_test(another_layout_is_refused_before_joining),
        cmocka_unit_test(a_shard_that_comes_straight_back_is_not_read_again),
        cmocka_unit_test(damaged_state_stops_the_replica),
        cmocka_unit_test(a_missing_archive_is_damage_only_if_nothing_else_was_lost),
        cmocka_unit_test(servers_that_are_down_at_first_are_waited_for),
        cmocka_unit_test(a_partition_that_the_group_missed_gets_an_owner),
        cmocka_unit_test(an_alert_is_published_at_once_and_without_the_other_shards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
