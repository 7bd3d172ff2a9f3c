/* A subcommand: one table gives its arguments, its help, its completion and its entry point. */
#ifndef SLEET_CLI_COMMAND_H
#define SLEET_CLI_COMMAND_H

#include "topology/topology.h"

#define CLI_FLAGS_MAX 20
#define CLI_OPERANDS_MAX 3

typedef struct cli_flag {
    const char *name;
    const char *value_name; /* NULL for a switch. */
    const char *default_text;
    const char *help;
    const char
        *overrides; /* Takes NAME=VALUE, any number of times, for this option of the topology's bolts. */
} cli_flag;

typedef struct cli_command cli_command;

typedef struct cli_arguments {
    const cli_command *command;
    const char *operands[CLI_OPERANDS_MAX];
    const char *values[CLI_FLAGS_MAX]; /* By the flag's position; NULL when absent. */
    sleet_override *overrides;
    size_t override_count;
} cli_arguments;

struct cli_command {
    const char *name;
    const char *operands[CLI_OPERANDS_MAX]; /* One in [brackets] may be left out, and is then NULL. */
    const char *summary;
    const char *details;
    cli_flag flags[CLI_FLAGS_MAX];
    /* A command whose first operand is TOPOLOGY gets it loaded and checked; any other gets NULL. */
    bool (*run)(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err);
};

extern const cli_command cli_ack;
extern const cli_command cli_activate;
extern const cli_command cli_check;
extern const cli_command cli_components;
extern const cli_command cli_deactivate;
extern const cli_command cli_demo;
extern const cli_command cli_graph;
extern const cli_command cli_import;
extern const cli_command cli_incidents;
extern const cli_command cli_init;
extern const cli_command cli_list;
extern const cli_command cli_notify_test;
extern const cli_command cli_replay;
extern const cli_command cli_report;
extern const cli_command cli_reset;
extern const cli_command cli_run;
extern const cli_command cli_silence;
extern const cli_command cli_silences;
extern const cli_command cli_simulate;
extern const cli_command cli_status;
extern const cli_command cli_tail;
extern const cli_command cli_unsilence;

/* In the order of the help, and ended by NULL. */
extern const cli_command *const cli_commands[];
const cli_command *cli_find_command(const char *name);
size_t cli_flag_count(const cli_command *command);

/* Sets `*help` in place of checking operands when --help is given. Free `overrides` whatever the outcome. */
bool cli_parse(const cli_command *command, int argc, char **argv, cli_arguments *arguments, bool *help,
               sleet_error *err);

#define CLI_FORMAT_FLAG                                                                                      \
    {                                                                                                        \
        "format", "FORMAT", "table", "table, or json for one object a line"                                  \
    }
bool cli_wants_json(const cli_arguments *arguments, size_t flag, bool *json, sleet_error *err);

/* Fails for a topology that runs without Kafka, as it has no group and stores nothing. */
bool cli_require_servers(const sleet_topology *topology, sleet_error *err);

/* These leave `value` alone when the flag is absent. */
bool cli_integer(const cli_arguments *arguments, size_t flag, int64_t least, int64_t most, int64_t *value,
                 sleet_error *err);
bool cli_duration(const cli_arguments *arguments, size_t flag, int64_t *ms, sleet_error *err);

/* Writes and empties the buffer. */
bool cli_write_stdout(sleet_buf *text, sleet_error *err);

#endif
