#include "notify/notifier.h"

#include <stdlib.h>

#include "base/log.h"
#include "delivery/drain.h"
#include "notify/channel.h"
#include "notify/settings.h"

#define CHANNELS_MAX 32

struct sleet_notifier {
    const char *topic;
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
     .offset = offsetof(sleet_notifier, topic),
     .help = "The topic of alert records."},
    {0},
};

static const sleet_figure_family families[SLEET_FIGURE_COUNT] = {
    [SLEET_FIGURE_SENT] = {"sleet_notifications_sent_total", "Messages that the service accepted."},
    [SLEET_FIGURE_RETRIES] = {"sleet_notifications_retries_total",
                              "Requests that failed and will be repeated."},
    [SLEET_FIGURE_REFUSED] = {"sleet_notifications_refused_total",
                              "Messages that the service refused for good."},
    [SLEET_FIGURE_SKIPPED] = {"sleet_notifications_skipped_total",
                              "Messages left out as sent before, or for a rebuilt alert or a tombstone."},
    [SLEET_FIGURE_UNREADABLE] = {"sleet_notifications_unreadable_total", "Records that were not alerts."},
    [SLEET_FIGURE_PENDING] = {"sleet_notifications_pending", "Messages queued or in flight."},
    [SLEET_FIGURE_MISCONFIGURED] = {"sleet_notifications_misconfigured",
                                    "1 while the service refuses the credentials, the sender or the URL."},
};

static bool add_channel(sleet_notifier *notifier, const sleet_topology *topology, const sleet_config *entry,
                        sleet_error *err)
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
    if (settings->secret) {
        sleet_channel *channel = sleet_channel_new(topology, notifier->topic, settings);
        notifier->couriers[notifier->channel_count] = sleet_channel_courier(channel);
        notifier->channels[notifier->channel_count++] = channel;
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

    const sleet_config *list = sleet_config_get(section, "channels");
    if (!list)
        return true;
    bool valid = sleet_config_expect(list, SLEET_CONFIG_LIST, err);
    for (size_t i = 0; valid && i < list->count; i++)
        valid = add_channel(notifier, topology, &list->items[i], err);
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

bool sleet_notifier_start(sleet_notifier *notifier, sleet_error *err)
{
    for (size_t i = 0; i < notifier->settings_count; i++) {
        const sleet_channel_settings *settings = notifier->settings[i];
        if (!settings->secret)
            sleet_log(SLEET_LOG_INFO, "channel %s is off: it has no %s", settings->id,
                      settings->service->secret_option);
    }
    for (size_t i = 0; i < notifier->channel_count; i++)
        if (!sleet_courier_start(notifier->couriers[i], err))
            return false;
    return true;
}

void sleet_notifier_drain(sleet_notifier *notifier, const _Atomic bool *stop)
{
    if (notifier->channel_count)
        sleet_drain_couriers(notifier->couriers, notifier->channel_count, stop);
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
    for (size_t i = 0; i < notifier->channel_count; i++)
        sleet_channel_free(notifier->channels[i]);
    for (size_t i = 0; i < notifier->settings_count; i++)
        sleet_channel_settings_free(notifier->settings[i]);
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
