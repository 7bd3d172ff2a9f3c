#include "notify/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "notify/sender.h"

#define RECORDS_PER_TURN 256
#define WARN_EVERY_MS 10000

/* Counted from the request to stop. Flushing the ledger lies between the two. */
#define STOP_REQUESTS_MS 2500
#define STOP_KAFKA_MS 4500

struct sleet_channel {
    const sleet_topology *topology;
    const sleet_channel_settings *settings;
    char *group;
    sleet_feed_source source;

    _Atomic uint64_t figures[SLEET_FIGURE_COUNT];
    _Atomic int64_t stopped_at_ms; /* 0 until then. */
    _Atomic int64_t resumes_at_ms;
    int wake_fd;
    pthread_t thread;
    bool started;

    /* The thread's own while it runs. */
    sleet_json_reader *reader;
    sleet_backlog backlog;
    sleet_ledger *ledger;
    sleet_sender *sender;
    sleet_feed *feed;
    int64_t warn_at_ms;
};

static void queue_messages(sleet_channel *channel, const sleet_alert *alert, const rd_kafka_message_t *record)
{
    const sleet_channel_settings *settings = channel->settings;
    sleet_buf texts = {0};
    const sleet_notice notice = sleet_notice_of(alert, &texts);
    for (size_t i = 0; i < settings->recipient_count; i++) {
        sleet_str recipient = sleet_str_of(settings->recipients[i]);
        const sleet_str identity[] = {sleet_str_of(settings->id), recipient, alert->id, alert->status,
                                      alert->severity};
        const sleet_str lane[] = {alert->device, recipient};
        sleet_message message = {
            .identity = sleet_digest_of(identity, SLEET_COUNT(identity)),
            .lane = sleet_digest_of(lane, SLEET_COUNT(lane)),
            .partition = record->partition,
            .offset = record->offset,
            .recipient = recipient.data,
        };
        settings->service->compose(settings, &notice, message.recipient, &message.body);
        sleet_backlog_add(&channel->backlog, &message, sleet_steady_ms());
    }
    sleet_buf_free(&texts);
}

static bool is_rebuilt(const rd_kafka_message_t *record)
{
    rd_kafka_headers_t *headers = NULL;
    const void *value = NULL;
    size_t size = 0;
    return !rd_kafka_message_headers(record, &headers) &&
           !rd_kafka_header_get_last(headers, "sleet-rebuilt", &value, &size);
}

static void admit(sleet_channel *channel, const rd_kafka_message_t *record)
{
    sleet_alert alert;
    sleet_error err;
    if (!record->payload || is_rebuilt(record)) {
        channel->figures[SLEET_FIGURE_SKIPPED] += channel->settings->recipient_count;
    } else if (sleet_alert_read(channel->reader, (sleet_str){record->payload, record->len}, &alert, &err)) {
        queue_messages(channel, &alert, record);
    } else {
        sleet_log(
            SLEET_LOG_WARN, "channel %s: skipping the unreadable record at %s/%" PRId32 "/%" PRId64 ": %s",
            channel->settings->id, channel->source.topic, record->partition, record->offset, err.message);
        channel->figures[SLEET_FIGURE_UNREADABLE]++;
    }
}

/* Returns true if it stopped only to give the requests a turn. */
static bool read_records(sleet_channel *channel)
{
    for (size_t i = 0; i < RECORDS_PER_TURN; i++) {
        rd_kafka_message_t *record =
            channel->backlog.count < SLEET_BACKLOG_MESSAGES ? sleet_feed_next(channel->feed) : NULL;
        if (!record)
            return false;
        admit(channel, record);
        rd_kafka_message_destroy(record);
    }
    return true;
}

