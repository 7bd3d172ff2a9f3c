#include "cli/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "temperature/bolts.h"
#include "topology/choices.h"

#define PROGRESS_FROM_MS 500
#define PROGRESS_EVERY_MS 200
#define CLEAR_LINE "\r\033[K"

static bool choose(const cli_arguments *arguments, size_t flag, const char *const *names, size_t *position,
                   sleet_error *err)
{
    sleet_config given = {.name = arguments->command->flags[flag].name, .text = arguments->values[flag]};
    return sleet_choose(&given, names, position, err);
}

struct reading_config *cli_readings_of(const sleet_graph *graph, const sleet_node *spout)
{
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; i < node->input_count; i++)
            if (node->bolt == &sleet_temperature_reading_bolt && &graph->nodes[node->edges[i].from] == spout)
                return node->config;
    return NULL;
}

static bool find_spout(cli_input *input, const sleet_graph *graph, const char *id, sleet_error *err)
{
    size_t spout = 0;
    sleet_choices choices = {.given = id};
    while (id && graph->nodes[spout].spout && !sleet_choices_offer(&choices, graph->nodes[spout].id))
        spout++;
    if (!graph->nodes[spout].spout)
        return sleet_choices_fail(&choices, &(sleet_config){.name = "spout", .text = id}, "spout", err);

    input->spout = &graph->nodes[spout];
    input->readings = cli_readings_of(graph, input->spout);
    return true;
}

static bool reshape(cli_input *input, const cli_arguments *arguments, sleet_error *err)
{
    struct shape_options options = input->readings ? input->readings->options : (struct shape_options){0};
    const char **places[INPUT_FLAG_COUNT] = {[INPUT_MAPPING] = &options.mapping,
                                             [INPUT_EACH] = &options.each,
                                             [INPUT_TIMEZONE] = &options.timezone,
                                             [INPUT_DATES] = &options.dates};
    bool changed = false;
    for (size_t flag = 0; flag < INPUT_FLAG_COUNT; flag++) {
        if (!places[flag] || !arguments->values[flag])
            continue;
        if (!input->readings)
            return sleet_fail(err, SLEET_ERR_CONFIG,
                              "--%s is for readings, and %s feeds no temperature_reading bolt",
                              arguments->command->flags[flag].name, input->spout->id);
        *places[flag] = arguments->values[flag];
        changed = true;
    }
    if (!changed)
        return true;
    sleet_shape_release(&input->readings->shape);
    bool ok = sleet_shape_load(&input->readings->shape, &options, err);
    /* A zone says that the times are a logger's local ones. Without it, lines are judged as the topic's are.
     */
    input->readings->shape.takes_clear_dates = arguments->values[INPUT_TIMEZONE] != NULL;
    return ok;
}

bool cli_input_open(cli_input *input, const cli_arguments *arguments, const sleet_topology *topology,
                    const char *path, sleet_error *err)
{
    static const char *const formats[] = {"auto", "lines", "json", "csv", "avro", NULL};
    static const char *const orders[] = {"auto", "as-is", "newest-first", NULL};
    *input = (cli_input){.name = strcmp(path, "-") == 0 ? "stdin" : path,
                         .shows_progress = isatty(STDERR_FILENO),
                         .next_progress_ms = sleet_steady_ms() + PROGRESS_FROM_MS};
    size_t format = 0;
    size_t order = 0;
    if (!choose(arguments, INPUT_FORMAT, formats, &format, err) ||
        !choose(arguments, INPUT_ORDER, orders, &order, err) ||
        !find_spout(input, &topology->graph, arguments->values[INPUT_SPOUT], err) ||
        !reshape(input, arguments, err))
        return false;

    sleet_file_options options = {.path = path,
                                  .name = input->name,
                                  .format = (sleet_file_format)format,
                                  .order = (sleet_file_order)order,
                                  .encoding = arguments->values[INPUT_ENCODING],
                                  .record_bytes_max = topology->graph.max_record_bytes,
                                  .shape = input->readings ? &input->readings->shape : NULL};
    input->file = sleet_file_open(&options, err);
    if (input->file && input->readings) {
        input->readings->tally = &input->tally;
        if (sleet_file_is_table(input->file))
            input->readings->shape.layout = LAYOUT_ROW;
    }
    return input->file != NULL;
}

