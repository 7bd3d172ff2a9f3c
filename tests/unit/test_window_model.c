/* The window bolt against a model that keeps every tuple and adds each window up from nothing. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "window_rig.h"

#define SEEDS 100
#define EVENTS 1200
#define GROUPS 2
#define AGGREGATES                                                                                           \
    "aggregates: {sum: {sum: value}, min: {min: value}, max: {max: value}, mean: {mean: value}}"

enum arrival {
    FROM_FILE,   /* Somewhat out of order, so that some are late. */
    LIVE,        /* The same from partitions, as the clock runs. Keys fall silent and are forgotten. */
    BACKLOG,     /* In any order at all. None may be late. */
    INTERRUPTED, /* The same, with flushes on the way. */
    ARRIVAL_COUNT,
};

struct event {
    int64_t at;
    double value;
};

static struct {
    int64_t size, slide, offset, gap;
    struct event events[GROUPS][EVENTS];
    size_t counts[GROUPS];
} model;

static void start(char *options, bool file)
{
    window_rig_start((struct window_setup){.options = options, .file = file, .read_late = true});
    free(options);
    window_rig.partition = !file;
    memset(model.counts, 0, sizeof model.counts);
}

static int64_t closed_to(int64_t group)
{
    for (size_t i = window_rig.window_count; i-- > 0;)
        if (window_rig.windows[i].group == group && window_rig.windows[i].final)
            return window_rig.windows[i].end;
    return INT64_MIN;
}

/* Eighths add up exactly, in any order. A tuple is late just when a published window should have had it. */
static void send(uint64_t *seed, int64_t at, bool may_be_late)
{
    int64_t group = random_below(seed, GROUPS);
    struct event event = {at, ((double)random_below(seed, 2001) - 1000) / 8};
    bool late = may_be_late && at < closed_to(group);
    size_t late_before = window_rig.late_count;
    window_send(group, at, event.value);
    assert_int_equal(window_rig.late_count - late_before, late);
    if (!late)
        model.events[group][model.counts[group]++] = event;
}

static void expect_next(size_t *next, struct seen_window wanted, const struct event *first, bool any_preview)
{
    wanted.min = wanted.max = first->value;
    for (const struct event *event = first; event < first + wanted.count; event++) {
        wanted.sum += event->value;
        wanted.min = fmin(wanted.min, event->value);
        wanted.max = fmax(wanted.max, event->value);
    }
    const struct seen_window *got = NULL;
    do {
        assert_true(*next < window_rig.window_count);
        got = &window_rig.windows[(*next)++];
    } while (got->group != wanted.group || (any_preview && !got->final));
    assert_int_equal(got->start, wanted.start);
    assert_int_equal(got->end, wanted.end);
    assert_int_equal(got->count, wanted.count);
    assert_int_equal(got->final, wanted.final);
    assert_true(got->sum == wanted.sum && got->min == wanted.min && got->max == wanted.max);
    assert_true(got->mean == wanted.sum / (double)wanted.count);
}

static void expect_no_more(size_t next, int64_t group)
{
    for (; next < window_rig.window_count; next++)
        assert_int_not_equal(window_rig.windows[next].group, group);
    assert_int_equal(window_rig.reject_count, 0);
}

static int by_time(const void *left, const void *right)
{
    int64_t ahead = ((const struct event *)left)->at - ((const struct event *)right)->at;
    return (ahead > 0) - (ahead < 0);
}

static void check_time_windows(int64_t group)
{
    struct event *first = model.events[group];
    const struct event *end = first + model.counts[group];
    qsort(first, model.counts[group], sizeof *first, by_time);
    size_t next = 0;
    for (int64_t from = INT64_MIN; first < end;) {
        struct seen_window wanted = {.group = group, .start = first->at, .final = true};
        if (model.gap) {
            for (wanted.end = first->at + 1;
                 first + wanted.count < end && first[wanted.count].at < wanted.end;)
                wanted.end = first[wanted.count++].at + model.gap;
            from = wanted.end;
        } else {
            wanted.start = from > first->at - model.size ? from : first->at - model.size + 1;
            while ((wanted.start - model.offset) % model.slide)
                wanted.start++;
            wanted.end = wanted.start + model.size;
            while (first + wanted.count < end && first[wanted.count].at < wanted.end)
                wanted.count++;
            from = wanted.start + model.slide;
        }
        expect_next(&next, wanted, first, true);
        while (first < end && first->at < from)
            first++;
    }
    expect_no_more(next, group);
}

