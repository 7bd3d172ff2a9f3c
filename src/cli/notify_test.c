#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/command.h"
#include "notify/notifier.h"

#define WAIT_MS 1000

enum {
    CHANNEL,
};

struct trial {
    sleet_notice notice;
    sleet_alert alert;
    size_t tried;
    size_t failed;
};

/* One attempt, whose result is printed. Returns whether it was accepted. */
static bool attempt(struct trial *trial, const sleet_channel_settings *settings, sleet_sender *sender,
                    const char *recipient, bool resolved)
{
    trial->notice.resolved = resolved;
    trial->alert.status = sleet_str_of(resolved ? "RESOLVED" : "FIRING");
    const sleet_str identity[] = {trial->alert.id, trial->alert.status};
    sleet_message message = {.identity = sleet_digest_of(identity, SLEET_COUNT(identity))};
    settings->service->compose(settings, &trial->notice, recipient, &message.body);

    sleet_outcome outcome;
    sleet_sender_post(sender, &message);
    while (!sleet_sender_finished(sender, &outcome))
        sleet_sender_wait(sender, -1, WAIT_MS);
    sleet_buf_free(&message.body);

    bool accepted = outcome.verdict == SLEET_ACCEPTED;
    const char *what = !settings->service->per_incident ? recipient : resolved ? "resolve" : "trigger";
    printf("%s%s%s: %s%s\n", settings->id, *what ? " " : "", what,
           accepted ? "accepted" : "FAILED: ", accepted ? "" : outcome.cause);
    fflush(stdout);
    trial->tried++;
    trial->failed += !accepted;
    return accepted;
}

static bool try_channel(struct trial *trial, const sleet_channel_settings *settings, sleet_error *err)
{
    if (!settings->secret) {
        printf("%s: off, as it has no %s\n", settings->id, settings->service->secret_option);
        return true;
    }
    const sleet_endpoint endpoint = sleet_service_endpoint(settings);
    sleet_sender *sender = sleet_sender_new(&endpoint, err);
    if (!sender)
        return false;
    for (size_t i = 0; i < settings->recipient_count; i++)
        if (attempt(trial, settings, sender, settings->recipients[i], false) &&
            settings->service->per_incident)
            attempt(trial, settings, sender, settings->recipients[i], true);
    sleet_sender_free(sender);
    return true;
}

static bool try_channels(struct trial *trial, const sleet_notifier *notifier, const char *only,
                         sleet_error *err)
{
    bool found = !only;
    const sleet_channel_settings *settings = NULL;
    for (size_t i = 0; (settings = sleet_notifier_channel(notifier, i)); i++) {
        if (only && strcmp(only, settings->id) != 0)
            continue;
        found = true;
        if (!try_channel(trial, settings, err))
            return false;
    }
    if (!found)
        return sleet_fail(err, SLEET_ERR_CONFIG, "the topology has no channel \"%s\"", only);
    if (trial->tried == 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "no channel is on, so nothing was sent");
    return trial->failed == 0 || sleet_fail(err, SLEET_ERR_FATAL, "%zu of %zu messages were not accepted",
                                            trial->failed, trial->tried);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    sleet_notifier *notifier = sleet_notifier_new(topology, err);
    if (!notifier)
        return false;
    int64_t now_ms = sleet_wall_ms();
    char *id = sleet_format("TEST_%s_%" PRId64, topology->name, now_ms);
    char *subject = sleet_format("[TEST] Sleet can reach you about %s. Nothing is wrong.", topology->name);
    struct trial trial = {
        .alert = {.id = sleet_str_of(id),
                  .incident = sleet_str_of(id),
                  .type = sleet_str_of("TEST"),
                  .severity = sleet_str_of("MEDIUM"),
                  .device = sleet_str_of("notify-test"),
                  .temperature = (double)NAN,
                  .threshold = (double)NAN,
                  .triggered_at_ms = (double)now_ms},
        .notice = {.id = sleet_str_of(id),
                   .subject = sleet_str_of(subject),
                   .line = sleet_str_of(subject),
                   .text = sleet_str_of("Somebody ran `sleet notify-test`. There is nothing to do.\n"),
                   .severity = sleet_str_of("MEDIUM"),
                   .alerts = &trial.alert,
                   .alert_count = 1},
    };
    bool ok = try_channels(&trial, notifier, arguments->values[CHANNEL], err);
    free(id);
    free(subject);
    sleet_notifier_free(notifier);
    return ok;
}

const cli_command cli_notify_test = {
    .name = "notify-test",
    .operands = {"TOPOLOGY"},
    .summary = "Send a test message on each channel",
    .details = "Sends one real message to every recipient of every channel that is on, whatever their\n"
               "preferences, and prints each result. PagerDuty and webhooks get a trigger and its resolve.\n"
               "It needs neither Kafka nor Redis, never retries, and exits with status 1 on any failure.",
    .flags = {[CHANNEL] = {"channel", "ID", .help = "Try only this channel"}},
    .run = run,
};
