/* The mirror of devices against a plain model, and the sharing of metrics. */
#include <stdio.h>
#include <stdlib.h>

#include "api/mirror.h"
#include "api/tally.h"
#include "temperature/device.h"
#include "unit.h"

enum {
    DEVICES = 300,
    SHARDS = 2,
};

static struct rules rules;
static struct mirror mirror;
static const bool in_part[SHARDS] = {false};

static int open_mirror(void **unused)
{
    (void)unused;
    sleet_error err;
    mirror = (struct mirror){.rules = &rules};
    return !sleet_rules_load(&rules, NULL, &err);
}

static int close_mirror(void **unused)
{
    (void)unused;
    sleet_mirror_clear(&mirror);
    sleet_rules_release(&rules);
    return 0;
}

static sleet_str id_of(uint32_t number)
{
    static char id[16];
    snprintf(id, sizeof id, "d%u", number);
    return sleet_str_of(id);
}

static bool take(enum source source, uint32_t number, const void *state, size_t size)
{
    return sleet_mirror_take(&mirror, source, (int32_t)(number % SHARDS), id_of(number),
                             (sleet_str){state, size});
}

static void take_device(uint32_t number, char location, double celsius)
{
    const struct device device = {
        .trail = {.previous_celsius = celsius, .started = true}, .location_len = 1, .heard = HEARD_STAMPED};
    char state[sizeof device + 1];
    memcpy(state, &device, sizeof device);
    state[sizeof device] = location;
    assert_true(take(SOURCE_DEVICE, number, state, sizeof state));
}

static void take_hours(uint32_t number, char location)
{
    const struct hours hours = {.slots = {{.totals.count = 1, .bucket = 7}}, .location_len = {1}};
    char state[sizeof hours + 1] = {0};
    memcpy(state, &hours, sizeof hours);
    state[offsetof(struct hours, spans)] = location;
    assert_true(take(SOURCE_HOURS, number, state, sizeof state));
}

struct modelled {
    char location; /* 0 if it is absent. */
    bool hot;
};

static void assert_in_order(void)
{
    for (size_t i = 0; i < mirror.count; i++) {
        struct reading names = sleet_row_names(mirror.order[i]);
        assert_int_equal(sleet_mirror_seek(&mirror, names.location, names.device), i);
    }
}

static void assert_like(const struct modelled *model)
{
    size_t counts[STATUS_COUNT] = {0};
    for (uint32_t number = 0; number < DEVICES; number++) {
        sleet_entry *entry = sleet_mirror_find(&mirror, id_of(number));
        assert_int_equal(entry ? sleet_row_names(entry).location.data[0] : 0, model[number].location);
        counts[model[number].hot ? STATUS_HIGH : STATUS_OK] += entry != NULL;
    }
    assert_memory_equal(counts, mirror.counts, sizeof counts);
    assert_int_equal(mirror.count, counts[STATUS_HIGH] + counts[STATUS_OK]);
    assert_int_equal(mirror.rows.count, mirror.count);
    assert_in_order();
}

static void devices_come_move_and_go(void **unused)
{
    (void)unused;
    struct modelled model[DEVICES] = {0};
    uint64_t seed = 1;
    for (int pass = 0; pass < 200; pass++) {
        const bool whole[SHARDS] = {random_below(&seed, 20) == 0};
        for (uint32_t number = 0; whole[0] && number < DEVICES; number += SHARDS)
            model[number].location = 0;
        for (uint32_t steps = random_below(&seed, 80); steps > 0; steps--) {
            uint32_t number = random_below(&seed, DEVICES);
            struct modelled *device = &model[number];
            *device = (struct modelled){"\0abcde"[random_below(&seed, 6)], random_below(&seed, 2)};
            if (device->location)
                take_device(number, device->location, device->hot ? 36 : 35);
            else
                take(SOURCE_DEVICE, number, NULL, 0);
        }
        assert_in_order();
        sleet_mirror_end_pass(&mirror, whole, SHARDS);
        assert_like(model);
    }
    sleet_mirror_end_pass(&mirror, NULL, 0);
    assert_int_equal(mirror.rows.count + mirror.places.count, 0);
}

/* -1 if they are not known. */
static int count_changes(uint32_t since)
{
    sleet_buf entries = {0};
    int count =
        sleet_mirror_changes(&mirror, since, &entries) ? (int)(entries.len / sizeof(sleet_entry *)) : -1;
    sleet_buf_free(&entries);
    return count;
}