static void feed(uint64_t *seed, enum arrival arrival)
{
    int64_t at = arrival == LIVE ? WINDOW_NOW_MS : -3000;
    for (int i = 0; i < EVENTS; i++) {
        if (arrival >= BACKLOG) {
            send(seed, at + random_below(seed, 20000), arrival == INTERRUPTED);
            if (arrival == INTERRUPTED && i == EVENTS * 3 / 4)
                window_finish();
            continue;
        }
        at += random_below(seed, 600) ? random_below(seed, 40) : 3600000;
        if (arrival == LIVE && random_below(seed, 2))
            window_advance(at);
        send(seed, at - random_below(seed, random_below(seed, 50) ? 40 : 4000000), true);
    }
    if (arrival == FROM_FILE)
        window_finish();
    else
        window_advance(window_rig.now_ms + 86400000);
}

static void run_time_windows(bool sessions)
{
    for (uint64_t round = 1; round <= SEEDS; round++) {
        uint64_t seed = round;
        enum arrival arrival = (enum arrival)(round % ARRIVAL_COUNT);
        model.slide = 10 + random_below(&seed, 40);
        model.size = model.slide * (1 + random_below(&seed, 5)) + (round % 3 ? 0 : random_below(&seed, 9));
        model.offset = random_below(&seed, 100);
        model.gap = sessions ? model.slide : 0;
        uint32_t lag = round % 5 ? random_below(&seed, 30) : 9000;
        start(sessions ? sleet_format("time: at, gap: %" PRId64 "ms, lag: %ums, " AGGREGATES, model.gap, lag)
                       : sleet_format("time: at, size: %" PRId64 "ms, slide: %" PRId64 "ms, offset: %" PRId64
                                      "ms, lag: %ums, " AGGREGATES,
                                      model.size, model.slide, model.offset, lag),
              arrival == FROM_FILE);
        feed(&seed, arrival);
        for (int64_t group = 0; group < GROUPS; group++)
            check_time_windows(group);
    }
}

static void tumbling_and_sliding_windows_match_the_model(void **unused)
{
    (void)unused;
    run_time_windows(false);
}

static void sessions_match_the_model(void **unused)
{
    (void)unused;
    run_time_windows(true);
}

static void count_windows_match_the_model(void **unused)
{
    (void)unused;
    for (uint64_t round = 1; round <= SEEDS; round++) {
        uint64_t seed = round;
        int64_t size = 1 + random_below(&seed, round % 2 ? 8 : 300);
        int64_t every = round % 3 ? 1 + random_below(&seed, (uint32_t)size) : size;
        start(sleet_format("count: %" PRId64 ", every: %" PRId64 ", " AGGREGATES, size, every), round % 2);
        for (int i = 0; i < EVENTS; i++)
            send(&seed, 0, false);
        window_finish();

        for (int64_t group = 0; group < GROUPS; group++) {
            int64_t total = (int64_t)model.counts[group];
            size_t next = 0;
            for (int64_t end = every; end - every < total; end += every) {
                int64_t first = end > size ? end - size : 0;
                struct seen_window wanted = {
                    .group = group, .count = (end < total ? end : total) - first, .final = end <= total};
                expect_next(&next, wanted, &model.events[group][first], false);
            }
            expect_no_more(next, group);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tumbling_and_sliding_windows_match_the_model),
        cmocka_unit_test(sessions_match_the_model),
        cmocka_unit_test(count_windows_match_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, window_rig_stop);
}
