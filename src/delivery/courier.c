#include "delivery/courier.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <sleet/state.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/metrics.h"

#define RECORDS_PER_TURN 256
#define WARN_EVERY_MS 10000
#define TROUBLE_MINUTES_MAX 5

/* Counted from the request to stop. Flushing the ledger lies between the two. */
#define STOP_REQUESTS_MS 2500
#define STOP_KAFKA_MS 4500

struct sleet_courier {
    sleet_errand errand;

    _Atomic uint64_t figures[SLEET_FIGURE_COUNT];
    _Atomic int64_t stopped_at_ms; /* 0 until then. */
    _Atomic int64_t resumes_at_ms;
    _Atomic int64_t well_at_ms;
    int wake_fd;
    pthread_t thread;
    bool started;

    /* The thread's own while it runs. */
    sleet_backlog backlog;
    sleet_ledger *ledger; /* May be NULL. */
    sleet_sender *sender;
    sleet_subscription *subscription;
    rd_kafka_message_t *waiting; /* Read, but not yet admitted. */
    bool failing;                /* The last request failed. */
    int64_t warn_at_ms;
};

bool sleet_record_is_rebuilt(const rd_kafka_message_t *record)
{
    rd_kafka_headers_t *headers = NULL;
    const void *value = NULL;
    size_t size = 0;
    return !rd_kafka_message_headers(record, &headers) &&
           !rd_kafka_header_get_last(headers, "sleet-rebuilt", &value, &size);
}

static bool offer(sleet_courier *courier, const rd_kafka_message_t *record)
{
    const sleet_errand *errand = &courier->errand;
    if (record->payload && !sleet_record_is_rebuilt(record))
        return errand->admit(errand->owner, record);
    if (record->payload && errand->rebuilt)
        errand->rebuilt(errand->owner, record);
    courier->figures[SLEET_FIGURE_SKIPPED]++;
    return true;
}

/* Returns true if it stopped only to give the requests a turn. */
static bool read_records(sleet_courier *courier)
{
    for (size_t i = 0; i < RECORDS_PER_TURN; i++) {
        if (!courier->waiting && courier->backlog.count < SLEET_BACKLOG_MESSAGES)
            courier->waiting = sleet_subscription_next(courier->subscription);
        if (!courier->waiting || !offer(courier, courier->waiting))
            return false;
        rd_kafka_message_destroy(courier->waiting);
        courier->waiting = NULL;
    }
    return true;
}

static void report(const sleet_courier *courier, const sleet_message *message, const sleet_outcome *outcome)
{
    if (courier->errand.attempted)
        courier->errand.attempted(courier->errand.owner, message, outcome);
}

/* Returns when to call again. */
static int64_t send_due(sleet_courier *courier)
{
    size_t room = courier->errand.endpoint.concurrency - sleet_sender_in_flight(courier->sender);
    if (room == 0)
        return INT64_MAX;
    sleet_message *messages[SLEET_REQUESTS_MAX];
    sleet_digest identities[SLEET_REQUESTS_MAX];
    size_t count = 0;
    int64_t now_ms = sleet_steady_ms();
    for (; count < room && (messages[count] = sleet_backlog_take(&courier->backlog, now_ms)); count++)
        identities[count] = messages[count]->identity;
    if (count == 0)
        return sleet_backlog_due_ms(&courier->backlog);

    /* Asked before every attempt: a twin ahead in the lane, or another replica, may have sent it by now. */
    bool sent[SLEET_REQUESTS_MAX] = {0};
    if (courier->ledger)
        sleet_ledger_find(courier->ledger, identities, count, sent);
    for (size_t i = 0; i < count; i++) {
        if (sent[i]) {
            report(courier, messages[i], NULL);
            sleet_backlog_skip(&courier->backlog, messages[i]);
            courier->figures[SLEET_FIGURE_SKIPPED]++;
        } else {
            sleet_sender_post(courier->sender, messages[i]);
        }
    }
    return 0;
}

static void retry(sleet_courier *courier, sleet_message *message, const sleet_outcome *outcome)
{
    int64_t now_ms = sleet_steady_ms();
    sleet_backlog_retry(&courier->backlog, message, now_ms);
    if (outcome->verdict != SLEET_FAILED || outcome->retry_after_ms)
        sleet_backlog_hold(&courier->backlog, outcome->retry_after_ms, now_ms);
    if (outcome->retry_after_ms)
        courier->resumes_at_ms = sleet_backlog_due_ms(&courier->backlog);

    bool misconfigured = outcome->verdict == SLEET_MISCONFIGURED;
    bool is_news = misconfigured && !courier->figures[SLEET_FIGURE_MISCONFIGURED];
    if (is_news || now_ms >= courier->warn_at_ms) {
        courier->warn_at_ms = now_ms + WARN_EVERY_MS;
        sleet_log(misconfigured ? SLEET_LOG_ERROR : SLEET_LOG_WARN,
                  "%s: %s; keeping the messages (%zu pending) and trying again: %s",
                  courier->errand.source->name,
                  misconfigured ? "the service refuses its credentials, sender or URL" : "a request failed",
                  courier->backlog.count, outcome->cause);
    }
    if (misconfigured)
        courier->figures[SLEET_FIGURE_MISCONFIGURED] = 1;
    courier->figures[SLEET_FIGURE_RETRIES]++;
    courier->failing = true;
}