void cli_input_close(cli_input *input)
{
    cli_input_hide_progress(input);
    sleet_file_close(input->file);
    sleet_buf_free(&input->first_reject);
}

void cli_input_hide_progress(cli_input *input)
{
    if (input->progress_is_up)
        fputs(CLEAR_LINE, stderr);
    input->progress_is_up = false;
}

/* The cursor returns to the line's start, so that a log line overwrites it. */
static void show_progress(cli_input *input)
{
    if (!input->shows_progress || sleet_steady_ms() < input->next_progress_ms)
        return;
    input->next_progress_ms = sleet_steady_ms() + PROGRESS_EVERY_MS;
    input->progress_is_up = true;
    char percent[16] = "";
    double done = sleet_file_progress(input->file);
    if (done >= 0)
        snprintf(percent, sizeof percent, "%3.0f%%  ", done * 100);
    if (input->records)
        fprintf(stderr, CLEAR_LINE "%s%" PRIu64 " records, %" PRIu64 " rejected\r", percent, input->records,
                input->rejects);
    else
        fprintf(stderr, CLEAR_LINE "%sreading\r", percent);
}

bool cli_input_next(cli_input *input, sleet_file_batch *batch, sleet_error *err)
{
    show_progress(input);
    if (!sleet_file_next(input->file, batch, err))
        return false;
    for (size_t i = 0; i < batch->count; i++)
        ++*(sleet_str_is_blank(batch->records[i].value) ? &input->blank_lines : &input->records);
    return true;
}

void cli_input_note_reject(cli_input *input, sleet_str source, sleet_str reason, sleet_str detail)
{
    if (input->rejects++ == 0)
        sleet_buf_printf(&input->first_reject, "%.*s: %.*s: %.*s", (int)source.len, source.data,
                         (int)reason.len, reason.data, (int)detail.len, detail.data);
}

static bool fail_unusable(cli_input *input, sleet_error *err)
{
    if (input->rejects == 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s has no usable record: %s", input->name,
                          input->records ? "none holds a temperature" : "it is empty, or only a header");
    const char *first = sleet_buf_text(&input->first_reject);
    const char *hint = "";
    if (input->readings && strstr(first, ": missing_field: "))
        hint = "; see --field, --default and --each";
    else if (input->readings && strstr(first, "must be an ISO 8601 time"))
        hint = "; see --dates";
    return sleet_fail(err, SLEET_ERR_FATAL, "%s has no usable record; the first was rejected: %s%s",
                      input->name, first, hint);
}

bool cli_input_summarise(cli_input *input, const char *outcome, sleet_error *err)
{
    const struct reading_tally *tally = &input->tally;
    cli_input_hide_progress(input);
    if (input->readings ? tally->accepted == 0
                        : !input->records || (!outcome[0] && input->rejects >= input->records))
        return fail_unusable(input, err);
    if (tally->backward >= tally->accepted - tally->accepted / 4)
        sleet_log(
            SLEET_LOG_WARN,
            "%s: most readings are older than the one before, and count as late; for an export with the "
            "newest first, give --order newest-first",
            input->name);

    sleet_buf text = {0};
    if (input->readings)
        sleet_buf_printf(&text, "%" PRIu64 " readings accepted, %" PRIu64 " rejected, %" PRIu64 " alerting",
                         tally->accepted, input->rejects + tally->shared_rejects, tally->alerting);
    else
        sleet_buf_printf(&text, "%" PRIu64 " records read, %" PRIu64 " rejected", input->records,
                         input->rejects);
    if (input->blank_lines)
        sleet_buf_printf(&text, ", %" PRIu64 " blank lines skipped", input->blank_lines);
    sleet_log(input->rejects ? SLEET_LOG_WARN : SLEET_LOG_INFO, "%s: %s%s%s%s%s", input->name,
              sleet_buf_text(&text), outcome[0] ? "; " : "", outcome,
              input->rejects ? "; first reject: " : "", sleet_buf_text(&input->first_reject));
    sleet_buf_free(&text);
    return true;
}
