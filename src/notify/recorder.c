#include "notify/recorder.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "notify/incidents.h"

/* From this many incidents on, a batch waits a little for their further alerts. */
#define STORM_NOTES 256
#define STORM_GATHER_MS 1000
#define BATCH_BYTES (32 << 20)
#define READ_RECORDS 1024
#define PATIENCE_MS 1000
#define RETRY_MS 1000
#define EXPIRE_EVERY_MS 3600000
#define STOP_KAFKA_MS 3000

struct start {
    int32_t partition;
    int64_t offset;
};

struct sleet_recorder {
    const sleet_alert_topic *topic;
    char *group;
    sleet_subscription_source source;
    int wake_fd;
    _Atomic bool stopping;
    pthread_t thread;
    bool started;

    /* The thread's own while it runs. */
    sleet_backlog no_messages;
    sleet_subscription *subscription;
    sleet_intake intake;
    sleet_incidents *incidents;
    sleet_controls controls;
    rd_kafka_message_t *records[READ_RECORDS];
    size_t record_count;
    size_t noted_count; /* Those records are in the batch, and destroyed. */
    sleet_incident_batch batch;
    sleet_buf starts; /* Of struct start, for all that is read and not yet recorded. */
    int64_t gather_until_ms;
    int64_t due_ms; /* To try again, or to expire incidents. */
    bool failing;
};

static int64_t oldest(void *context, int32_t partition)
{
    const sleet_buf *starts = &((const sleet_recorder *)context)->starts;
    for (size_t i = starts->len / sizeof(struct start); i-- > 0;)
        if (((const struct start *)starts->data)[i].partition == partition)
            return ((const struct start *)starts->data)[i].offset;
    return INT64_MAX;
}

static void drop_batch(sleet_recorder *recorder)
{
    while (recorder->noted_count < recorder->record_count)
        rd_kafka_message_destroy(recorder->records[recorder->noted_count++]);
    sleet_incident_batch_clear(&recorder->batch);
    sleet_buf_free(&recorder->starts);
}

static sleet_held_by hold_of(const sleet_recorder *recorder, const sleet_alert *alert, int64_t now_ms)
{
    if (sleet_policy_defrosts(recorder->topic->policy, alert, sleet_alert_at_ms(alert, now_ms)))
        return SLEET_HELD_BY_DEFROST;
    return sleet_controls_silence(&recorder->controls, alert, now_ms) ? SLEET_HELD_BY_SILENCE
                                                                      : SLEET_HELD_BY_NOTHING;
}

static void read_records(sleet_recorder *recorder)
{
    recorder->record_count = recorder->noted_count = 0;
    if (recorder->starts.len == 0)
        recorder->gather_until_ms = sleet_steady_ms() + STORM_GATHER_MS;
    for (rd_kafka_message_t *next;
         recorder->record_count < READ_RECORDS && (next = sleet_subscription_next(recorder->subscription));) {
        if (oldest(recorder, next->partition) == INT64_MAX)
            sleet_buf_append(&recorder->starts, &(struct start){next->partition, next->offset},
                             sizeof(struct start));
        recorder->records[recorder->record_count++] = next;
    }
}

/* Records that are no alerts are passed over. The channels warn of them. */
static bool note_records(sleet_recorder *recorder, sleet_error *err)
{
    int64_t now_ms = sleet_wall_ms();
    if (recorder->noted_count < recorder->record_count &&
        !sleet_incidents_controls(recorder->incidents, &recorder->controls, err))
        return false;
    while (recorder->noted_count < recorder->record_count) {
        rd_kafka_message_t *record = recorder->records[recorder->noted_count];
        sleet_alert alert;
        if (record->payload && sleet_intake_read(&recorder->intake, record, &alert, err)) {
            sleet_incident_batch_add(&recorder->batch, &alert, hold_of(recorder, &alert, now_ms), now_ms);
            if (sleet_published_ms(record) < recorder->controls.reset_ms)
                sleet_incident_batch_withdraw(&recorder->batch, &alert);
        } else if (record->payload && err->kind != SLEET_ERR_INPUT) {
            return false;
        }
        rd_kafka_message_destroy(record);
        recorder->noted_count++;
    }
    return true;
}

static bool is_gathering(const sleet_recorder *recorder)
{
    return recorder->batch.count >= STORM_NOTES && recorder->batch.bytes < BATCH_BYTES &&
           sleet_steady_ms() < recorder->gather_until_ms;
}

