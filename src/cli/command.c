#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_FLAG 256 /* Above every short option's letter. */

const cli_command *const cli_commands[] = {
    &cli_demo,        &cli_check,    &cli_components, &cli_graph, &cli_init,    &cli_run,      &cli_list,
    &cli_status,      &cli_activate, &cli_deactivate, &cli_reset, &cli_replay,  &cli_report,   &cli_import,
    &cli_simulate,    &cli_tail,     &cli_incidents,  &cli_ack,   &cli_silence, &cli_silences, &cli_unsilence,
    &cli_notify_test, NULL};

const cli_command *cli_find_command(const char *name)
{
    const cli_command *const *command = cli_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

size_t cli_flag_count(const cli_command *command)
{
    size_t count = 0;
    while (count < CLI_FLAGS_MAX && command->flags[count].name)
        count++;
    return count;
}

static bool add_override(cli_arguments *arguments, const cli_flag *flag, char *text, sleet_error *err)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return sleet_fail(err, SLEET_ERR_CONFIG, "--%s takes %s, not \"%s\"", flag->name, flag->value_name,
                          text);
    *equals = '\0';
    arguments->overrides[arguments->override_count++] = (sleet_override){flag->overrides, {text, equals + 1}};
    return true;
}

static bool take_operands(const cli_command *command, int count, char **words, cli_arguments *arguments,
                          sleet_error *err)
{
    int at = 0;
    for (; at < CLI_OPERANDS_MAX && command->operands[at]; at++) {
        if (at == count)
            return command->operands[at][0] == '[' ||
                   sleet_fail(err, SLEET_ERR_CONFIG, "%s is missing", command->operands[at]);
        arguments->operands[at] = words[at];
    }
    return at == count || sleet_fail(err, SLEET_ERR_CONFIG, "unexpected argument \"%s\"", words[at]);
}

bool cli_parse(const cli_command *command, int argc, char **argv, cli_arguments *arguments, bool *help,
               sleet_error *err)
{
    *arguments =
        (cli_arguments){.command = command, .overrides = sleet_alloc((size_t)argc, sizeof(sleet_override))};
    struct option options[CLI_FLAGS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < cli_flag_count(command); i++) {
        const cli_flag *flag = &command->flags[i];
        options[i + 1] = (struct option){flag->name, flag->value_name ? required_argument : no_argument, NULL,
                                         FIRST_FLAG + (int)i};
        arguments->values[i] = flag->default_text;
    }

    for (int found; (found = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        *help = found == 'h';
        if (*help)
            return true;
        if (found < FIRST_FLAG)
            return sleet_fail(err, SLEET_ERR_CONFIG, found == ':' ? "%s needs a value" : "unknown option %s",
                              argv[optind - 1]);
        const cli_flag *flag = &command->flags[found - FIRST_FLAG];
        if (flag->overrides && !add_override(arguments, flag, optarg, err))
            return false;
        arguments->values[found - FIRST_FLAG] = flag->value_name ? optarg : "";
    }
    return take_operands(command, argc - optind, argv + optind, arguments, err);
}

bool cli_wants_json(const cli_arguments *arguments, size_t flag, bool *json, sleet_error *err)
{
    *json = strcmp(arguments->values[flag], "json") == 0;
    return *json || strcmp(arguments->values[flag], "table") == 0 ||
           sleet_fail(err, SLEET_ERR_CONFIG, "--format takes table or json, not \"%s\"",
                      arguments->values[flag]);
}

bool cli_require_servers(const sleet_topology *topology, sleet_error *err)
{
    return !sleet_topology_is_local(topology) ||
           sleet_fail(err, SLEET_ERR_CONFIG,
                      "%s reads and writes no topic, so it has no replicas and no stored state",
                      topology->name);
}

bool cli_integer(const cli_arguments *arguments, size_t flag, int64_t least, int64_t most, int64_t *value,
                 sleet_error *err)
{
    const char *text = arguments->values[flag];
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (!errno && end != text && *end == '\0' && *value >= least && *value <= most) ||
           sleet_fail(err, SLEET_ERR_CONFIG,
                      "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                      arguments->command->flags[flag].name, least, most, text);
}

bool cli_duration(const cli_arguments *arguments, size_t flag, int64_t *ms, sleet_error *err)
{
    return !arguments->values[flag] || sleet_parse_duration(arguments->values[flag], ms, err) ||
           sleet_error_prefix(err, "--%s", arguments->command->flags[flag].name);
}

bool cli_write_stdout(sleet_buf *text, sleet_error *err)
{
    size_t len = text->len;
    text->len = 0;
    return ((len == 0 || fwrite(text->data, 1, len, stdout) == len) && fflush(stdout) == 0) ||
           sleet_fail(err, SLEET_ERR_FATAL, "cannot write to standard output: %s", strerror(errno));
}
