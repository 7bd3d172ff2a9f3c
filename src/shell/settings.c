#include "shell/settings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "components/fields.h"
#include "topology/paths.h"

#define ATTEMPTS_MAX 100

const sleet_option shell_options[] = {
    {.name = "command",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(shell_settings, arguments),
     .help = "The program and its arguments, as a list. No shell reads them."},
    {.name = "outputs",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(shell_settings, outputs),
     .help = "The default stream's fields: a mapping of names to types, or a list of names for strings."},
    {.name = "streams",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(shell_settings, streams),
     .help = "Named streams, each with fields as in `outputs`."},
    {.name = "conf",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(shell_settings, conf),
     .help = "What the child gets as Storm's configuration."},
    {.name = "env",
     .type = SLEET_OPTION_PAIRS,
     .offset = offsetof(shell_settings, env),
     .help = "The child's environment variables, beyond PATH, HOME, the locale and Python's."},
    {.name = "directory",
     .type = SLEET_OPTION_STRING,
     .default_text = ".",
     .offset = offsetof(shell_settings, directory),
     .help = "The child's working directory, as seen from the topology file."},
    {.name = "timeout",
     .type = SLEET_OPTION_DURATION,
     .offset = offsetof(shell_settings, timeout_ms),
     .help = "Restart a child that answers nothing for this long. The default and the most is 2/3 of "
             "`message_timeout`."},
    {.name = "start_timeout",
     .type = SLEET_OPTION_DURATION,
     .default_text = "1m",
     .offset = offsetof(shell_settings, start_timeout_ms),
     .help = "How long a child may take to answer its first heartbeat."},
    {.name = "attempts",
     .type = SLEET_OPTION_I64,
     .default_text = "3",
     .offset = offsetof(shell_settings, attempts),
     .help = "Reject a tuple once the child has died or hung on it this many times."},
    {0},
};

/* The rest of Sleet's environment may hold secrets. */
static const char *const inherited[] = {"PATH",       "HOME",       "USER",       "LANG",
                                        "LC_ALL",     "LC_CTYPE",   "TZ",         "TMPDIR",
                                        "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV"};

/* Moves an allocated text into the topology. */
static const char *keep(sleet_setup *setup, char *text)
{
    size_t size = strlen(text) + 1;
    const char *kept = memcpy(sleet_setup_alloc(setup, size, 1), text, size);
    free(text);
    return kept;
}

static bool read_arguments(shell_settings *settings, sleet_setup *setup, sleet_error *err)
{
    const sleet_config *list = settings->arguments;
    if (list->kind != SLEET_CONFIG_LIST || list->count == 0)
        return sleet_config_fail(list, err,
                                 "command must be a list such as [python3, bolt.py], as no shell reads it");
    const char **arguments = (const char **)sleet_setup_alloc(setup, list->count + 1, sizeof *arguments);
    for (size_t i = 0; i < list->count; i++) {
        if (!sleet_config_expect(&list->items[i], SLEET_CONFIG_TEXT, err))
            return false;
        arguments[i] = list->items[i].text;
    }
    settings->command.arguments = arguments;
    return true;
}

static const char **list_environment(const shell_settings *settings, sleet_setup *setup)
{
    const char **entries = (const char **)sleet_setup_alloc(
        setup, settings->env.count + SLEET_COUNT(inherited) + 1, sizeof *entries);
    size_t count = 0;
    for (const sleet_pair *pair = settings->env.items; count < settings->env.count; pair++)
        entries[count++] = keep(setup, sleet_format("%s=%s", pair->name, pair->value));
    for (size_t i = 0; i < SLEET_COUNT(inherited); i++) {
        const char *value = getenv(inherited[i]);
        if (value && !sleet_config_get(sleet_config_get(setup->entry, "env"), inherited[i]))
            entries[count++] = keep(setup, sleet_format("%s=%s", inherited[i], value));
    }
    return entries;
}

static bool read_field(const sleet_config *item, sleet_field *field, sleet_error *err)
{
    if (!sleet_config_expect(item, SLEET_CONFIG_TEXT, err))
        return false;
    if (!item->name) {
        *field = (sleet_field){item->text, SLEET_STRING};
        return item->text[0] || sleet_config_fail(item, err, "a field needs a name");
    }
    const char *names[SLEET_BYTES + 1] = {0};
    for (sleet_type type = SLEET_BOOL; type <= SLEET_BYTES; type++)
        names[type - SLEET_BOOL] = sleet_type_name(type);
    size_t position = 0;
    if (!sleet_choose(item, names, &position, err))
        return false;
    *field = (sleet_field){item->name, (sleet_type)(SLEET_BOOL + position)};
    return true;
}

static bool read_fields(const sleet_config *node, sleet_setup *setup, const sleet_field **result,
                        sleet_error *err)
{
    if (node->count == 0)
        return sleet_config_fail(node, err, "%s takes fields, such as {word: string, count: int} or [word]",
                                 node->name);
    sleet_fields *fields = sleet_setup_alloc(setup, 1, sizeof *fields);
    *result = fields->items;
    for (const sleet_config *item = node->items; item < node->items + node->count; item++) {
        sleet_field field = {0};
        if (!read_field(item, &field, err) || !sleet_fields_add(fields, field, item, err))
            return false;
    }
    return true;
}

static bool read_streams(const sleet_config *map, sleet_setup *setup, sleet_error *err)
{
    if (!sleet_config_expect(map, SLEET_CONFIG_MAP, err))
        return false;
    sleet_stream *streams = sleet_setup_alloc(setup, map->count + 1, sizeof *streams);
    for (size_t i = 0; i < map->count; i++) {
        const sleet_config *item = &map->items[i];
        if (strcmp(item->name, "default") == 0)
            return sleet_config_fail(item, err, "the default stream's fields go under `outputs`");
        streams[i].name = item->name;
        if (!read_fields(item, setup, &streams[i].fields, err))
            return false;
    }
    setup->streams = streams;
    return true;
}

static bool check_limits(shell_settings *settings, const sleet_setup *setup, sleet_error *err)
{
    /* A hang must be found before the engine gives up on every tuple. */
    int64_t most_ms = setup->message_timeout_ms / 3 * 2;
    if (settings->timeout_ms > most_ms)
        return sleet_config_fail(sleet_config_get(setup->entry, "timeout"), err,
                                 "timeout is at most 2/3 of message_timeout, here %" PRId64 "ms", most_ms);
    if (!settings->timeout_ms)
        settings->timeout_ms = most_ms;
    if (settings->attempts < 2 || settings->attempts > ATTEMPTS_MAX)
        return sleet_config_fail(sleet_config_get(setup->entry, "attempts"), err,
                                 "attempts must be from 2 to %d: one death may not be the tuple's doing",
                                 ATTEMPTS_MAX);
    return true;
}

bool shell_declare(void *config, sleet_setup *setup, sleet_error *err)
{
    shell_settings *settings = config;
    if (!read_arguments(settings, setup, err) || !check_limits(settings, setup, err) ||
        (settings->outputs && !read_fields(settings->outputs, setup, &setup->outputs, err)) ||
        (settings->streams && !read_streams(settings->streams, setup, err)) ||
        (settings->conf && !sleet_config_expect(settings->conf, SLEET_CONFIG_MAP, err)))
        return false;
    settings->command.environment = list_environment(settings, setup);
    settings->command.directory = keep(setup, sleet_path_beside(setup->entry->file, settings->directory));
    settings->child_count = setup->parallelism ? setup->parallelism : 1;
    settings->opened = sleet_setup_alloc(setup, 1, sizeof *settings->opened);
    settings->setup = *setup;
    return true;
}
