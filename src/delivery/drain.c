#include "delivery/drain.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "kafka/partitions.h"

/* Longer than a group takes to get over a killed member. */
#define PATIENCE_MS 15000
/* Just outlasts a Retry-After of one minute. */
#define PATIENCE_MS_MAX 65000
#define REQUEST_MS 1000
#define LOOK_EVERY_MS 20

struct watch {
    const sleet_courier *courier; /* May be NULL. */
    const sleet_subscription_source *source;
    rd_kafka_t *client;                    /* Never joins the group. */
    rd_kafka_topic_partition_list_t *ends; /* Of the partitions that hold records. NULL until known. */
    int64_t progress;
    int64_t progress_at_ms;
    bool over;
    bool drained;
};

static rd_kafka_t *open_client(const sleet_subscription_source *source, sleet_error *err)
{
    /* The stable end can lag behind a transaction that was committed a moment ago. */
    const sleet_pair fixed[] = {
        {"group.id", source->group},
        {"isolation.level", "read_uncommitted"},
        {"enable.auto.commit", "false"},
        {"allow.auto.create.topics", "false"},
        {0},
    };
    return sleet_kafka_open(RD_KAFKA_CONSUMER,
                            sleet_kafka_conf(source->kafka, RD_KAFKA_CONSUMER, "courier", NULL, fixed, err),
                            err);
}

/* Replaces RD_KAFKA_OFFSET_BEGINNING or _END with the real offsets. */
static bool resolve(const struct watch *watch, rd_kafka_topic_partition_list_t *offsets)
{
    bool resolved = offsets->cnt == 0 || !rd_kafka_offsets_for_times(watch->client, offsets, REQUEST_MS);
    for (int i = 0; i < offsets->cnt; i++)
        resolved = resolved && !offsets->elems[i].err && offsets->elems[i].offset >= 0;
    return resolved;
}

static rd_kafka_topic_partition_list_t *find_ends(const struct watch *watch)
{
    const char *topic = watch->source->topic;
    sleet_error err;
    int32_t count = 0;
    if (!sleet_admin_count_partitions(watch->client, topic, REQUEST_MS, &count, &err))
        return NULL;
    rd_kafka_topic_partition_list_t *starts = rd_kafka_topic_partition_list_new(count);
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(count);
    for (int partition = 0; partition < count; partition++) {
        rd_kafka_topic_partition_list_add(starts, topic, partition)->offset = RD_KAFKA_OFFSET_BEGINNING;
        rd_kafka_topic_partition_list_add(ends, topic, partition)->offset = RD_KAFKA_OFFSET_END;
    }
    if (resolve(watch, ends) && resolve(watch, starts)) {
        for (int i = count - 1; i >= 0; i--)
            if (starts->elems[i].offset >= ends->elems[i].offset)
                rd_kafka_topic_partition_list_del_by_idx(ends, i);
    } else {
        rd_kafka_topic_partition_list_destroy(ends);
        ends = NULL;
    }
    rd_kafka_topic_partition_list_destroy(starts);
    return ends;
}

/* Commits stand still behind one slow message, so what this replica settles is progress too. */
static void note_progress(struct watch *watch, int64_t committed_sum)
{
    int64_t progress = committed_sum;
    if (watch->courier)
        progress += (int64_t)(sleet_courier_read(watch->courier, SLEET_FIGURE_SENT) +
                              sleet_courier_read(watch->courier, SLEET_FIGURE_REFUSED) +
                              sleet_courier_read(watch->courier, SLEET_FIGURE_SKIPPED));
    if (progress != watch->progress)
        watch->progress_at_ms = sleet_steady_ms();
    watch->progress = progress;
}

