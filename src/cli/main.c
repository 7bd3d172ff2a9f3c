#include <curl/curl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/allocator.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "kafka/client.h"
#include "service/service.h"
#include "temperature/zone.h"
#include "topology/paths.h"

enum {
    EXIT_USAGE = 2
};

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

/* Returns the exit status. */
static int report_failure(const cli_command *command, sleet_error *err)
{
    sleet_make_printable(err->message);
    if (sleet_log_is_json())
        sleet_log(SLEET_LOG_ERROR, "%s", err->message);
    else
        fprintf(stderr, "sleet%s%s: %s\n", command ? " " : "", command ? command->name : "", err->message);
    return err->kind == SLEET_ERR_CONFIG ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    sleet_zone_allow_threads(); /* A report through the API may name a zone. */
    if (argc < 2) {
        cli_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        cli_print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("sleet %s (librdkafka %s)\n", SLEET_VERSION, rd_kafka_version_str());
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--manual") == 0) {
        cli_print_manual();
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--complete") == 0) {
        cli_print_completions(argc - 2, argv + 2);
        return EXIT_SUCCESS;
    }

    sleet_error err;
    if (!sleet_log_set_format(getenv("SLEET_LOG_FORMAT"), &err)) {
        sleet_error_prefix(&err, "SLEET_LOG_FORMAT");
        return report_failure(NULL, &err);
    }
    const cli_command *command = cli_find_command(argv[1]);
    if (!command) {
        sleet_fail(&err, SLEET_ERR_CONFIG, "unknown command \"%s\"; see `sleet --help`", argv[1]);
        return report_failure(NULL, &err);
    }

    cli_tune_allocator();
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return run_command(command, argc - 1, argv + 1, &err) ? EXIT_SUCCESS : report_failure(command, &err);
}
