#include "delivery/subscription.h"

#include <stdlib.h>

#include <sleet/state.h>

#include "base/clock.h"
#include "base/log.h"
#include "kafka/partitions.h"

#define SERVE_EVERY_MS 1000
#define METADATA_MS 1000
#define COMMIT_EVERY_MS 50
#define COMMIT_RETRY_MS 1000
#define WARN_EVERY_MS 30000
#define NUDGE_EVERY_RECORDS 5000

struct position {
    int32_t partition;
    int64_t read;      /* The offset after all that was read; negative before the first read. */
    int64_t committed; /* Or on its way. Negative when unknown. */
    bool reached_end;
};

struct sleet_subscription {
    const sleet_subscription_source *source;
    const sleet_backlog *backlog;
    rd_kafka_t *consumer;
    rd_kafka_queue_t *events;
    rd_kafka_queue_t *records;

    struct position *positions;
    size_t position_count;
    bool joined;
    bool revoked;
    bool chosen; /* To be the sole reader, once it knows the partitions. */

    size_t taken;
    size_t commits_in_flight;
    int64_t commit_at_ms;
    int64_t warn_at_ms;
};

static void warn(sleet_subscription *subscription, const char *activity, const char *cause)
{
    int64_t now_ms = sleet_steady_ms();
    if (now_ms < subscription->warn_at_ms)
        return;
    subscription->warn_at_ms = now_ms + WARN_EVERY_MS;
    sleet_log(SLEET_LOG_WARN, "%s: %s %s: %s", subscription->source->name, activity,
              subscription->source->topic, cause);
}

static rd_kafka_t *open_consumer(const sleet_subscription_source *source, sleet_error *err)
{
    const sleet_pair defaults[] = {
        {"session.timeout.ms", "10000"},
        {"heartbeat.interval.ms", "1000"},
        /* A replica may have many readers, and each queued record takes about a kilobyte. */
        {"queued.min.messages", "10000"},
        {"queued.max.messages.kbytes", "32768"},
        {"fetch.queue.backoff.ms", sleet_kafka_has_queue_backoff() ? "10" : NULL},
        /* This is how soon a new topic or partition is noticed. */
        {"topic.metadata.refresh.interval.ms", "10000"},
        {0},
    };
    /* A member that reads only its share cannot join a group of sole readers, as their strategies differ. */
    const char *strategy = source->sole ? "roundrobin" : "range";
    const sleet_pair fixed[] = {
        {"group.id", source->group},       {"isolation.level", "read_committed"},
        {"auto.offset.reset", "earliest"}, {"partition.assignment.strategy", strategy},
        {"enable.auto.commit", "false"},   {"enable.auto.offset.store", "false"},
        {"enable.partition.eof", "true"},  {0},
    };
    rd_kafka_conf_t *conf =
        sleet_kafka_conf(source->kafka, RD_KAFKA_CONSUMER, "courier", defaults, fixed, err);
    if (conf)
        rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_REBALANCE);
    return sleet_kafka_open(RD_KAFKA_CONSUMER, conf, err);
}

