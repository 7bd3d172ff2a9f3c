/* sim [--first SEED] [--count N] [--trace] [--cover] [--without fence|outbox|mark] */
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "sim.h"

#define FAILURES_MAX 10
#define RERUN_EVERY 50

typedef struct request {
    uint64_t first;
    uint64_t count;
    bool trace;
    bool cover; /* Fail if the runs missed anything worth reaching. */
    sabotage sabotage;
} request;

static char last_words[64];
static size_t last_words_len;

/* AddressSanitizer calls this before its report. */
void __asan_on_error(void)
{
    if (write(STDERR_FILENO, last_words, last_words_len) < 0)
        _exit(1);
}

static void on_crash(int number)
{
    __asan_on_error();
    signal(number, SIG_DFL);
    raise(number);
}

/* Returns whether the run was sound. */
static bool run_seed(const request *request, uint64_t seed, coverage *coverage, uint64_t *digest)
{
    last_words_len = (size_t)snprintf(last_words, sizeof last_words, "crashed in seed %" PRIu64 "\n", seed);
    plan plan = plan_of_seed(seed);
    plan.trace = request->trace;
    plan.sabotage = request->sabotage;
    forwarding_ignores_marks = plan.sabotage == WITHOUT_MARK;
    world *world = world_new(&plan, coverage);
    trace(world, "exactly_once %d, until_end %d, static %d, placement %d, max_pending %zu, %d partitions",
          plan.exactly_once, plan.until_end, plan.static_members, plan.placement, plan.max_pending,
          plan.partitions);
    faults_plan(world);
    run_to_end(world);
    kill_everything(world);

    bool sound = !world->violation[0];
    if (!sound)
        printf("seed %" PRIu64 " at %" PRId64 " ms: %s\n", seed, world->now_ms, world->violation);
    *digest = world->digest;
    world_free(world);
    return sound;
}

static bool report(const char *name, uint64_t count)
{
    printf("%24s %" PRIu64 "\n", name, count);
    return count > 0;
}

/* Returns whether everything happened at least once. */
static bool report_coverage(const coverage *coverage)
{
    bool complete = true;
#define REPORT(name) complete &= report(#name, coverage->name);
    EVENTS(REPORT)
    uint64_t at_point[POINT_COUNT] = {0};
    uint64_t pairs = 0;
    for (int fault = 0; fault < FAULT_COUNT; fault++) {
        uint64_t total = 0;
        for (int point = 0; point < POINT_COUNT; point++) {
            total += coverage->struck[point][fault];
            at_point[point] += coverage->struck[point][fault];
            pairs += coverage->struck[point][fault] > 0;
        }
        complete &= report(fault_names[fault], total);
    }
    for (int point = 0; point < POINT_COUNT; point++)
        complete &= at_point[point] > 0;
    printf("%" PRIu64 " of %d pairs of point and fault were tried\n", pairs, POINT_COUNT * FAULT_COUNT);
    return complete;
}

static bool parse_sabotage(const char *name, sabotage *chosen)
{
    static const char *const names[] = {"nothing", "fence", "outbox", "mark"};
    for (*chosen = WITH_EVERYTHING; *chosen < SLEET_COUNT(names); ++*chosen)
        if (strcmp(name, names[*chosen]) == 0)
            return true;
    return false;
}

static bool parse_request(int argc, char **argv, request *request)
{
    static const struct option options[] = {
        {"first", required_argument, NULL, 'f'},   {"count", required_argument, NULL, 'n'},
        {"trace", no_argument, NULL, 't'},         {"cover", no_argument, NULL, 'c'},
        {"without", required_argument, NULL, 'w'}, {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *end = "";
        if (option == 'f' || option == 'n')
            *(option == 'f' ? &request->first : &request->count) = strtoull(optarg, &end, 10);
        request->trace |= option == 't';
        request->cover |= option == 'c';
        if (*end || option == '?' || (option == 'w' && !parse_sabotage(optarg, &request->sabotage)))
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv)
{
    request request = {.first = 1, .count = 1};
    if (!parse_request(argc, argv, &request)) {
        fprintf(stderr,
                "usage: sim [--first SEED] [--count N] [--trace] [--cover] [--without fence|outbox|mark]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGABRT, on_crash);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, on_crash);
#endif
    sleet_log_set_level(request.trace ? SLEET_LOG_INFO : SLEET_LOG_OFF);

    static coverage reached, ignored;
    uint64_t done = 0;
    int failures = 0;
    for (; done < request.count && failures < (request.sabotage ? 1 : FAILURES_MAX); done++) {
        uint64_t seed = request.first + done;
        uint64_t digest = 0;
        uint64_t again = 0;
        if (!run_seed(&request, seed, &reached, &digest)) {
            failures++;
        } else if (done % RERUN_EVERY == 1 &&
                   (!run_seed(&request, seed, &ignored, &again) || again != digest)) {
            printf("seed %" PRIu64 " ran differently the second time\n", seed);
            failures++;
        }
    }
    bool covered = !request.cover || report_coverage(&reached);
    printf("%" PRIu64 " seeds, %d failed%s\n", done, failures,
           covered ? "" : "; something above was never reached");
    if (failures)
        printf("To see a run step by step: ops/sim --first SEED --count 1 --trace\n");
    return failures || !covered;
}