static void a_listener_gets_each_change_once_or_must_reload(void **unused)
{
    (void)unused;
    uint32_t start = mirror.changes = UINT32_MAX - 1;
    take_device(1, 'a', 20);
    take_device(2, 'a', 20);
    sleet_mirror_end_pass(&mirror, in_part, SHARDS);
    for (int i = 2; i < MIRROR_CHANGES_MAX; i++)
        take_device(1, 'a', i);
    assert_int_equal(count_changes(start), 2);
    take_device(1, 'a', 20);
    assert_int_equal(count_changes(start), -1);

    uint32_t latest = mirror.changes;
    assert_int_equal(count_changes(latest), 0);
    take(SOURCE_DEVICE, 2, NULL, 0);
    sleet_mirror_end_pass(&mirror, in_part, SHARDS);
    assert_int_equal(count_changes(latest), -1);
}

static void a_retired_device_keeps_its_hours(void **unused)
{
    (void)unused;
    take_device(1, 'a', 20);
    take_hours(1, 'z');
    take(SOURCE_DEVICE, 1, NULL, 0);
    sleet_mirror_end_pass(&mirror, in_part, SHARDS);
    assert_int_equal(mirror.counts[STATUS_RETIRED], 1);
    assert_int_equal(row_of(mirror.order[0])->hours.first, 7);
    assert_int_equal(sleet_row_names(mirror.order[0]).location.data[0], 'a');
}

static void version_1_has_its_incident_and_the_location_of_its_hours(void **unused)
{
    (void)unused;
    const struct {
        struct reading_trail trail;
        struct limits_part limits;
    } old = {{5, 30, 5, true}, {.sides[SIDE_HIGH].open = true}};
    assert_true(take(SOURCE_DEVICE, 1, &old, sizeof old));
    take_hours(1, 'b');
    take_hours(2, 'a');
    assert_true(take(SOURCE_DEVICE, 2, &old, sizeof old.trail));
    sleet_mirror_end_pass(&mirror, in_part, SHARDS);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(sleet_row_names(mirror.order[i]).location.data[0], "ab"[i]);
        assert_int_equal(row_of(mirror.order[i])->status, i ? STATUS_HIGH : STATUS_OK);
        assert_true(row_of(mirror.order[i])->device.celsius == 30);
    }
}

static void damaged_states_are_left_out(void **unused)
{
    (void)unused;
    char junk[sizeof(struct hours) + 1];
    memset(junk, 0xFF, sizeof junk);
    for (size_t size = 1; size <= sizeof junk; size += 2)
        assert_false(take(SOURCE_DEVICE, 1, junk, size) || take(SOURCE_HOURS, 1, junk, size));
    sleet_mirror_end_pass(&mirror, in_part, SHARDS);
    assert_int_equal(mirror.rows.count, 0);
}

/* Appends the last of `seconds` reports by a replica whose one node takes `rate` tuples a second. */
static void report(sleet_buf *replicas, const char *id, uint64_t rate, int64_t seconds)
{
    const sleet_graph graph = {.nodes = &(sleet_node){.id = id}, .node_count = 1};
    struct tally tally = {0};
    sleet_buf packed = {0};
    for (int64_t second = 1; second <= seconds; second++) {
        sleet_figures *figures = sleet_alloc(1, sizeof *figures);
        *figures = (sleet_figures){.counts[SLEET_COUNTER_EXECUTED] = rate * (uint64_t)second, .lag = 3};
        packed.len = 0;
        sleet_tally_pack(&tally, &graph, figures, second * 1000, &packed);
    }
    wire_put_str(replicas, sleet_buf_str(&packed));
    sleet_buf_free(&packed);
    sleet_tally_release(&tally);
}

static void metrics_add_up_over_replicas(void **unused)
{
    (void)unused;
    sleet_buf replicas = {0};
    report(&replicas, "spout", 10, 20);
    report(&replicas, "spout", 100, 2);
    report(&replicas, "renamed", 1000, 9);
    struct group_figures sum;
    sleet_tally_add_up(&(sleet_graph){.nodes = &(sleet_node){.id = "spout"}, .node_count = 1},
                       sleet_buf_str(&replicas), &sum);
    assert_int_equal(sum.sum.counts[SLEET_COUNTER_EXECUTED], 400);
    assert_int_equal(sum.sum.lag, 6);
    assert_true(sum.per_second[SLEET_COUNTER_EXECUTED] == 110);
    sleet_buf_free(&replicas);
}

#define MIRROR_TEST(name) cmocka_unit_test_setup_teardown(name, open_mirror, close_mirror)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MIRROR_TEST(devices_come_move_and_go),
        MIRROR_TEST(a_listener_gets_each_change_once_or_must_reload),
        MIRROR_TEST(a_retired_device_keeps_its_hours),
        MIRROR_TEST(version_1_has_its_incident_and_the_location_of_its_hours),
        MIRROR_TEST(damaged_states_are_left_out),
        cmocka_unit_test(metrics_add_up_over_replicas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