static void settle_accepted(sleet_courier *courier, sleet_message *message)
{
    if (courier->ledger)
        sleet_ledger_add(courier->ledger, message->identity);
    sleet_backlog_remove(&courier->backlog, message);
    courier->backlog.holds = 0;
    courier->failing = false;
    courier->figures[SLEET_FIGURE_MISCONFIGURED] = 0;
    courier->figures[SLEET_FIGURE_SENT]++;
}

static void settle_refused(sleet_courier *courier, sleet_message **messages, size_t count)
{
    const sleet_errand *errand = &courier->errand;
    sleet_error err;
    if (!errand->keep_refusals || errand->keep_refusals(errand->owner, &err)) {
        for (size_t i = 0; i < count; i++)
            sleet_backlog_remove(&courier->backlog, messages[i]);
        courier->figures[SLEET_FIGURE_REFUSED] += count;
        return;
    }
    sleet_outcome outcome = {.verdict = SLEET_UNAVAILABLE};
    sleet_outcome_quote(&outcome, sleet_str_of(err.message), NULL);
    for (size_t i = 0; i < count; i++)
        retry(courier, messages[i], &outcome);
}

static void await_requests(sleet_courier *courier, int wake_fd, int64_t until_ms)
{
    const sleet_errand *errand = &courier->errand;
    int64_t wait_ms = until_ms - sleet_steady_ms();
    sleet_sender_wait(courier->sender, wake_fd, wait_ms > 0 ? (int)wait_ms : 0);

    sleet_message *refused[SLEET_REQUESTS_MAX];
    size_t refused_count = 0;
    sleet_outcome outcome;
    for (sleet_message *message; (message = sleet_sender_finished(courier->sender, &outcome));) {
        bool may_be_its_fault = outcome.verdict == SLEET_FAILED || outcome.verdict == SLEET_MISCONFIGURED;
        if (may_be_its_fault && errand->strikes &&
            sleet_message_strike(message, courier->figures[SLEET_FIGURE_SENT]) >= errand->strikes)
            outcome.verdict = SLEET_REFUSED;
        report(courier, message, &outcome);
        if (outcome.verdict == SLEET_ACCEPTED)
            settle_accepted(courier, message);
        else if (outcome.verdict == SLEET_REFUSED)
            refused[refused_count++] = message;
        else
            retry(courier, message, &outcome);
    }
    if (refused_count)
        settle_refused(courier, refused, refused_count);
}

static void let_go(sleet_courier *courier)
{
    if (courier->errand.revoked)
        courier->errand.revoked(courier->errand.owner);
    if (courier->waiting)
        rd_kafka_message_destroy(courier->waiting);
    courier->waiting = NULL;
    /* The next owner must find in the ledger whatever is accepted here. */
    if (courier->ledger)
        sleet_ledger_flush(courier->ledger);
}

/* Does all that needs no waiting. Returns when the next turn is due. */
static int64_t take_turn(sleet_courier *courier)
{
    int64_t due_ms = INT64_MAX;
    if (!sleet_subscription_revoked(courier->subscription)) {
        bool more_to_read = read_records(courier);
        if (courier->errand.turn)
            due_ms = courier->errand.turn(courier->errand.owner, more_to_read);
        if (more_to_read)
            due_ms = 0;
    }
    due_ms = sleet_earlier(due_ms, sleet_subscription_serve(courier->subscription));
    if (!sleet_subscription_revoked(courier->subscription))
        return sleet_earlier(due_ms, send_due(courier));

    if (sleet_sender_in_flight(courier->sender) == 0) {
        let_go(courier);
        sleet_subscription_release(courier->subscription);
        sleet_backlog_clear(&courier->backlog);
    }
    return due_ms;
}

static void *run(void *argument)
{
    sleet_courier *courier = argument;
    for (;;) {
        eventfd_t wakes = 0;
        eventfd_read(courier->wake_fd, &wakes);
        if (courier->stopped_at_ms)
            break;
        int64_t next_turn_ms = take_turn(courier);
        courier->figures[SLEET_FIGURE_PENDING] = courier->backlog.count;
        if (sleet_subscription_joined(courier->subscription) && !(courier->failing && courier->backlog.count))
            courier->well_at_ms = sleet_steady_ms();
        await_requests(courier, courier->wake_fd, next_turn_ms);
    }

    int64_t give_up_ms = courier->stopped_at_ms + STOP_REQUESTS_MS;
    while (sleet_sender_in_flight(courier->sender) > 0 && sleet_steady_ms() < give_up_ms)
        await_requests(courier, -1, give_up_ms);
    let_go(courier);
    if (courier->backlog.count)
        sleet_log(SLEET_LOG_WARN, "%s: stopping with %zu messages pending; their records stay in Kafka",
                  courier->errand.source->name, courier->backlog.count);
    sleet_subscription_close(courier->subscription, courier->stopped_at_ms + STOP_KAFKA_MS);
    return NULL;
}

