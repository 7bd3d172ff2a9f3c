#include "notify/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/url.h"
#include "topology/choices.h"
#include "topology/options.h"

#define RECIPIENTS_MAX 100 /* In `to`. */
#define ID_BYTES_MAX 64
#define TIMEOUT_MS_MAX 60000

static const sleet_option common_options[] = {
    {.name = "id",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(sleet_channel_settings, id),
     .help = "Names the channel in its consumer group, in logs and in metrics."},
    {.name = "timeout",
     .type = SLEET_OPTION_DURATION,
     .default_text = "10s",
     .offset = offsetof(sleet_channel_settings, timeout_ms),
     .help = "How long one request may take."},
    {0},
};

static const sleet_option to_option[] = {
    {.name = "to",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(sleet_channel_settings, to),
     .help = "Recipients, separated by commas."},
    {0},
};

static const sleet_option base_url_option[] = {
    {.name = "base_url",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(sleet_channel_settings, base_url),
     .help = "Where the service is, if not at its public address."},
    {0},
};

static const sleet_service *find_service(const sleet_config *entry, sleet_error *err)
{
    const sleet_config *type = sleet_options_require(entry, "type", SLEET_CONFIG_TEXT, err);
    if (!type)
        return NULL;
    sleet_choices choices = {.given = type->text};
    for (size_t i = 0; sleet_services[i]; i++)
        if (sleet_choices_offer(&choices, sleet_services[i]->name))
            return sleet_services[i];
    sleet_choices_fail(&choices, type, "channel type", err);
    return NULL;
}

static void add_options(sleet_buf *table, const sleet_option *options, bool on)
{
    for (; options->name; options++) {
        sleet_option option = *options;
        option.required = option.required && on;
        sleet_buf_append(table, &option, sizeof option);
    }
}

static bool apply_options(sleet_channel_settings *settings, const sleet_config *entry, sleet_error *err)
{
    static const char *const other_keys[] = {"type", NULL};
    const sleet_service *service = settings->service;
    const sleet_option secret_and_end[] = {
        {.name = service->secret_option,
         .type = SLEET_OPTION_STRING,
         .offset = offsetof(sleet_channel_settings, secret),
         .help = "Without it the channel is off."},
        {0},
    };
    bool on = sleet_config_get(entry, service->secret_option) != NULL;
    sleet_buf table = {0};
    add_options(&table, common_options, on);
    if (service->is_recipient)
        add_options(&table, to_option, on);
    if (service->default_base_url)
        add_options(&table, base_url_option, on);
    add_options(&table, service->options, on);
    sleet_buf_append(&table, secret_and_end, sizeof secret_and_end);
    bool applied = sleet_config_apply(entry, (const void *)table.data, other_keys, settings, err);
    sleet_buf_free(&table);
    return applied;
}

static bool check_id(const char *id, const sleet_config *entry, sleet_error *err)
{
    if (!id)
        return sleet_config_fail(entry, err, "a channel needs an id");
    bool valid = strlen(id) <= ID_BYTES_MAX;
    for (const char *at = id; *at; at++)
        valid = valid && (isalnum((unsigned char)*at) || strchr("-_.", *at));
    return valid ||
           sleet_config_fail(sleet_config_get(entry, "id"), err,
                             "a channel's id is at most %d letters, digits, '-', '_' and '.'", ID_BYTES_MAX);
}

/* It goes into a header, where a line break would start another. */
static bool check_secret(const sleet_channel_settings *settings, const sleet_config *entry, sleet_error *err)
{
    const char *name = settings->service->secret_option;
    for (const char *at = settings->secret; *at; at++)
        if (!isgraph((unsigned char)*at))
            return sleet_config_fail(sleet_config_get(entry, name), err,
                                     "%s holds a space, a line break or a character outside ASCII", name);
    return true;
}

static bool check_base_url(const char *text, const sleet_config *entry, sleet_error *err)
{
    bool valid = !strpbrk(text, "@?#") && sleet_is_http_url(text);
    return valid || sleet_config_fail(sleet_config_get(entry, "base_url"), err,
                                      "base_url must be an http:// or https:// URL with no user, query or "
                                      "fragment");
}