static bool caught_up(struct watch *watch)
{
    rd_kafka_poll(watch->client, 0);
    if (!watch->ends)
        watch->ends = find_ends(watch);
    if (!watch->ends)
        return false;
    if (watch->ends->cnt == 0)
        return true;

    rd_kafka_topic_partition_list_t *committed = rd_kafka_topic_partition_list_copy(watch->ends);
    bool done = !rd_kafka_committed(watch->client, committed, REQUEST_MS);
    if (done) {
        int64_t sum = 0;
        for (int i = 0; i < committed->cnt; i++) {
            int64_t offset = committed->elems[i].err ? RD_KAFKA_OFFSET_INVALID : committed->elems[i].offset;
            done = done && offset >= watch->ends->elems[i].offset;
            sum += offset > 0 ? offset : 0;
        }
        note_progress(watch, sum);
    }
    rd_kafka_topic_partition_list_destroy(committed);
    return done;
}

/* A service that says when to come back is alive, so patience counts from then, if that is soon enough. */
static int64_t patience_ms(const struct watch *watch)
{
    int64_t held_ms =
        watch->courier ? sleet_courier_resumes_at_ms(watch->courier) - watch->progress_at_ms : 0;
    if (held_ms <= 0 || held_ms >= PATIENCE_MS_MAX)
        return PATIENCE_MS;
    return held_ms + PATIENCE_MS < PATIENCE_MS_MAX ? held_ms + PATIENCE_MS : PATIENCE_MS_MAX;
}

static bool is_over(struct watch *watch)
{
    watch->drained = caught_up(watch);
    if (watch->drained)
        return true;
    int64_t idle_ms = sleet_steady_ms() - watch->progress_at_ms;
    if (idle_ms < patience_ms(watch))
        return false;
    sleet_log(SLEET_LOG_WARN,
              "%s: no progress for %d s, so not waiting for it; unsent records stay in %s for the next run",
              watch->source->name, (int)(idle_ms / 1000), watch->source->topic);
    return true;
}

static struct watch open_watch(const sleet_subscription_source *source, const sleet_courier *courier)
{
    sleet_error err;
    rd_kafka_t *client = open_client(source, &err);
    if (!client)
        sleet_log(SLEET_LOG_WARN, "%s: cannot wait for it: %s", source->name, err.message);
    return (struct watch){
        .courier = courier,
        .source = source,
        .client = client,
        .progress_at_ms = sleet_steady_ms(),
        .over = !client,
    };
}

static bool drain(struct watch *watches, size_t count, const _Atomic bool *stop)
{
    for (bool waiting = true; waiting && !*stop;) {
        waiting = false;
        for (size_t i = 0; i < count && !*stop; i++) {
            watches[i].over = watches[i].over || is_over(&watches[i]);
            waiting = waiting || !watches[i].over;
        }
        if (waiting)
            poll(NULL, 0, LOOK_EVERY_MS);
    }

    int64_t deadline_ms = sleet_steady_ms() + REQUEST_MS;
    bool drained = true;
    for (size_t i = 0; i < count; i++) {
        drained &= watches[i].drained;
        if (watches[i].ends)
            rd_kafka_topic_partition_list_destroy(watches[i].ends);
        if (watches[i].client)
            sleet_close_consumer_by(watches[i].client, deadline_ms);
    }
    return drained;
}

bool sleet_drain_couriers(sleet_courier *const *couriers, size_t count, const _Atomic bool *stop)
{
    struct watch *watches = sleet_alloc(count, sizeof *watches);
    for (size_t i = 0; i < count; i++)
        watches[i] = open_watch(sleet_courier_source(couriers[i]), couriers[i]);
    bool drained = drain(watches, count, stop);
    free(watches);
    return drained;
}

void sleet_drain_sources(const sleet_subscription_source *const *sources, size_t count,
                         const _Atomic bool *stop)
{
    struct watch *watches = sleet_alloc(count, sizeof *watches);
    for (size_t i = 0; i < count; i++)
        watches[i] = open_watch(sources[i], NULL);
    drain(watches, count, stop);
    free(watches);
}
