#include "notify/channel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

#define REMEMBER_MS (7 * 86400000LL)

struct sleet_channel {
    const sleet_channel_settings *settings;
    char *group;
    char *name;
    sleet_feed_source source;
    sleet_json_reader *reader;
    sleet_courier *courier;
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
        sleet_backlog_add(sleet_courier_backlog(channel->courier), &message, sleet_steady_ms());
    }
    sleet_buf_free(&texts);
}

static bool admit(void *owner, const rd_kafka_message_t *record)
{
    sleet_channel *channel = owner;
    sleet_alert alert;
    sleet_error err;
    if (sleet_alert_read(channel->reader, (sleet_str){record->payload, record->len}, &alert, &err))
        queue_messages(channel, &alert, record);
    else
        sleet_courier_skip(channel->courier, record, &err);
    return true;
}

static void attempted(void *owner, const sleet_message *message, const sleet_outcome *outcome)
{
    const sleet_channel *channel = owner;
    if (outcome && outcome->verdict == SLEET_REFUSED)
        sleet_log(SLEET_LOG_ERROR, "%s: %s will not get the alert at %s/%" PRId32 "/%" PRId64 ": %s",
                  channel->name, *message->recipient ? message->recipient : "it", channel->source.topic,
                  message->partition, message->offset, outcome->cause);
}

sleet_channel *sleet_channel_new(const sleet_topology *topology, const char *topic,
                                 const sleet_channel_settings *settings)
{
    sleet_channel *channel = sleet_alloc(1, sizeof *channel);
    channel->settings = settings;
    channel->group = sleet_format("%s-notify-%s", topology->name, settings->id);
    channel->name = sleet_format("channel %s", settings->id);
    channel->source = (sleet_feed_source){&topology->kafka, topic, channel->group, channel->name};
    channel->reader = sleet_alert_reader_new();
    channel->courier = sleet_courier_new(&(sleet_errand){
        .topology = topology,
        .id = settings->id,
        .source = &channel->source,
        .endpoint = sleet_service_endpoint(settings),
        .pace = settings->service->pace,
        .remember_ms = REMEMBER_MS,
        .owner = channel,
        .admit = admit,
        .attempted = attempted,
    });
    return channel;
}

void sleet_channel_free(sleet_channel *channel)
{
    if (!channel)
        return;
    sleet_courier_free(channel->courier);
    sleet_json_reader_free(channel->reader);
    free(channel->group);
    free(channel->name);
    free(channel);
}

sleet_courier *sleet_channel_courier(const sleet_channel *channel)
{
    return channel->courier;
}