static bool split_recipients(sleet_channel_settings *settings, const sleet_config *to, sleet_error *err)
{
    static const char separators[] = ", \t\r\n";
    settings->recipients = sleet_alloc(RECIPIENTS_MAX + SLEET_PEOPLE_MAX, sizeof(char *));
    if (!settings->service->is_recipient) {
        settings->recipients[settings->recipient_count++] = sleet_alloc(1, 1);
        return true;
    }
    if (!to)
        return true;
    for (const char *at = settings->to + strspn(settings->to, separators); *at;
         at += strspn(at, separators)) {
        if (settings->recipient_count == RECIPIENTS_MAX)
            return sleet_config_fail(to, err, "to lists more than %d recipients", RECIPIENTS_MAX);
        size_t length = strcspn(at, ",");
        while (strchr(separators, at[length - 1]))
            length--;
        char *recipient = sleet_format("%.*s", (int)length, at);
        settings->recipients[settings->recipient_count++] = recipient;
        if (!settings->service->is_recipient(recipient))
            return sleet_config_fail(to, err, "to: '%.100s' is not %s", recipient,
                                     settings->service->recipient_form);
        at += length;
    }
    return settings->recipient_count > 0 || sleet_config_fail(to, err, "to lists no recipient");
}

static bool fill(sleet_channel_settings *settings, const sleet_config *entry, sleet_error *err)
{
    if (!apply_options(settings, entry, err) || !check_id(settings->id, entry, err))
        return false;
    if (settings->timeout_ms <= 0 || settings->timeout_ms > TIMEOUT_MS_MAX)
        return sleet_config_fail(sleet_config_get(entry, "timeout"), err, "timeout must be from 1ms to %ds",
                                 TIMEOUT_MS_MAX / 1000);
    if (!settings->secret)
        return true;
    if (!settings->base_url)
        settings->base_url = settings->service->default_base_url;
    return (settings->service->secret_is_path || check_secret(settings, entry, err)) &&
           (!settings->base_url || check_base_url(settings->base_url, entry, err)) &&
           split_recipients(settings, sleet_config_get(entry, "to"), err) &&
           settings->service->check(settings, entry, err);
}

sleet_channel_settings *sleet_channel_settings_read(const sleet_config *entry, sleet_error *err)
{
    const sleet_service *service = find_service(entry, err);
    if (!service)
        return NULL;
    sleet_channel_settings *settings = sleet_alloc(1, service->settings_size);
    settings->service = service;
    if (fill(settings, entry, err))
        return settings;
    sleet_channel_settings_free(settings);
    return NULL;
}

static bool has_address(const sleet_recipient *recipients, size_t count, const char *address)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(recipients[i].address, address) == 0)
            return true;
    return false;
}

static bool add_person(sleet_channel_settings *settings, const sleet_person *person, sleet_audience *audience,
                       sleet_error *err)
{
    const sleet_service *service = settings->service;
    const sleet_config *node = sleet_config_get(person->channels, settings->id);
    if (!node)
        return true;
    if (service->is_recipient ? !service->is_recipient(node->text) : strcmp(node->text, "true") != 0)
        return sleet_config_fail(node, err, "%s: '%.100s' is not %s", settings->id, node->text,
                                 service->is_recipient ? service->recipient_form
                                                       : "true, and this channel takes no address");
    const char *address = service->is_recipient ? node->text : "";
    if (*address && !has_address(audience->recipients, audience->count, address))
        settings->recipients[settings->recipient_count++] = sleet_format("%s", address);
    audience->recipients[audience->count++] = (sleet_recipient){person->name, address, &person->preferences};
    return true;
}

bool sleet_channel_audience(sleet_channel_settings *settings, const sleet_config *entry,
                            const sleet_policy *policy, sleet_audience *audience, sleet_error *err)
{
    static const sleet_preferences everything;
    bool has_to = settings->service->is_recipient != NULL;
    *audience =
        (sleet_audience){.recipients = sleet_alloc(settings->recipient_count + policy->person_count + 1,
                                                   sizeof(sleet_recipient))};
    for (size_t i = 0; has_to && i < settings->recipient_count; i++)
        if (!has_address(audience->recipients, audience->count, settings->recipients[i]))
            audience->recipients[audience->count++] =
                (sleet_recipient){"", settings->recipients[i], &everything};
    for (size_t i = 0; i < policy->person_count; i++)
        if (!add_person(settings, &policy->people[i], audience, err))
            return false;
    if (audience->count == 0 && !has_to)
        audience->recipients[audience->count++] = (sleet_recipient){"", "", &everything};
    return audience->count > 0 ||
           sleet_config_fail(entry, err,
                             "\"to\" is required, since no recipient in the policy names channel %s",
                             settings->id);
}

void sleet_channel_settings_free(sleet_channel_settings *settings)
{
    if (!settings)
        return;
    if (settings->service->release)
        settings->service->release(settings);
    for (size_t i = 0; i < settings->recipient_count; i++)
        free(settings->recipients[i]);
    free((void *)settings->recipients);
    free(settings);
}