/* Starts one request at most, since the ledger may take a while. Returns when to call again. */
static int64_t send_next(sleet_channel *channel)
{
    if (sleet_sender_in_flight(channel->sender) == SLEET_REQUESTS_MAX)
        return INT64_MAX;
    sleet_message *message = sleet_backlog_take(&channel->backlog, sleet_steady_ms());
    if (!message)
        return sleet_backlog_due_ms(&channel->backlog);

    /* Asked before every attempt: a twin ahead in the lane, or another replica, may have sent it by now. */
    if (sleet_ledger_has(channel->ledger, message->identity)) {
        sleet_backlog_remove(&channel->backlog, message);
        channel->figures[SLEET_FIGURE_SKIPPED]++;
    } else {
        sleet_sender_post(channel->sender, message);
    }
    return 0;
}

static void retry(sleet_channel *channel, sleet_message *message, const sleet_outcome *outcome)
{
    int64_t now_ms = sleet_steady_ms();
    sleet_backlog_retry(&channel->backlog, message, now_ms);
    if (outcome->verdict != SLEET_FAILED || outcome->retry_after_ms)
        sleet_backlog_hold(&channel->backlog, outcome->retry_after_ms, now_ms);
    if (outcome->retry_after_ms)
        channel->resumes_at_ms = sleet_backlog_due_ms(&channel->backlog);

    bool misconfigured = outcome->verdict == SLEET_MISCONFIGURED;
    bool is_news = misconfigured && !channel->figures[SLEET_FIGURE_MISCONFIGURED];
    if (is_news || now_ms >= channel->warn_at_ms) {
        channel->warn_at_ms = now_ms + WARN_EVERY_MS;
        sleet_log(
            misconfigured ? SLEET_LOG_ERROR : SLEET_LOG_WARN,
            "channel %s: %s; keeping the messages (%zu pending) and trying again: %s", channel->settings->id,
            misconfigured ? "the service refuses its credentials, sender or base_url" : "a request failed",
            channel->backlog.count, outcome->cause);
    }
    if (misconfigured)
        channel->figures[SLEET_FIGURE_MISCONFIGURED] = 1;
    channel->figures[SLEET_FIGURE_RETRIES]++;
}

static void settle(sleet_channel *channel, sleet_message *message, const sleet_outcome *outcome)
{
    if (outcome->verdict == SLEET_ACCEPTED) {
        sleet_ledger_add(channel->ledger, message->identity);
        channel->backlog.holds = 0;
        channel->figures[SLEET_FIGURE_MISCONFIGURED] = 0;
        channel->figures[SLEET_FIGURE_SENT]++;
    } else if (outcome->verdict == SLEET_REFUSED) {
        sleet_log(SLEET_LOG_ERROR, "channel %s: %s will not get the alert at %s/%" PRId32 "/%" PRId64 ": %s",
                  channel->settings->id, message->recipient, channel->source.topic, message->partition,
                  message->offset, outcome->cause);
        channel->figures[SLEET_FIGURE_REFUSED]++;
    } else {
        retry(channel, message, outcome);
        return;
    }
    sleet_backlog_remove(&channel->backlog, message);
}

static void await_requests(sleet_channel *channel, int wake_fd, int64_t until_ms)
{
    int64_t wait_ms = until_ms - sleet_steady_ms();
    sleet_sender_wait(channel->sender, wake_fd, wait_ms > 0 ? (int)wait_ms : 0);
    sleet_outcome outcome;
    for (sleet_message *message; (message = sleet_sender_finished(channel->sender, &outcome));)
        settle(channel, message, &outcome);
}

/* Does all that needs no waiting. Returns when the next turn is due. */
static int64_t take_turn(sleet_channel *channel)
{
    bool more_to_read = !sleet_feed_revoked(channel->feed) && read_records(channel);
    int64_t serve_at_ms = sleet_feed_serve(channel->feed);
    if (!sleet_feed_revoked(channel->feed)) {
        int64_t send_at_ms = send_next(channel);
        if (more_to_read)
            return 0;
        return send_at_ms < serve_at_ms ? send_at_ms : serve_at_ms;
    }

    /* The next owner must find in the ledger whatever is accepted here. */
    if (sleet_sender_in_flight(channel->sender) == 0) {
        sleet_ledger_flush(channel->ledger);
        sleet_feed_release(channel->feed);
        sleet_backlog_clear(&channel->backlog);
    }
    return serve_at_ms;
}

