/* The commands that add, list and end silences. */
#include <stdlib.h>

#include "base/clock.h"
#include "cli/paging.h"

enum {
    DEVICE,
    LOCATION,
    TYPE,
    FOR,
    REASON,
    BY,
};

enum {
    FORMAT
};

static bool add(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text, sleet_error *err)
{
    const char *const *values = arguments->values;
    int64_t now_ms = sleet_wall_ms();
    int64_t length_ms = 0;
    if (!cli_duration(arguments, FOR, &length_ms, err))
        return false;
    const sleet_silence silence = {
        .scope = {.device = values[DEVICE], .location = values[LOCATION], .type = values[TYPE]},
        .from_ms = now_ms,
        .until_ms = now_ms + length_ms,
        .by = cli_by(arguments, BY),
        .reason = values[REASON],
    };
    bool added = sleet_incidents_silence(incidents, &silence, text, err);
    sleet_buf_append_text(text, "\n");
    return added;
}

static int compare_ends(const void *first, const void *second)
{
    int64_t a_ms = ((const sleet_silence *)first)->until_ms;
    int64_t b_ms = ((const sleet_silence *)second)->until_ms;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

static void write_row(sleet_buf *text, const sleet_silence *silence)
{
    const char *cells[] = {silence->scope.device, silence->scope.location, silence->scope.type, silence->by};
    cli_cell(text, sleet_str_of(silence->id), 12);
    sleet_append_time(text, silence->until_ms);
    sleet_buf_append_text(text, "  ");
    for (size_t i = 0; i < SLEET_COUNT(cells); i++)
        cli_cell(text, sleet_str_of(cells[i] ? cells[i] : "*"), 16);
    sleet_append_line(text, sleet_str_of(silence->reason ? silence->reason : "-"), SLEET_NOTE_BYTES_MAX);
}

static bool list(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text,
                 sleet_error *err)
{
    bool json = false;
    sleet_controls controls = {0};
    if (!cli_wants_json(arguments, FORMAT, &json, err) ||
        !sleet_incidents_controls(incidents, &controls, err))
        return false;
    if (!json)
        sleet_buf_printf(text, "%-12s  %-23s  %-16s  %-16s  %-16s  %-16s  %s\n", "SILENCE", "UNTIL", "DEVICE",
                         "LOCATION", "TYPE", "BY", "REASON");
    if (controls.silence_count)
        qsort(controls.silences, controls.silence_count, sizeof *controls.silences, compare_ends);
    for (size_t i = 0; i < controls.silence_count; i++) {
        const sleet_silence *silence = &controls.silences[i];
        if (silence->until_ms <= sleet_wall_ms())
            continue;
        if (json)
            sleet_silence_json(silence, text);
        else
            write_row(text, silence);
        sleet_buf_append_text(text, "\n");
    }
    sleet_controls_clear(&controls);
    return true;
}

static bool end(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text, sleet_error *err)
{
    (void)text;
    return sleet_incidents_unsilence(incidents, arguments->operands[1], err);
}

static bool run_add(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    return cli_with_incidents(arguments, topology, add, err);
}

static bool run_list(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    return cli_with_incidents(arguments, topology, list, err);
}

static bool run_end(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    return cli_with_incidents(arguments, topology, end, err);
}

const cli_command cli_silence = {
    .name = "silence",
    .operands = {"TOPOLOGY"},
    .summary = "Hold back messages about some devices for a while",
    .details =
        "Give at least one shell-style pattern; an alert must match all that are given. Incidents are\n"
        "still recorded, and one that is open when the silence ends is told then. Prints the silence's id.",
    .flags =
        {
            [DEVICE] = {"device", "PATTERN", NULL, "Device ids"},
            [LOCATION] = {"location", "PATTERN", NULL, "Locations"},
            [TYPE] = {"type", "PATTERN", NULL, "Types of alert, such as SENSOR_OFFLINE"},
            [FOR] = {"for", "DURATION", "1h", "How long it lasts"},
            [REASON] = {"reason", "TEXT", NULL, "Why, for the list of silences"},
            [BY] = CLI_BY_FLAG,
        },
    .run = run_add,
};

const cli_command cli_silences = {
    .name = "silences",
    .operands = {"TOPOLOGY"},
    .summary = "List the silences in force",
    .details = "The one that ends soonest comes first.",
    .flags = {[FORMAT] = CLI_FORMAT_FLAG},
    .run = run_list,
};

const cli_command cli_unsilence = {
    .name = "unsilence",
    .operands = {"TOPOLOGY", "SILENCE"},
    .summary = "End a silence early",
    .details =
        "SILENCE is an id that `sleet silences` lists. What it held back and is still open is told now.",
    .run = run_end,
};
