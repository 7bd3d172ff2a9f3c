#include <curl/curl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/allocator.h"
#include "cli/command.h"
#include "kafka/client.h"
#include "service/service.h"
#include "topology/paths.h"

enum {
    EXIT_USAGE = 2
};

static const cli_command *const commands[] = {
    &cli_demo,    &cli_check,    &cli_components, &cli_graph,      &cli_init,      &cli_run,
    &cli_list,    &cli_status,   &cli_activate,   &cli_deactivate, &cli_reset,     &cli_replay,
    &cli_report,  &cli_import,   &cli_simulate,   &cli_tail,       &cli_incidents, &cli_ack,
    &cli_silence, &cli_silences, &cli_unsilence,  &cli_notify_test};

static void print_overview(FILE *to)
{
    fprintf(to, "Usage: sleet COMMAND [ARGUMENTS]\n\n"
                "An exact stream processor for cold-chain monitoring, on Kafka and Redis.\n\nCommands:\n");
    for (size_t i = 0; i < SLEET_COUNT(commands); i++)
        if (commands[i])
            fprintf(to, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(to, "\n`sleet COMMAND --help` says more, and `sleet --version` gives the version.\n"
                "Exit status: 0 done, 1 failed, 2 wrong usage or configuration.\n");
}

static bool run_command(const cli_command *command, int argc, char **argv, sleet_error *err)
{
    cli_arguments arguments;
    sleet_topology *topology = NULL;
    bool help = false;
    bool ok = cli_parse(command, argc, argv, &arguments, &help, err);
    if (!ok) {
        size_t used = strlen(err->message);
        snprintf(err->message + used, sizeof err->message - used, "; see `sleet %s --help`", command->name);
    } else if (help) {
        cli_print_help(command);
    } else {
        if (arguments.operands[0] && strstr(command->operands[0], "TOPOLOGY")) {
            char *path = sleet_find_topology(arguments.operands[0]);
            topology = sleet_topology_load(path, &sleet_builtin_registry, arguments.overrides,
                                           arguments.override_count, err);
            free(path);
            ok = topology && sleet_check_servers(topology, err);
        }
        ok = ok && command->run(&arguments, topology, err);
    }
    sleet_topology_free(topology);
    free(arguments.overrides);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("sleet %s (librdkafka %s)\n", SLEET_VERSION, rd_kafka_version_str());
        return EXIT_SUCCESS;
    }

    size_t at = 0;
    while (at < SLEET_COUNT(commands) && (!commands[at] || strcmp(commands[at]->name, argv[1]) != 0))
        at++;
    if (at == SLEET_COUNT(commands)) {
        fprintf(stderr, "sleet: unknown command \"%s\"; see `sleet --help`\n", argv[1]);
        return EXIT_USAGE;
    }

    cli_tune_allocator();
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    sleet_error err;
    if (run_command(commands[at], argc - 1, argv + 1, &err))
        return EXIT_SUCCESS;
    sleet_make_printable(err.message);
    fprintf(stderr, "sleet %s: %s\n", commands[at]->name, err.message);
    return err.kind == SLEET_ERR_CONFIG ? EXIT_USAGE : EXIT_FAILURE;
}
