/* The FILE of a command such as `replay`: its flags, its batches of records, progress and the summary. */
#ifndef SLEET_CLI_INPUT_H
#define SLEET_CLI_INPUT_H

#include "cli/command.h"
#include "files/file.h"
#include "temperature/reading_bolt.h"

/* A command's own flags follow these. */
enum {
    INPUT_FIELD,
    INPUT_DEFAULT,
    INPUT_MAPPING,
    INPUT_EACH,
    INPUT_TIMEZONE,
    INPUT_DATES,
    INPUT_FORMAT,
    INPUT_ORDER,
    INPUT_ENCODING,
    INPUT_SPOUT,
    INPUT_FLAG_COUNT,
};

#define CLI_INPUT_FLAGS                                                                                      \
    [INPUT_FIELD] = {"field", "NAME=SOURCE",                                                                 \
                     .help = "Read a field from a column, another name or a JSON pointer",                   \
                     .overrides = "fields"},                                                                 \
    [INPUT_DEFAULT] = {"default", "NAME=VALUE", .help = "Use this value where a field is absent",            \
                       .overrides = "defaults"},                                                             \
    [INPUT_MAPPING] = {"mapping", "FILE", .help = "Use this mapping file, in place of the topology's"},      \
    [INPUT_EACH] = {"each", "POINTER", .help = "Where each message has its array of readings"},              \
    [INPUT_TIMEZONE] = {"timezone", "ZONE",                                                                  \
                        .help = "Zone of times without an offset, such as Europe/Berlin"},                   \
    [INPUT_DATES] = {"dates", "ORDER",                                                                       \
                     .help = "How to read 03/04/26 or 46115: dmy, mdy, ymd, excel or epoch"},                \
    [INPUT_FORMAT] = {"input-format", "NAME", "auto", "lines, json (an array), csv (or TSV) or avro"},       \
    [INPUT_ORDER] = {"order", "ORDER", "auto", "as-is or newest-first"},                                     \
    [INPUT_ENCODING] = {"encoding", "NAME", .help = "If it is not UTF-8, such as windows-1252"},             \
    [INPUT_SPOUT] = {"spout", "ID", .help = "The spout that the file stands in for (default: the first)"}

typedef struct cli_input {
    const char *name;
    const sleet_node *spout;
    sleet_file *file;

    /* The spout's temperature_reading bolt, set up for this file. NULL if it has none. */
    struct reading_config *readings;
    struct reading_tally tally;

    uint64_t records;
    uint64_t blank_lines;
    uint64_t rejects;
    sleet_buf first_reject;

    bool shows_progress;
    bool progress_is_up;
    int64_t next_progress_ms;
} cli_input;

/* The temperature_reading bolt that a spout feeds, or NULL. */
struct reading_config *cli_readings_of(const sleet_graph *graph, const sleet_node *spout);

/* Call it before any bolt is opened. Close the input whatever the outcome, and do not move it. */
bool cli_input_open(cli_input *input, const cli_arguments *arguments, const sleet_topology *topology,
                    const char *path, sleet_error *err);
void cli_input_close(cli_input *input);

bool cli_input_next(cli_input *input, sleet_file_batch *batch, sleet_error *err);

/* Clears the line of progress, before anything else goes to the terminal. */
void cli_input_hide_progress(cli_input *input);

/* `source` is "NAME:LINE". */
void cli_input_note_reject(cli_input *input, sleet_str source, sleet_str reason, sleet_str detail);

/* Call it once the bolts are closed. `outcome` ends the summary. Fails if nothing in the file was usable. */
bool cli_input_summarise(cli_input *input, const char *outcome, sleet_error *err);

#endif