sleet_courier *sleet_courier_new(const sleet_errand *errand)
{
    sleet_courier *courier = sleet_alloc(1, sizeof *courier);
    courier->errand = *errand;
    courier->wake_fd = -1;
    courier->well_at_ms = sleet_steady_ms();
    courier->backlog.seed = (unsigned)sleet_random();
    courier->backlog.pace = errand->pace;
    return courier;
}

static bool start(sleet_courier *courier, sleet_error *err)
{
    const sleet_errand *errand = &courier->errand;
    courier->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (courier->wake_fd < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot make an eventfd: %s", strerror(errno));
    courier->sender = sleet_sender_new(&errand->endpoint, err);
    if (!courier->sender)
        return false;
    if (errand->remember_ms) {
        courier->ledger = sleet_ledger_new(errand->topology->redis_url, errand->topology->name,
                                           courier->errand.source->name, errand->remember_ms, err);
        if (!courier->ledger)
            return false;
    }
    courier->subscription =
        sleet_subscription_new(courier->errand.source, &courier->backlog, courier->wake_fd, err);
    if (!courier->subscription)
        return false;

    courier->started = pthread_create(&courier->thread, NULL, run, courier) == 0;
    if (courier->started)
        return true;
    sleet_subscription_close(courier->subscription, sleet_steady_ms() + STOP_KAFKA_MS);
    return sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
}

bool sleet_courier_start(sleet_courier *courier, sleet_error *err)
{
    return start(courier, err) || sleet_error_prefix(err, "%s", courier->errand.source->name);
}

void sleet_courier_stop(sleet_courier *courier)
{
    if (!courier->started || courier->stopped_at_ms)
        return;
    courier->stopped_at_ms = sleet_steady_ms();
    eventfd_write(courier->wake_fd, 1);
}

void sleet_courier_free(sleet_courier *courier)
{
    if (!courier)
        return;
    sleet_courier_stop(courier);
    if (courier->started)
        pthread_join(courier->thread, NULL);
    sleet_sender_free(courier->sender);
    sleet_ledger_free(courier->ledger);
    sleet_backlog_clear(&courier->backlog);
    if (courier->wake_fd >= 0)
        close(courier->wake_fd);
    free(courier);
}

sleet_backlog *sleet_courier_backlog(sleet_courier *courier)
{
    return &courier->backlog;
}

sleet_subscription *sleet_courier_subscription(sleet_courier *courier)
{
    return courier->subscription;
}

sleet_ledger *sleet_courier_ledger(sleet_courier *courier)
{
    return courier->ledger;
}

void sleet_courier_skip(sleet_courier *courier, const rd_kafka_message_t *record, const sleet_error *why)
{
    const sleet_subscription_source *source = courier->errand.source;
    sleet_log(SLEET_LOG_WARN, "%s: skipping the unreadable record at %s/%" PRId32 "/%" PRId64 ": %s",
              source->name, source->topic, record->partition, record->offset, why->message);
    courier->figures[SLEET_FIGURE_UNREADABLE]++;
}

uint64_t sleet_courier_read(const sleet_courier *courier, sleet_figure figure)
{
    return courier->figures[figure];
}

const sleet_subscription_source *sleet_courier_source(const sleet_courier *courier)
{
    return courier->errand.source;
}

int64_t sleet_courier_resumes_at_ms(const sleet_courier *courier)
{
    return courier->resumes_at_ms;
}

bool sleet_courier_working(const sleet_courier *courier, sleet_buf *why)
{
    if (courier->figures[SLEET_FIGURE_MISCONFIGURED] && courier->figures[SLEET_FIGURE_PENDING])
        sleet_buf_printf(why, "%s: the service refuses its settings", courier->errand.source->name);
    else if (sleet_steady_ms() - courier->well_at_ms > TROUBLE_MINUTES_MAX * 60000)
        sleet_buf_printf(why, "%s has been unable to read or send for over %d minutes",
                         courier->errand.source->name, TROUBLE_MINUTES_MAX);
    else
        return true;
    return false;
}

void sleet_courier_metrics(sleet_courier *const *couriers, size_t count, const char *label,
                           const sleet_figure_family *families, sleet_buf *page)
{
    for (sleet_figure figure = 0; count > 0 && figure < SLEET_FIGURE_COUNT; figure++) {
        const char *name = families[figure].name;
        sleet_metric_family(page, name, figure < SLEET_FIGURE_PENDING ? "counter" : "gauge",
                            families[figure].help);
        for (size_t i = 0; i < count; i++)
            sleet_metric_sample(page, name, label, couriers[i]->errand.id,
                                (double)couriers[i]->figures[figure]);
    }
}
