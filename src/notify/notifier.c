#include "notify/notifier.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file_watch.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/wait.h"
#include "notify/crew.h"
#include "temperature/rulebook.h"

#define RELOAD_EVERY_MS 1000

struct sleet_notifier {
    sleet_alert_topic alerts;
    const sleet_config *format;
    const sleet_config *policy_node;
    const sleet_config *channels;
    const char *rules_path;
    const char *policy_path; /* NULL unless the policy is a file. */
    sleet_file_watch policy_watch;
    _Atomic bool policy_refused;
    pthread_t reloader;
    bool reloading;

    pthread_mutex_t lock; /* Guards the rest while the reloader runs. */
    pthread_cond_t changed;
    bool closing;
    sleet_crew *crew; /* NULL if there is no `notify` section. */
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
     .help = "The rules file, whose cooldowns also say what is flapping."},
    {0},
};

static bool read_section(sleet_notifier *notifier, const sleet_config *section, sleet_error *err)
{
    static const char *const other_keys[] = {"channels", NULL};
    if (!sleet_config_expect(section, SLEET_CONFIG_MAP, err) ||
        !sleet_config_apply(section, options, other_keys, notifier, err))
        return false;

    const sleet_config *policy = notifier->policy_node;
    notifier->channels = sleet_config_get(section, "channels");
    notifier->policy_path = policy && policy->kind == SLEET_CONFIG_TEXT ? policy->text : NULL;
    notifier->policy_watch = sleet_file_watch_start(notifier->policy_path);
    if (notifier->policy_path)
        sleet_zone_allow_threads(); /* A changed policy may name a zone. */
    notifier->alerts.codec = sleet_codec_new(notifier->format, "alert", err);
    if (notifier->alerts.codec)
        notifier->alerts.cooldowns = sleet_cooldowns_new(notifier->rules_path, err);
    if (notifier->alerts.cooldowns)
        notifier->crew = sleet_crew_new(&notifier->alerts, policy, notifier->channels, err);
    return notifier->crew != NULL;
}

sleet_notifier *sleet_notifier_new(const sleet_topology *topology, sleet_error *err)
{
    const sleet_config *section = sleet_config_get(topology->file, "notify");
    sleet_notifier *notifier = sleet_alloc(1, sizeof *notifier);
    notifier->alerts.topology = topology;
    pthread_mutex_init(&notifier->lock, NULL);
    pthread_cond_init(&notifier->changed, NULL);
    if (!section || read_section(notifier, section, err))
        return notifier;
    sleet_notifier_free(notifier);
    return NULL;
}

const sleet_channel_settings *sleet_notifier_channel(const sleet_notifier *notifier, size_t index)
{
    return notifier->crew ? sleet_crew_channel(notifier->crew, index) : NULL;
}

/* The old crew saves what everybody knows, and the new one takes that over, just as in a restart. */
static void reload_policy(sleet_notifier *notifier)
{
    if (!sleet_file_watch_is_due(&notifier->policy_watch, notifier->policy_path))
        return;
    sleet_error err;
    sleet_crew *fresh = sleet_crew_new(&notifier->alerts, notifier->policy_node, notifier->channels, &err);
    if (!sleet_file_watch_confirm(&notifier->policy_watch, notifier->policy_path)) {
        sleet_crew_free(fresh);
        return;
    }
    notifier->policy_refused = !fresh;
    if (!fresh) {
        sleet_log(SLEET_LOG_ERROR, "the changed policy file is refused, and the old policy stays: %s",
                  err.message);
        return;
    }
    pthread_mutex_lock(&notifier->lock);
    sleet_crew *old = notifier->crew;
    notifier->crew = fresh;
    pthread_mutex_unlock(&notifier->lock);
    sleet_crew_free(old);
    if (sleet_crew_start(fresh, &err))
        sleet_log(SLEET_LOG_INFO, "reloaded the policy from %s", notifier->policy_path);
    else
        sleet_log(SLEET_LOG_ERROR, "cannot start under the changed policy; restart Sleet: %s", err.message);
}

static bool await_reload(sleet_notifier *notifier)
{
    int64_t due_ms = sleet_steady_ms() + RELOAD_EVERY_MS;
    pthread_mutex_lock(&notifier->lock);
    while (!notifier->closing && sleet_wait_until(&notifier->changed, &notifier->lock, due_ms))
        continue;
    bool is_due = !notifier->closing;
    pthread_mutex_unlock(&notifier->lock);
    return is_due;
}

static void *reload(void *argument)
{
    sleet_notifier *notifier = argument;
    while (await_reload(notifier)) {
        sleet_cooldowns_reload(notifier->alerts.cooldowns);
        reload_policy(notifier);
    }
    return NULL;
}

static void stop_reloading(sleet_notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    notifier->closing = true;
    pthread_cond_broadcast(&notifier->changed);
    pthread_mutex_unlock(&notifier->lock);
    if (notifier->reloading)
        pthread_join(notifier->reloader, NULL);
    notifier->reloading = false;
}

static void log_channels_that_are_off(const sleet_crew *crew)
{
    sleet_buf ids = {0};
    const sleet_channel_settings *settings = NULL;
    for (size_t i = 0; (settings = sleet_crew_channel(crew, i)); i++)
        if (!settings->secret)
            sleet_buf_printf(&ids, "%s%s", ids.len ? ", " : "", settings->id);
    if (ids.len)
        sleet_log(SLEET_LOG_INFO, "channels that are off, as they have no secret: %s", sleet_buf_text(&ids));
    sleet_buf_free(&ids);
}

bool sleet_notifier_start(sleet_notifier *notifier, sleet_error *err)
{
    if (!notifier->crew)
        return true;
    sleet_codec_start(notifier->alerts.codec);
    log_channels_that_are_off(notifier->crew);
    if (!sleet_crew_start(notifier->crew, err))
        return false;
    if (!notifier->rules_path && !notifier->policy_path)
        return true;
    notifier->reloading = pthread_create(&notifier->reloader, NULL, reload, notifier) == 0;
    return notifier->reloading || sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
}

void sleet_notifier_drain(sleet_notifier *notifier, const _Atomic bool *stop)
{
    stop_reloading(notifier);
    if (notifier->crew)
        sleet_crew_drain(notifier->crew, stop);
}

bool sleet_notifier_working(sleet_notifier *notifier, sleet_buf *why)
{
    pthread_mutex_lock(&notifier->lock);
    bool working = !notifier->crew || sleet_crew_working(notifier->crew, why);
    pthread_mutex_unlock(&notifier->lock);
    return working;
}

void sleet_notifier_metrics(sleet_notifier *notifier, sleet_buf *page)
{
    sleet_metric(page, "sleet_rules_refused", "gauge",
                 "1 while the rules file is bad, and older rules apply.", sleet_rulebook_is_refused());
    if (notifier->policy_path)
        sleet_metric(page, "sleet_policy_refused", "gauge",
                     "1 while the policy file is bad, and an older policy applies.",
                     notifier->policy_refused);
    pthread_mutex_lock(&notifier->lock);
    if (notifier->crew)
        sleet_crew_metrics(notifier->crew, page);
    pthread_mutex_unlock(&notifier->lock);
}

void sleet_notifier_free(sleet_notifier *notifier)
{
    if (!notifier)
        return;
    stop_reloading(notifier);
    sleet_crew_free(notifier->crew);
    sleet_cooldowns_free(notifier->alerts.cooldowns);
    sleet_codec_free(notifier->alerts.codec);
    pthread_cond_destroy(&notifier->changed);
    pthread_mutex_destroy(&notifier->lock);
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