/* Returns when to call again. */
static int64_t take_turn(sleet_recorder *recorder)
{
    bool may_read = !recorder->failing && recorder->batch.recorded == 0;
    if (may_read)
        read_records(recorder);
    if ((recorder->failing || recorder->starts.len == 0) && sleet_steady_ms() < recorder->due_ms)
        return recorder->due_ms;

    sleet_error err;
    bool more = false;
    bool ok = note_records(recorder, &err);
    if (ok && may_read && is_gathering(recorder))
        return recorder->record_count ? 0 : recorder->gather_until_ms;
    ok = ok && sleet_incidents_record(recorder->incidents, &recorder->batch,
                                      recorder->topic->policy->history_ms, &more, &err);
    if (!ok && !recorder->failing)
        sleet_log(SLEET_LOG_WARN, "incidents: cannot record them for now; they wait in Kafka: %s",
                  err.message);
    recorder->failing = !ok;
    recorder->due_ms = sleet_steady_ms() + (ok && !more ? EXPIRE_EVERY_MS : RETRY_MS);
    if (!ok)
        return recorder->due_ms;
    if (recorder->batch.recorded == recorder->batch.count)
        drop_batch(recorder);
    return 0;
}

static void *run(void *argument)
{
    sleet_recorder *recorder = argument;
    for (;;) {
        eventfd_t wakes = 0;
        eventfd_read(recorder->wake_fd, &wakes);
        if (recorder->stopping)
            break;
        int64_t due_ms = take_turn(recorder);
        due_ms = sleet_earlier(due_ms, sleet_subscription_serve(recorder->subscription));
        if (sleet_subscription_revoked(recorder->subscription)) {
            sleet_subscription_release(recorder->subscription);
            drop_batch(recorder);
        }
        poll(&(struct pollfd){.fd = recorder->wake_fd, .events = POLLIN}, 1,
             (int)sleet_later(due_ms - sleet_steady_ms(), 0));
    }
    /* Its records must be destroyed before the consumer, and would then no longer hold commits back. */
    if (recorder->starts.len)
        sleet_subscription_release(recorder->subscription);
    drop_batch(recorder);
    sleet_subscription_close(recorder->subscription, sleet_steady_ms() + STOP_KAFKA_MS);
    return NULL;
}

static bool start(sleet_recorder *recorder, sleet_error *err)
{
    if (recorder->wake_fd < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot make an eventfd: %s", strerror(errno));
    recorder->incidents = sleet_incidents_new(recorder->topic->topology, PATIENCE_MS, err);
    if (recorder->incidents)
        recorder->subscription =
            sleet_subscription_new(&recorder->source, &recorder->no_messages, recorder->wake_fd, err);
    if (!recorder->subscription)
        return false;
    recorder->started = pthread_create(&recorder->thread, NULL, run, recorder) == 0;
    if (!recorder->started)
        sleet_subscription_close(recorder->subscription, sleet_steady_ms() + STOP_KAFKA_MS);
    return recorder->started || sleet_fail(err, SLEET_ERR_FATAL, "cannot start the recorder of incidents");
}

sleet_recorder *sleet_recorder_start(const sleet_alert_topic *topic, sleet_error *err)
{
    sleet_recorder *recorder = sleet_alloc(1, sizeof *recorder);
    recorder->topic = topic;
    recorder->group = sleet_format("%s-incidents", topic->topology->name);
    recorder->source = (sleet_subscription_source){.kafka = &topic->topology->kafka,
                                                   .topic = topic->name,
                                                   .group = recorder->group,
                                                   .name = "incidents",
                                                   .oldest = oldest,
                                                   .context = recorder};
    recorder->intake = sleet_intake_open(topic);
    recorder->due_ms = sleet_steady_ms() + EXPIRE_EVERY_MS;
    recorder->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (start(recorder, err))
        return recorder;
    sleet_recorder_free(recorder);
    return NULL;
}

void sleet_recorder_free(sleet_recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->started) {
        recorder->stopping = true;
        eventfd_write(recorder->wake_fd, 1);
        pthread_join(recorder->thread, NULL);
    }
    if (recorder->wake_fd >= 0)
        close(recorder->wake_fd);
    sleet_controls_clear(&recorder->controls);
    sleet_incidents_free(recorder->incidents);
    sleet_intake_close(&recorder->intake);
    free(recorder->group);
    free(recorder);
}

const sleet_subscription_source *sleet_recorder_source(const sleet_recorder *recorder)
{
    return &recorder->source;
}
