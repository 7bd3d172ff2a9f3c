#include "delivery/feed.h"

#include <stdlib.h>

#include <sleet/state.h>

#include "base/clock.h"
#include "base/log.h"
#include "delivery/deadline.h"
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

struct sleet_feed {
    const sleet_feed_source *source;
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

static void warn(sleet_feed *feed, const char *activity, const char *cause)
{
    int64_t now_ms = sleet_steady_ms();
    if (now_ms < feed->warn_at_ms)
        return;
    feed->warn_at_ms = now_ms + WARN_EVERY_MS;
    sleet_log(SLEET_LOG_WARN, "%s: %s %s: %s", feed->source->name, activity, feed->source->topic, cause);
}

static rd_kafka_t *open_consumer(const sleet_feed_source *source, sleet_error *err)
{
    const sleet_pair defaults[] = {
        {"session.timeout.ms", "10000"},
        {"heartbeat.interval.ms", "1000"},
        /* A replica may have many sole readers, and each queued record takes about a kilobyte. */
        {"queued.min.messages", source->sole ? "10000" : "100000"},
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

sleet_feed *sleet_feed_new(const sleet_feed_source *source, const sleet_backlog *backlog, int wake_fd,
                           sleet_error *err)
{
    static const uint64_t wake = 1;
    rd_kafka_t *consumer = open_consumer(source, err);
    if (!consumer)
        return NULL;
    sleet_feed *feed = sleet_alloc(1, sizeof *feed);
    feed->source = source;
    feed->backlog = backlog;
    feed->consumer = consumer;
    feed->events = rd_kafka_queue_get_consumer(consumer);
    feed->records = rd_kafka_queue_new(consumer);
    rd_kafka_queue_io_event_enable(feed->events, wake_fd, &wake, sizeof wake);
    rd_kafka_queue_io_event_enable(feed->records, wake_fd, &wake, sizeof wake);

    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, source->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t result = rd_kafka_subscribe(consumer, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (!result)
        return feed;
    sleet_fail(err, SLEET_ERR_CONFIG, "cannot subscribe to %s: %s", source->topic, rd_kafka_err2str(result));
    sleet_feed_close(feed, sleet_steady_ms() + SERVE_EVERY_MS);
    return NULL;
}

static int64_t handled_offset(const sleet_feed *feed, const struct position *position)
{
    int64_t oldest = sleet_backlog_oldest(feed->backlog, position->partition);
    if (feed->source->oldest)
        oldest = sleet_earlier(oldest, feed->source->oldest(feed->source->context, position->partition));
    return sleet_earlier(oldest, position->read);
}

static void forget_commits(sleet_feed *feed)
{
    for (size_t i = 0; i < feed->position_count; i++)
        feed->positions[i].committed = RD_KAFKA_OFFSET_INVALID;
}

static void commit_failed(sleet_feed *feed, rd_kafka_resp_err_t cause)
{
    warn(feed, "committing offsets of", rd_kafka_err2str(cause));
    forget_commits(feed);
    feed->commit_at_ms = sleet_steady_ms() + COMMIT_RETRY_MS;
}

static void commit(sleet_feed *feed)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < feed->position_count; i++) {
        struct position *position = &feed->positions[i];
        int64_t handled = handled_offset(feed, position);
        if (handled < 0 || handled == position->committed)
            continue;
        position->committed = handled;
        rd_kafka_topic_partition_list_add(offsets, feed->source->topic, position->partition)->offset =
            handled;
    }
    if (offsets->cnt > 0) {
        feed->commit_at_ms = sleet_steady_ms() + COMMIT_EVERY_MS;
        rd_kafka_resp_err_t result = rd_kafka_commit_queue(feed->consumer, offsets, feed->events, NULL, NULL);
        if (result)
            commit_failed(feed, result);
        else
            feed->commits_in_flight++;
    }
    rd_kafka_topic_partition_list_destroy(offsets);
}

static void commit_finished(sleet_feed *feed, rd_kafka_event_t *event)
{
    const rd_kafka_topic_partition_list_t *offsets = rd_kafka_event_topic_partition_list(event);
    rd_kafka_resp_err_t result = rd_kafka_event_error(event);
    for (int i = 0; !result && offsets && i < offsets->cnt; i++)
        result = offsets->elems[i].err;
    feed->commits_in_flight--;
    if (result)
        commit_failed(feed, result);
}

static void assign(sleet_feed *feed, const rd_kafka_topic_partition_list_t *partitions)
{
    feed->position_count = (size_t)partitions->cnt;
    feed->positions = sleet_realloc(feed->positions, feed->position_count + 1, sizeof *feed->positions);
    for (size_t i = 0; i < feed->position_count; i++) {
        const rd_kafka_topic_partition_t *assigned = &partitions->elems[i];
        feed->positions[i] =
            (struct position){assigned->partition, RD_KAFKA_OFFSET_INVALID, RD_KAFKA_OFFSET_INVALID, false};
        /* Before the assignment starts the fetcher, so that no record lands among the events. */
        rd_kafka_queue_t *queue =
            rd_kafka_queue_get_partition(feed->consumer, assigned->topic, assigned->partition);
        rd_kafka_queue_forward(queue, feed->records);
        rd_kafka_queue_destroy(queue);
    }
    rd_kafka_resp_err_t result = rd_kafka_assign(feed->consumer, partitions);
    if (result)
        warn(feed, "taking partitions of", rd_kafka_err2str(result));
    else
        sleet_log(SLEET_LOG_INFO, "%s: reading %d partitions of %s", feed->source->name, partitions->cnt,
                  feed->source->topic);
}

/* The group rebalances when partitions are added, so one count lasts. */
static void assign_all(sleet_feed *feed)
{
    sleet_error err;
    int32_t count = 0;
    if (!sleet_admin_count_partitions(feed->consumer, feed->source->topic, METADATA_MS, &count, &err)) {
        warn(feed, "taking partitions of", err.message);
        return;
    }
    rd_kafka_topic_partition_list_t *all = rd_kafka_topic_partition_list_new(count);
    rd_kafka_topic_partition_list_add_range(all, feed->source->topic, 0, count - 1);
    assign(feed, all);
    rd_kafka_topic_partition_list_destroy(all);
    feed->chosen = false;
}

/* The sole reader is whoever is offered the first partition. */
static void take_offer(sleet_feed *feed, rd_kafka_topic_partition_list_t *offer)
{
    feed->chosen = feed->source->sole && rd_kafka_topic_partition_list_find(offer, feed->source->topic, 0);
    if (!feed->source->sole)
        assign(feed, offer);
    else if (!feed->chosen)
        assign(feed, &(rd_kafka_topic_partition_list_t){0});
}

static void handle_event(sleet_feed *feed, rd_kafka_event_t *event)
{
    switch (rd_kafka_event_type(event)) {
    case RD_KAFKA_EVENT_REBALANCE:
        feed->revoked = rd_kafka_event_error(event) != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        feed->joined = !feed->revoked;
        if (feed->revoked)
            sleet_log(SLEET_LOG_INFO, "%s: handing its partitions back", feed->source->name);
        else
            take_offer(feed, rd_kafka_event_topic_partition_list(event));
        break;
    case RD_KAFKA_EVENT_OFFSET_COMMIT:
        commit_finished(feed, event);
        break;
    case RD_KAFKA_EVENT_ERROR:
        warn(feed, "reading", rd_kafka_event_error_string(event));
        break;
    default:
        break;
    }
}

int64_t sleet_feed_serve(sleet_feed *feed)
{
    rd_kafka_poll(feed->consumer, 0);
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(feed->events, 0));) {
        handle_event(feed, event);
        rd_kafka_event_destroy(event);
    }
    if (feed->chosen && !feed->revoked)
        assign_all(feed);

