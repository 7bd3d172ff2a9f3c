#include "notify/channel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/time_units.h"
#include "notify/keeper.h"

#define REMEMBER_MS (7 * 86400000LL)
#define PATIENCE_MS 1000

/* How old the controls may be when something is decided, and at other times. */
#define FRESH_MS 10
#define POLL_MS 1000

/* Unread records may resolve what is about to be told, so letters wait for them, but no longer than this. */
#define CATCH_UP_MS 5000

/* Messages that the ledger knows and the planner does not lie right behind the committed offsets. */
#define LEDGER_MISSES_MAX 1024

struct sleet_channel {
    const sleet_channel_settings *settings;
    sleet_audience audience;
    char *group;
    char *name;
    sleet_subscription_source source;
    sleet_courier *courier;
    _Atomic bool hurry;

    /* The courier's thread's own. */
    sleet_intake intake;
    sleet_keeper keeper;
    bool revoked;        /* The planner only holds the last commit back. */
    sleet_place put_off; /* A record that will be offered again, unless its offset is INT64_MAX. */
    int64_t behind_since_ms;
    int64_t hurried_ms;
    int64_t warn_at_ms;
    unsigned ledger_misses;
    bool misconfigured;
};

static int64_t oldest(void *context, int32_t partition)
{
    const sleet_channel *channel = context;
    int64_t put_off = channel->put_off.partition == partition ? channel->put_off.offset : INT64_MAX;
    return channel->keeper.planner
               ? sleet_earlier(put_off, sleet_planner_oldest(channel->keeper.planner, partition))
               : put_off;
}

/* Another replica may plan between two turns of this one's, so each starts from Redis. */
static void end_revoked_turn(sleet_channel *channel)
{
    if (!channel->revoked)
        return;
    sleet_keeper_release(&channel->keeper);
    channel->revoked = false;
    channel->put_off.offset = INT64_MAX;
    channel->behind_since_ms = 0;
}

static sleet_planner *ready_planner(sleet_channel *channel, int64_t fresh_ms)
{
    end_revoked_turn(channel);
    sleet_keeper_refresh(&channel->keeper, fresh_ms);
    return channel->keeper.planner;
}

static sleet_digest identity_of(const sleet_channel *channel, const char *address, const sleet_alert *alert)
{
    const sleet_str parts[] = {sleet_str_of(channel->settings->id), sleet_str_of(address), alert->id,
                               alert->status, alert->severity};
    return sleet_digest_of(parts, SLEET_COUNT(parts));
}

/* A channel with no saved planner may still have a ledger. Returns false if nobody is in it. */
static bool find_in_ledger(sleet_channel *channel, const sleet_alert *alert, bool *known)
{
    if (!channel->keeper.is_new || channel->ledger_misses >= LEDGER_MISSES_MAX)
        return false;
    sleet_digest identities[SLEET_LEDGER_BATCH];
    for (size_t i = 0; i < channel->audience.count; i++)
        identities[i] = identity_of(channel, channel->audience.recipients[i].address, alert);
    sleet_ledger_find(sleet_courier_ledger(channel->courier), identities, channel->audience.count, known);
    bool found = memchr(known, true, channel->audience.count) != NULL;
    channel->ledger_misses = found ? 0 : channel->ledger_misses + 1;
    return found;
}

static sleet_place place_of(const rd_kafka_message_t *record)
{
    return (sleet_place){record->partition, record->offset, sleet_published_ms(record)};
}

static bool put_off(sleet_channel *channel, const rd_kafka_message_t *record, const char *why)
{
    channel->put_off = place_of(record);
    if (sleet_steady_ms() >= channel->warn_at_ms) {
        channel->warn_at_ms = sleet_steady_ms() + MINUTE_MS;
        sleet_log(SLEET_LOG_WARN, "%s: alerts wait in Kafka: %s", channel->name, why);
    }
    return false;
}