static void *run(void *argument)
{
    sleet_channel *channel = argument;
    for (;;) {
        eventfd_t wakes = 0;
        eventfd_read(channel->wake_fd, &wakes);
        if (channel->stopped_at_ms)
            break;
        int64_t next_turn_ms = take_turn(channel);
        channel->figures[SLEET_FIGURE_PENDING] = channel->backlog.count;
        await_requests(channel, channel->wake_fd, next_turn_ms);
    }

    int64_t give_up_ms = channel->stopped_at_ms + STOP_REQUESTS_MS;
    while (sleet_sender_in_flight(channel->sender) > 0 && sleet_steady_ms() < give_up_ms)
        await_requests(channel, -1, give_up_ms);
    sleet_ledger_flush(channel->ledger);
    if (channel->backlog.count)
        sleet_log(SLEET_LOG_WARN,
                  "channel %s: stopping with %zu messages pending; their alerts stay in Kafka",
                  channel->settings->id, channel->backlog.count);
    sleet_feed_close(channel->feed, channel->stopped_at_ms + STOP_KAFKA_MS);
    return NULL;
}

sleet_channel *sleet_channel_new(const sleet_topology *topology, const char *topic,
                                 const sleet_channel_settings *settings)
{
    sleet_channel *channel = sleet_alloc(1, sizeof *channel);
    channel->topology = topology;
    channel->settings = settings;
    channel->group = sleet_format("%s-notify-%s", topology->name, settings->id);
    channel->source = (sleet_feed_source){&topology->kafka, topic, channel->group, settings->id};
    channel->wake_fd = -1;
    channel->reader = sleet_alert_reader_new();
    channel->backlog.seed = (unsigned)sleet_random();
    channel->backlog.rate = settings->service->rate;
    return channel;
}

bool sleet_channel_start(sleet_channel *channel, sleet_error *err)
{
    const sleet_topology *topology = channel->topology;
    channel->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (channel->wake_fd < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot make an eventfd: %s", strerror(errno));
    channel->sender = sleet_sender_new(channel->settings, err);
    if (!channel->sender)
        return false;
    channel->ledger = sleet_ledger_new(topology->redis_url, topology->name, channel->settings->id, err);
    if (!channel->ledger)
        return false;
    channel->feed = sleet_feed_new(&channel->source, &channel->backlog, channel->wake_fd, err);
    if (!channel->feed)
        return false;

    channel->started = pthread_create(&channel->thread, NULL, run, channel) == 0;
    if (channel->started)
        return true;
    sleet_feed_close(channel->feed, sleet_steady_ms() + STOP_KAFKA_MS);
    return sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
}

void sleet_channel_stop(sleet_channel *channel)
{
    if (!channel->started || channel->stopped_at_ms)
        return;
    channel->stopped_at_ms = sleet_steady_ms();
    eventfd_write(channel->wake_fd, 1);
}

void sleet_channel_free(sleet_channel *channel)
{
    if (!channel)
        return;
    sleet_channel_stop(channel);
    if (channel->started)
        pthread_join(channel->thread, NULL);
    sleet_sender_free(channel->sender);
    sleet_ledger_free(channel->ledger);
    sleet_backlog_clear(&channel->backlog);
    sleet_json_reader_free(channel->reader);
    if (channel->wake_fd >= 0)
        close(channel->wake_fd);
    free(channel->group);
    free(channel);
}

uint64_t sleet_channel_read(const sleet_channel *channel, sleet_channel_figure figure)
{
    return channel->figures[figure];
}

int64_t sleet_channel_resumes_at_ms(const sleet_channel *channel)
{
    return channel->resumes_at_ms;
}

const sleet_feed_source *sleet_channel_source(const sleet_channel *channel)
{
    return &channel->source;
}
