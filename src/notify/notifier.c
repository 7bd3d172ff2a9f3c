#include "notify/notifier.h"

#include <stdlib.h>

#include "base/log.h"
#include "delivery/drain.h"
#include "notify/channel.h"
#include "notify/recorder.h"
#include "topology/choices.h"

#define CHANNELS_MAX 32

struct sleet_notifier {
    sleet_alert_topic alerts;
    const sleet_config *format;
    const sleet_config *policy_node;
    const char *rules_path;
    sleet_policy *policy;
    sleet_recorder *recorder;
    sleet_channel_settings *settings[CHANNELS_MAX]; /* Of every entry. */
    size_t settings_count;
    sleet_channel *channels[CHANNELS_MAX]; /* Those that are on. */
    sleet_courier *couriers[CHANNELS_MAX];
    size_t channel_count;
};

static const sleet_option options[] = {
    {.name = "topic",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(sleet_notifier, alerts.name),
     .help = "The topic of alert records."},
    SLEET_FORMAT_OPTION(sleet_notifier, format),
    {.name = "policy",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(sleet_notifier, policy_node),
     .help = "Who is told what and when: a mapping, or the path of a file that holds one."},
    {.name = "rules",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(sleet_notifier, rules_path),
     .help = "The rules file, whose default cooldown is the policy's too."},
    {0},
};

static const sleet_figure_family families[SLEET_FIGURE_COUNT] = {
    [SLEET_FIGURE_SENT] = {"sleet_notifications_sent_total", "Messages that the service accepted."},
    [SLEET_FIGURE_RETRIES] = {"sleet_notifications_retries_total",
                              "Requests that failed and will be repeated."},
    [SLEET_FIGURE_REFUSED] = {"sleet_notifications_refused_total",
                              "Messages that the service refused for good."},
    [SLEET_FIGURE_SKIPPED] = {"sleet_notifications_skipped_total",
                              "Messages left out as sent before, rebuilt alerts and tombstones."},
    [SLEET_FIGURE_UNREADABLE] = {"sleet_notifications_unreadable_total", "Records that were not alerts."},
    [SLEET_FIGURE_PENDING] = {"sleet_notifications_pending", "Messages queued or in flight."},
    [SLEET_FIGURE_MISCONFIGURED] = {"sleet_notifications_misconfigured",
                                    "1 while the service refuses the credentials, the sender or the URL."},
};

static bool add_channel(sleet_notifier *notifier, const sleet_config *entry, sleet_error *err)
{
    if (notifier->settings_count == CHANNELS_MAX)
        return sleet_config_fail(entry, err, "there are more than %d channels", CHANNELS_MAX);
    sleet_channel_settings *settings = sleet_channel_settings_read(entry, err);
    if (!settings)
        return false;
    size_t earlier = notifier->settings_count++;
    notifier->settings[earlier] = settings;
    for (size_t i = 0; i < earlier; i++)
        if (strcmp(notifier->settings[i]->id, settings->id) == 0)
            return sleet_config_fail(entry, err, "two channels have the id '%s'", settings->id);
    if (!settings->secret)
        return true;
    sleet_audience audience;
    if (!sleet_channel_audience(settings, entry, notifier->policy, &audience, err)) {
        free(audience.recipients);
        return false;
    }
    sleet_channel *channel = sleet_channel_new(&notifier->alerts, settings, audience, err);
    if (!channel)
        return false;
    notifier->couriers[notifier->channel_count] = sleet_channel_courier(channel);
    notifier->channels[notifier->channel_count++] = channel;
    return true;
}

/* A misspelt channel would leave somebody untold. */
static bool check_person(const sleet_notifier *notifier, const sleet_person *person, sleet_error *err)
{
    for (size_t i = 0; i < person->channels->count; i++) {
        const sleet_config *named = &person->channels->items[i];
        sleet_choices choices = {.given = named->name};
        bool exists = false;
        for (size_t at = 0; !exists && at < notifier->settings_count; at++)
            exists = sleet_choices_offer(&choices, notifier->settings[at]->id);
        if (!exists)
            return sleet_choices_fail(&choices, named, "channel", err);
    }
    return true;
}

