#include "notify/crew.h"

#include <stdlib.h>

#include "delivery/drain.h"
#include "notify/channel.h"
#include "notify/recorder.h"
#include "topology/choices.h"

#define CHANNELS_MAX 32

struct sleet_crew {
    sleet_alert_topic alerts;
    sleet_policy *policy;
    sleet_recorder *recorder;
    sleet_channel_settings *settings[CHANNELS_MAX]; /* Of every entry. */
    size_t settings_count;
    sleet_channel *channels[CHANNELS_MAX]; /* Those that are on. */
    sleet_courier *couriers[CHANNELS_MAX];
    size_t channel_count;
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

static bool add_channel(sleet_crew *crew, const sleet_config *entry, sleet_error *err)
{
    if (crew->settings_count == CHANNELS_MAX)
        return sleet_config_fail(entry, err, "there are more than %d channels", CHANNELS_MAX);
    sleet_channel_settings *settings = sleet_channel_settings_read(entry, err);
    if (!settings)
        return false;
    size_t earlier = crew->settings_count++;
    crew->settings[earlier] = settings;
    for (size_t i = 0; i < earlier; i++)
        if (strcmp(crew->settings[i]->id, settings->id) == 0)
            return sleet_config_fail(entry, err, "two channels have the id '%s'", settings->id);
    if (!settings->secret)
        return true;
    sleet_audience audience;
    if (!sleet_channel_audience(settings, entry, crew->policy, &audience, err)) {
        free(audience.recipients);
        return false;
    }
    sleet_channel *channel = sleet_channel_new(&crew->alerts, settings, audience, err);
    if (!channel)
        return false;
    crew->couriers[crew->channel_count] = sleet_channel_courier(channel);
    crew->channels[crew->channel_count++] = channel;
    return true;
}

/* A misspelt channel would leave somebody untold. */
static bool check_person(const sleet_crew *crew, const sleet_person *person, sleet_error *err)
{
    for (size_t i = 0; i < person->channels->count; i++) {
        const sleet_config *named = &person->channels->items[i];
        sleet_choices choices = {.given = named->name};
        bool exists = false;
        for (size_t at = 0; !exists && at < crew->settings_count; at++)
            exists = sleet_choices_offer(&choices, crew->settings[at]->id);
        if (!exists)
            return sleet_choices_fail(&choices, named, "channel", err);
    }
    return true;
}

sleet_crew *sleet_crew_new(const sleet_alert_topic *alerts, const sleet_config *policy,
                           const sleet_config *channels, sleet_error *err)
{
    sleet_crew *crew = sleet_alloc(1, sizeof *crew);
    crew->alerts = *alerts;
    crew->alerts.policy = crew->policy = sleet_policy_read(policy, err);
    bool valid = crew->policy && (!channels || sleet_config_expect(channels, SLEET_CONFIG_LIST, err));
    for (size_t i = 0; valid && channels && i < channels->count; i++)
        valid = add_channel(crew, &channels->items[i], err);
    for (size_t i = 0; valid && i < crew->policy->person_count; i++)
        valid = check_person(crew, &crew->policy->people[i], err);
    if (valid)
        return crew;
    sleet_crew_free(crew);
    return NULL;
}

const sleet_channel_settings *sleet_crew_channel(const sleet_crew *crew, size_t index)
{
    return index < crew->settings_count ? crew->settings[index] : NULL;
}

bool sleet_crew_start(sleet_crew *crew, sleet_error *err)
{
    for (size_t i = 0; i < crew->channel_count; i++)
        if (!sleet_courier_start(crew->couriers[i], err))
            return false;
    crew->recorder = sleet_recorder_start(&crew->alerts, err);
    return crew->recorder != NULL;
}

void sleet_crew_drain(sleet_crew *crew, const _Atomic bool *stop)
{
    for (size_t i = 0; i < crew->channel_count; i++)
        sleet_channel_hurry(crew->channels[i]);
    if (crew->channel_count)
        sleet_drain_couriers(crew->couriers, crew->channel_count, stop);
    if (crew->recorder)
        sleet_drain_sources(&(const sleet_subscription_source *){sleet_recorder_source(crew->recorder)}, 1,
                            stop);
}

bool sleet_crew_working(const sleet_crew *crew, sleet_buf *why)
{
    for (size_t i = 0; i < crew->channel_count; i++)
        if (!sleet_courier_working(crew->couriers[i], why))
            return false;
    return true;
}

void sleet_crew_metrics(const sleet_crew *crew, sleet_buf *page)
{
    sleet_courier_metrics(crew->couriers, crew->channel_count, "channel", families, page);
}

void sleet_crew_free(sleet_crew *crew)
{
    if (!crew)
        return;
    for (size_t i = 0; i < crew->channel_count; i++)
        sleet_courier_stop(crew->couriers[i]);
    sleet_recorder_free(crew->recorder);
    for (size_t i = 0; i < crew->channel_count; i++)
        sleet_channel_free(crew->channels[i]);
    for (size_t i = 0; i < crew->settings_count; i++)
        sleet_channel_settings_free(crew->settings[i]);
    sleet_policy_free(crew->policy);
    free(crew);
}