sleet_subscription *sleet_subscription_new(const sleet_subscription_source *source,
                                           const sleet_backlog *backlog, int wake_fd, sleet_error *err)
{
    static const uint64_t wake = 1;
    rd_kafka_t *consumer = open_consumer(source, err);
    if (!consumer)
        return NULL;
    sleet_subscription *subscription = sleet_alloc(1, sizeof *subscription);
    subscription->source = source;
    subscription->backlog = backlog;
    subscription->consumer = consumer;
    subscription->events = rd_kafka_queue_get_consumer(consumer);
    subscription->records = rd_kafka_queue_new(consumer);
    rd_kafka_queue_io_event_enable(subscription->events, wake_fd, &wake, sizeof wake);
    rd_kafka_queue_io_event_enable(subscription->records, wake_fd, &wake, sizeof wake);

    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, source->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t result = rd_kafka_subscribe(consumer, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (!result)
        return subscription;
    sleet_fail(err, SLEET_ERR_CONFIG, "cannot subscribe to %s: %s", source->topic, rd_kafka_err2str(result));
    sleet_subscription_close(subscription, sleet_steady_ms() + SERVE_EVERY_MS);
    return NULL;
}

static int64_t handled_offset(const sleet_subscription *subscription, const struct position *position)
{
    int64_t oldest = sleet_backlog_oldest(subscription->backlog, position->partition);
    if (subscription->source->oldest)
        oldest = sleet_earlier(
            oldest, subscription->source->oldest(subscription->source->context, position->partition));
    return sleet_earlier(oldest, position->read);
}

static void forget_commits(sleet_subscription *subscription)
{
    for (size_t i = 0; i < subscription->position_count; i++)
        subscription->positions[i].committed = RD_KAFKA_OFFSET_INVALID;
}

static void commit_failed(sleet_subscription *subscription, rd_kafka_resp_err_t cause)
{
    warn(subscription, "committing offsets of", rd_kafka_err2str(cause));
    forget_commits(subscription);
    subscription->commit_at_ms = sleet_steady_ms() + COMMIT_RETRY_MS;
}

static void commit(sleet_subscription *subscription)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < subscription->position_count; i++) {
        struct position *position = &subscription->positions[i];
        int64_t handled = handled_offset(subscription, position);
        if (handled < 0 || handled == position->committed)
            continue;
        position->committed = handled;
        rd_kafka_topic_partition_list_add(offsets, subscription->source->topic, position->partition)->offset =
            handled;
    }
    if (offsets->cnt > 0) {
        subscription->commit_at_ms = sleet_steady_ms() + COMMIT_EVERY_MS;
        rd_kafka_resp_err_t result =
            rd_kafka_commit_queue(subscription->consumer, offsets, subscription->events, NULL, NULL);
        if (result)
            commit_failed(subscription, result);
        else
            subscription->commits_in_flight++;
    }
    rd_kafka_topic_partition_list_destroy(offsets);
}

static void commit_finished(sleet_subscription *subscription, rd_kafka_event_t *event)
{
    const rd_kafka_topic_partition_list_t *offsets = rd_kafka_event_topic_partition_list(event);
    rd_kafka_resp_err_t result = rd_kafka_event_error(event);
    for (int i = 0; !result && offsets && i < offsets->cnt; i++)
        result = offsets->elems[i].err;
    subscription->commits_in_flight--;
    if (result)
        commit_failed(subscription, result);
}

static void assign(sleet_subscription *subscription, const rd_kafka_topic_partition_list_t *partitions)
{
    subscription->position_count = (size_t)partitions->cnt;
    subscription->positions = sleet_realloc(subscription->positions, subscription->position_count + 1,
                                            sizeof *subscription->positions);
    for (size_t i = 0; i < subscription->position_count; i++) {
        const rd_kafka_topic_partition_t *assigned = &partitions->elems[i];
        subscription->positions[i] =
            (struct position){assigned->partition, RD_KAFKA_OFFSET_INVALID, RD_KAFKA_OFFSET_INVALID, false};
        /* Before the assignment starts the fetcher, so that no record lands among the events. */
        rd_kafka_queue_t *queue =
            rd_kafka_queue_get_partition(subscription->consumer, assigned->topic, assigned->partition);
        rd_kafka_queue_forward(queue, subscription->records);
        rd_kafka_queue_destroy(queue);
    }
    rd_kafka_resp_err_t result = rd_kafka_assign(subscription->consumer, partitions);
    if (result)
        warn(subscription, "taking partitions of", rd_kafka_err2str(result));
    else
        sleet_log(SLEET_LOG_INFO, "%s: reading %d partitions of %s", subscription->source->name,
                  partitions->cnt, subscription->source->topic);
}

/* The group rebalances when partitions are added, so one count lasts. */
static void assign_all(sleet_subscription *subscription)
{
    sleet_error err;
    int32_t count = 0;
    if (!sleet_admin_count_partitions(subscription->consumer, subscription->source->topic, METADATA_MS,
                                      &count, &err)) {
        warn(subscription, "taking partitions of", err.message);
        return;
    }
    rd_kafka_topic_partition_list_t *all = rd_kafka_topic_partition_list_new(count);
    rd_kafka_topic_partition_list_add_range(all, subscription->source->topic, 0, count - 1);
    assign(subscription, all);
    rd_kafka_topic_partition_list_destroy(all);
    subscription->chosen = false;
}

/* The sole reader is whoever is offered the first partition. */
static void take_offer(sleet_subscription *subscription, rd_kafka_topic_partition_list_t *offer)
{
    subscription->chosen = subscription->source->sole &&
                           rd_kafka_topic_partition_list_find(offer, subscription->source->topic, 0);
    if (!subscription->source->sole)
        assign(subscription, offer);
    else if (!subscription->chosen)
        assign(subscription, &(rd_kafka_topic_partition_list_t){0});
}