static bool read_section(sleet_notifier *notifier, const sleet_topology *topology, sleet_error *err)
{
    static const char *const other_keys[] = {"channels", NULL};
    const sleet_config *section = sleet_config_get(topology->file, "notify");
    if (!section)
        return true;
    if (!sleet_config_expect(section, SLEET_CONFIG_MAP, err) ||
        !sleet_config_apply(section, options, other_keys, notifier, err))
        return false;

    notifier->alerts.topology = topology;
    notifier->alerts.codec = sleet_codec_new(notifier->format, "alert", err);
    if (notifier->alerts.codec)
        notifier->policy = sleet_policy_read(notifier->policy_node, notifier->rules_path, err);
    notifier->alerts.policy = notifier->policy;

    const sleet_config *list = sleet_config_get(section, "channels");
    bool valid = notifier->policy && (!list || sleet_config_expect(list, SLEET_CONFIG_LIST, err));
    for (size_t i = 0; valid && list && i < list->count; i++)
        valid = add_channel(notifier, &list->items[i], err);
    for (size_t i = 0; valid && i < notifier->policy->person_count; i++)
        valid = check_person(notifier, &notifier->policy->people[i], err);
    return valid;
}

sleet_notifier *sleet_notifier_new(const sleet_topology *topology, sleet_error *err)
{
    sleet_notifier *notifier = sleet_alloc(1, sizeof *notifier);
    if (read_section(notifier, topology, err))
        return notifier;
    sleet_notifier_free(notifier);
    return NULL;
}

const sleet_channel_settings *sleet_notifier_channel(const sleet_notifier *notifier, size_t index)
{
    return index < notifier->settings_count ? notifier->settings[index] : NULL;
}

bool sleet_notifier_start(sleet_notifier *notifier, sleet_error *err)
{
    if (!notifier->policy)
        return true;
    sleet_codec_start(notifier->alerts.codec);
    for (size_t i = 0; i < notifier->settings_count; i++) {
        const sleet_channel_settings *settings = notifier->settings[i];
        if (!settings->secret)
            sleet_log(SLEET_LOG_INFO, "channel %s is off: it has no %s", settings->id,
                      settings->service->secret_option);
    }
    for (size_t i = 0; i < notifier->channel_count; i++)
        if (!sleet_courier_start(notifier->couriers[i], err))
            return false;
    notifier->recorder = sleet_recorder_start(&notifier->alerts, err);
    return notifier->recorder != NULL;
}

void sleet_notifier_drain(sleet_notifier *notifier, const _Atomic bool *stop)
{
    for (size_t i = 0; i < notifier->channel_count; i++)
        sleet_channel_hurry(notifier->channels[i]);
    if (notifier->channel_count)
        sleet_drain_couriers(notifier->couriers, notifier->channel_count, stop);
    if (notifier->recorder)
        sleet_drain_sources(&(const sleet_feed_source *){sleet_recorder_source(notifier->recorder)}, 1, stop);
}

bool sleet_notifier_working(const sleet_notifier *notifier, sleet_buf *why)
{
    for (size_t i = 0; i < notifier->channel_count; i++)
        if (!sleet_courier_working(notifier->couriers[i], why))
            return false;
    return true;
}

void sleet_notifier_metrics(sleet_notifier *notifier, sleet_buf *page)
{
    sleet_courier_metrics(notifier->couriers, notifier->channel_count, "channel", families, page);
}

void sleet_notifier_free(sleet_notifier *notifier)
{
    if (!notifier)
        return;
    for (size_t i = 0; i < notifier->channel_count; i++)
        sleet_courier_stop(notifier->couriers[i]);
    sleet_recorder_free(notifier->recorder);
    for (size_t i = 0; i < notifier->channel_count; i++)
        sleet_channel_free(notifier->channels[i]);
    for (size_t i = 0; i < notifier->settings_count; i++)
        sleet_channel_settings_free(notifier->settings[i]);
    sleet_policy_free(notifier->policy);
    sleet_codec_free(notifier->alerts.codec);
    free(notifier);
}

bool sleet_notify_preview(sleet_str alert_json, sleet_buf *lines, sleet_error *err)
{
    sleet_json_reader *reader = sleet_alert_reader_new();
    sleet_alert alert;
    bool readable = sleet_alert_read(reader, alert_json, &alert, err);
    if (readable) {
        sleet_buf texts = {0};
        const sleet_notice notice = sleet_notice_of(&alert, &texts);
        sleet_buf_printf(lines, "email: %.*s\nSMS: %.*s\n", (int)notice.subject.len, notice.subject.data,
                         (int)notice.line.len, notice.line.data);
        sleet_buf_free(&texts);
    }
    sleet_json_reader_free(reader);
    return readable;
}