    int64_t now_ms = sleet_steady_ms();
    if (now_ms < feed->commit_at_ms)
        return feed->commit_at_ms;
    if (!feed->revoked && feed->commits_in_flight == 0)
        commit(feed);
    return now_ms + SERVE_EVERY_MS;
}

bool sleet_feed_joined(const sleet_feed *feed)
{
    return feed->joined;
}

bool sleet_feed_reading(const sleet_feed *feed)
{
    return feed->position_count > 0;
}

bool sleet_feed_caught_up(const sleet_feed *feed)
{
    for (size_t i = 0; i < feed->position_count; i++)
        if (!feed->positions[i].reached_end)
            return false;
    return true;
}

bool sleet_feed_revoked(const sleet_feed *feed)
{
    return feed->revoked;
}

/* librdkafka finishes this commit before it joins again or leaves. */
static void commit_last(sleet_feed *feed)
{
    if (feed->commits_in_flight)
        forget_commits(feed);
    if (!rd_kafka_assignment_lost(feed->consumer))
        commit(feed);
}

void sleet_feed_release(sleet_feed *feed)
{
    commit_last(feed);
    rd_kafka_assign(feed->consumer, NULL);
    feed->position_count = 0;
    feed->revoked = feed->chosen = false;
}

static void advance(sleet_feed *feed, const rd_kafka_message_t *record, bool at_end)
{
    for (size_t i = 0; i < feed->position_count; i++) {
        struct position *position = &feed->positions[i];
        if (position->partition != record->partition)
            continue;
        position->read = at_end ? record->offset : record->offset + 1;
        position->reached_end = position->reached_end || at_end;
    }
}

rd_kafka_message_t *sleet_feed_next(sleet_feed *feed)
{
    for (rd_kafka_message_t *record; (record = rd_kafka_consume_queue(feed->records, 0));) {
        if (++feed->taken % NUDGE_EVERY_RECORDS == 0 && !sleet_kafka_has_queue_backoff())
            sleet_kafka_nudge_fetchers(feed->consumer);
        /* The end of a partition lies past any trailing markers, aborted records and compacted gaps. */
        bool at_end = record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (record->err && !at_end)
            warn(feed, "reading", rd_kafka_message_errstr(record));
        else
            advance(feed, record, at_end);
        if (!record->err)
            return record;
        rd_kafka_message_destroy(record);
    }
    return NULL;
}

void sleet_feed_close(sleet_feed *feed, int64_t deadline_ms)
{
    if (feed->revoked)
        sleet_feed_release(feed);
    else
        commit_last(feed);
    rd_kafka_queue_io_event_enable(feed->events, -1, NULL, 0);
    rd_kafka_queue_io_event_enable(feed->records, -1, NULL, 0);
    rd_kafka_queue_destroy(feed->events);
    rd_kafka_queue_destroy(feed->records);
    sleet_close_consumer_by(feed->consumer, deadline_ms);
    free(feed->positions);
    free(feed);
}