static void handle_event(sleet_subscription *subscription, rd_kafka_event_t *event)
{
    switch (rd_kafka_event_type(event)) {
    case RD_KAFKA_EVENT_REBALANCE:
        subscription->revoked = rd_kafka_event_error(event) != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        subscription->joined = !subscription->revoked;
        if (subscription->revoked)
            sleet_log(SLEET_LOG_INFO, "%s: handing its partitions back", subscription->source->name);
        else
            take_offer(subscription, rd_kafka_event_topic_partition_list(event));
        break;
    case RD_KAFKA_EVENT_OFFSET_COMMIT:
        commit_finished(subscription, event);
        break;
    case RD_KAFKA_EVENT_ERROR:
        warn(subscription, "reading", rd_kafka_event_error_string(event));
        break;
    default:
        break;
    }
}

int64_t sleet_subscription_serve(sleet_subscription *subscription)
{
    rd_kafka_poll(subscription->consumer, 0);
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(subscription->events, 0));) {
        handle_event(subscription, event);
        rd_kafka_event_destroy(event);
    }
    if (subscription->chosen && !subscription->revoked)
        assign_all(subscription);

    int64_t now_ms = sleet_steady_ms();
    if (now_ms < subscription->commit_at_ms)
        return subscription->commit_at_ms;
    if (!subscription->revoked && subscription->commits_in_flight == 0)
        commit(subscription);
    return now_ms + SERVE_EVERY_MS;
}

bool sleet_subscription_joined(const sleet_subscription *subscription)
{
    return subscription->joined;
}

bool sleet_subscription_reading(const sleet_subscription *subscription)
{
    return subscription->position_count > 0;
}

bool sleet_subscription_caught_up(const sleet_subscription *subscription)
{
    for (size_t i = 0; i < subscription->position_count; i++)
        if (!subscription->positions[i].reached_end)
            return false;
    return true;
}

bool sleet_subscription_revoked(const sleet_subscription *subscription)
{
    return subscription->revoked;
}

/* librdkafka finishes this commit before it joins again or leaves. */
static void commit_last(sleet_subscription *subscription)
{
    if (subscription->commits_in_flight)
        forget_commits(subscription);
    if (!rd_kafka_assignment_lost(subscription->consumer))
        commit(subscription);
}

void sleet_subscription_release(sleet_subscription *subscription)
{
    commit_last(subscription);
    rd_kafka_assign(subscription->consumer, NULL);
    subscription->position_count = 0;
    subscription->revoked = subscription->chosen = false;
}

static void advance(sleet_subscription *subscription, const rd_kafka_message_t *record, bool at_end)
{
    for (size_t i = 0; i < subscription->position_count; i++) {
        struct position *position = &subscription->positions[i];
        if (position->partition != record->partition)
            continue;
        position->read = at_end ? record->offset : record->offset + 1;
        position->reached_end = position->reached_end || at_end;
    }
}

rd_kafka_message_t *sleet_subscription_next(sleet_subscription *subscription)
{
    for (rd_kafka_message_t *record; (record = rd_kafka_consume_queue(subscription->records, 0));) {
        if (++subscription->taken % NUDGE_EVERY_RECORDS == 0 && !sleet_kafka_has_queue_backoff())
            sleet_kafka_nudge_fetchers(subscription->consumer);
        /* The end of a partition lies past any trailing markers, aborted records and compacted gaps. */
        bool at_end = record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (record->err && !at_end)
            warn(subscription, "reading", rd_kafka_message_errstr(record));
        else
            advance(subscription, record, at_end);
        if (!record->err)
            return record;
        rd_kafka_message_destroy(record);
    }
    return NULL;
}

void sleet_subscription_close(sleet_subscription *subscription, int64_t deadline_ms)
{
    if (subscription->revoked)
        sleet_subscription_release(subscription);
    else
        commit_last(subscription);
    rd_kafka_queue_io_event_enable(subscription->events, -1, NULL, 0);
    rd_kafka_queue_io_event_enable(subscription->records, -1, NULL, 0);
    rd_kafka_queue_destroy(subscription->events);
    rd_kafka_queue_destroy(subscription->records);
    sleet_close_consumer_by(subscription->consumer, deadline_ms);
    free(subscription->positions);
    free(subscription);
}