static bool admit(void *owner, const rd_kafka_message_t *record)
{
    sleet_channel *channel = owner;
    sleet_planner *planner = ready_planner(channel, FRESH_MS);
    sleet_alert alert;
    sleet_error err;
    bool known[SLEET_LEDGER_BATCH];
    channel->put_off.offset = INT64_MAX;
    if (sleet_intake_read(&channel->intake, record, &alert, &err))
        return sleet_planner_hear(planner, &alert, place_of(record),
                                  find_in_ledger(channel, &alert, known) ? known : NULL) ||
               put_off(channel, record, "too many incidents have yet to be told");
    if (err.kind != SLEET_ERR_INPUT)
        return put_off(channel, record, err.message);
    sleet_courier_skip(channel->courier, record, &err);
    return true;
}

static void rebuilt(void *owner, const rd_kafka_message_t *record)
{
    sleet_channel *channel = owner;
    sleet_alert alert;
    sleet_error err;
    if (sleet_intake_read(&channel->intake, record, &alert, &err))
        sleet_planner_recall(ready_planner(channel, POLL_MS), &alert, place_of(record));
}

static sleet_digest identify(const sleet_channel *channel, const sleet_letter *letter,
                             const sleet_notice *notice)
{
    for (const sleet_item *item = letter->items; item < letter->items + letter->item_count; item++)
        if (item->is_reminder || item->is_escalation || item->may_repeat)
            return (sleet_digest){sleet_random(), sleet_random()};
    const sleet_alert group = {.id = notice->id};
    return identity_of(channel, letter->recipient->address,
                       letter->item_count == 1 ? notice->alerts : &group);
}

static void post(sleet_channel *channel, sleet_letter *letter)
{
    sleet_buf texts = {0};
    const sleet_notice notice = sleet_summarise(letter->items, letter->item_count, &texts);
    sleet_message message = {
        .identity = identify(channel, letter, &notice),
        .partition = RD_KAFKA_PARTITION_UA,
        .recipient = letter->recipient->address,
        .context = letter,
    };
    message.lane = message.identity;
    sleet_buf_append(&message.note, notice.subject.data, notice.subject.len);
    channel->settings->service->compose(channel->settings, &notice, message.recipient, &message.body);
    sleet_backlog_add(sleet_courier_backlog(channel->courier), &message, sleet_steady_ms());
    sleet_buf_free(&texts);
}

static bool is_catching_up(sleet_channel *channel, bool more_to_read)
{
    int64_t now_ms = sleet_steady_ms();
    bool is_behind =
        more_to_read || !sleet_subscription_caught_up(sleet_courier_subscription(channel->courier));
    if (!is_behind)
        channel->behind_since_ms = 0;
    else if (!channel->behind_since_ms)
        channel->behind_since_ms = now_ms;
    return is_behind && now_ms - channel->behind_since_ms < CATCH_UP_MS;
}

static int64_t turn(void *owner, bool more_to_read)
{
    sleet_channel *channel = owner;
    sleet_keeper *keeper = &channel->keeper;
    end_revoked_turn(channel);
    if (channel->hurry && sleet_steady_ms() >= channel->hurried_ms + POLL_MS) {
        channel->hurried_ms = sleet_steady_ms();
        sleet_keeper_hurry(keeper);
        keeper->refreshed_ms = 0;
    }
    if (!sleet_subscription_reading(sleet_courier_subscription(channel->courier)))
        return INT64_MAX;

    bool is_due = keeper->planner && sleet_planner_due_ms(keeper->planner) <= sleet_wall_ms();
    sleet_planner *planner = ready_planner(channel, is_due ? FRESH_MS : POLL_MS);
    bool may_send = !is_catching_up(channel, more_to_read) && !keeper->outvoted;
    for (sleet_letter *letter; may_send && (letter = sleet_planner_take(planner));)
        post(channel, letter);

    /* Before those letters go, so that a successor knows that they may have. */
    sleet_keeper_save(keeper);
    int64_t wait_ms = may_send ? sleet_planner_due_ms(planner) - sleet_wall_ms() : POLL_MS;
    return sleet_steady_ms() + sleet_earlier(wait_ms, POLL_MS);
}

static void record_refusal(sleet_channel *channel, const sleet_message *message, const sleet_outcome *outcome)
{
    const sleet_refusal refusal = {
        .at_ms = sleet_wall_ms(),
        .channel = sleet_str_of(channel->settings->id),
        .recipient = sleet_str_of(message->recipient),
        .subject = sleet_buf_str(&message->note),
        .cause = sleet_str_of(outcome->cause),
    };
    sleet_error err;
    if (!sleet_incidents_refuse(channel->keeper.incidents, &refusal, &err))
        sleet_log(SLEET_LOG_WARN, "%s: cannot record a refusal: %s", channel->name, err.message);
}

static void attempted(void *owner, const sleet_message *message, const sleet_outcome *outcome)
{
    sleet_channel *channel = owner;
    bool sent = outcome && outcome->verdict == SLEET_ACCEPTED;
    bool refused = outcome && outcome->verdict == SLEET_REFUSED;
    bool misconfigured = outcome && outcome->verdict == SLEET_MISCONFIGURED;
    if (refused)
        sleet_log(SLEET_LOG_ERROR, "%s: %s will not get \"%.*s\": %s", channel->name,
                  *message->recipient ? message->recipient : "it", (int)message->note.len, message->note.data,
                  outcome->cause);
    if (refused || (misconfigured && !channel->misconfigured))
        record_refusal(channel, message, outcome);
    channel->misconfigured = misconfigured || (channel->misconfigured && !sent);
    if (!outcome || sent || refused) {
        channel->keeper.situation.now_ms = sleet_wall_ms();
        sleet_planner_settle(channel->keeper.planner, message->context, sent);
    }
}

static void revoked(void *owner)
{
    sleet_channel *channel = owner;
    sleet_keeper_save(&channel->keeper);
    channel->revoked = true;
}

sleet_channel *sleet_channel_new(const sleet_alert_topic *topic, const sleet_channel_settings *settings,
                                 sleet_audience audience, sleet_error *err)
{
    const sleet_topology *topology = topic->topology;
    sleet_channel *channel = sleet_alloc(1, sizeof *channel);
    channel->settings = settings;
    channel->audience = audience;
    channel->group = sleet_format("%s-notify-%s", topology->name, settings->id);
    channel->name = sleet_format("channel %s", settings->id);
    channel->source = (sleet_subscription_source){.kafka = &topology->kafka,
                                                  .topic = topic->name,
                                                  .group = channel->group,
                                                  .name = channel->name,
                                                  .sole = true,
                                                  .oldest = oldest,
                                                  .context = channel};
    channel->intake = sleet_intake_open(topic);
    channel->put_off.offset = INT64_MAX;
    channel->keeper = (sleet_keeper){
        .incidents = sleet_incidents_new(topology, PATIENCE_MS, err),
        .topology = topology->name,
        .channel = settings->id,
        .situation = {.policy = topic->policy,
                      .cooldowns = topic->cooldowns,
                      .recipients = audience.recipients,
                      .recipient_count = audience.count,
                      .per_incident = settings->service->per_incident},
    };
    channel->courier = sleet_courier_new(&(sleet_errand){
        .topology = topology,
        .id = settings->id,
        .source = &channel->source,
        .endpoint = sleet_service_endpoint(settings),
        .pace = settings->service->pace,
        .remember_ms = REMEMBER_MS,
        .owner = channel,
        .admit = admit,
        .rebuilt = rebuilt,
        .attempted = attempted,
        .turn = turn,
        .revoked = revoked,
    });
    if (channel->keeper.incidents)
        return channel;
    sleet_channel_free(channel);
    return NULL;
}

void sleet_channel_free(sleet_channel *channel)
{
    if (!channel)
        return;
    sleet_courier_free(channel->courier);
    sleet_keeper_release(&channel->keeper);
    sleet_controls_clear(&channel->keeper.controls);
    sleet_incidents_free(channel->keeper.incidents);
    sleet_intake_close(&channel->intake);
    free(channel->audience.recipients);
    free(channel->group);
    free(channel->name);
    free(channel);
}

sleet_courier *sleet_channel_courier(const sleet_channel *channel)
{
    return channel->courier;
}

void sleet_channel_hurry(sleet_channel *channel)
{
    channel->hurry = true;
}
