#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <sleet/json.h>
#include <sleet/local.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/input.h"

#define WRITE_FROM_BYTES (256 << 10)

enum {
    REASON,
    DETAIL,
    SOURCE,
    REJECT_HEADERS
};

typedef struct printer {
    cli_input *input;
    const char *rejects_topic;
    sleet_json_reader *json;
    sleet_buf text;
    uint64_t outputs;
    uint64_t too_late; /* Accepted first, and rejected by a later bolt. */
    bool on_terminal;
    bool failed;
    sleet_error error;
} printer;

static void flush(printer *self)
{
    if (self->on_terminal && self->text.len)
        cli_input_hide_progress(self->input);
    if (!self->failed)
        self->failed = !cli_write_stdout(&self->text, &self->error);
    self->text.len = 0;
}

/* Gives a table's reject its own row back. */
static void note_reject(printer *self, const sleet_header *headers, sleet_str *value)
{
    sleet_str source = headers[SOURCE].value;
    cli_input_note_reject(self->input, source, headers[REASON].value, headers[DETAIL].value);
    self->too_late += sleet_str_equal(headers[REASON].value, sleet_str_of("too_late"));

    const char *colon = memrchr(source.data, ':', source.len);
    sleet_json_value line;
    if (colon && sleet_json_parse_number(after(source, (size_t)(colon + 1 - source.data)), &line) &&
        line.kind == SLEET_JSON_I64)
        sleet_file_row(self->input->file, line.i64, value);
}

static void print_output(void *context, const sleet_output *output)
{
    printer *self = context;
    sleet_buf *text = &self->text;
    sleet_str value = output->value;
    bool rejected = strcmp(output->topic, self->rejects_topic) == 0 && output->header_count >= REJECT_HEADERS;
    if (rejected)
        note_reject(self, output->headers, &value);
    else
        self->outputs++;

    sleet_buf_append_text(text, "{\"topic\":");
    sleet_json_write_string(text, sleet_str_of(output->topic));
    sleet_buf_append_text(text, ",\"key\":");
    if (output->key.data)
        sleet_json_write_string(text, output->key);
    else
        sleet_buf_append_text(text, "null");
    sleet_buf_append_text(text, ",\"value\":");
    if (!rejected && sleet_json_is_valid(self->json, value))
        sleet_buf_append(text, value.data, value.len);
    else
        sleet_json_write_string(text, value);
    sleet_buf_append_text(text, ",\"headers\":{");
    for (size_t i = 0; i < output->header_count; i++) {
        sleet_buf_append_text(text, i ? "," : "");
        sleet_json_write_string(text, output->headers[i].name);
        sleet_buf_append_text(text, ":");
        sleet_json_write_string(text, output->headers[i].value);
    }
    sleet_buf_append_text(text, "}}\n");
    if (text->len >= WRITE_FROM_BYTES)
        flush(self);
}

static bool feed_file(sleet_local *local, printer *output, sleet_error *err)
{
    for (sleet_file_batch batch = {0}; !batch.last && !output->failed; flush(output))
        if (!cli_input_next(output->input, &batch, err) ||
            !sleet_local_feed(local, batch.records, batch.count, sleet_wall_ms(), err))
            return false;
    if (!sleet_local_finish(local, sleet_wall_ms(), err))
        return false;
    flush(output);
    if (output->failed)
        *err = output->error;
    return !output->failed;
}

static bool replay(cli_input *input, const sleet_topology *topology, sleet_error *err)
{
    printer output = {.input = input,
                      .rejects_topic = topology->graph.output_topics[topology->graph.rejects_topic],
                      .json = sleet_json_reader_new(NULL, 0),
                      .on_terminal = isatty(STDOUT_FILENO)};
    sleet_local *local = sleet_local_new(topology, input->name, print_output, &output);
    bool ok = sleet_local_choose_spout(local, input->spout->id, err) && feed_file(local, &output, err);
    sleet_local_free(local);
    sleet_json_reader_free(output.json);
    sleet_buf_free(&output.text);

    if (output.too_late < input->tally.accepted)
        input->tally.accepted -= output.too_late;
    char outcome[32] = "";
    if (output.outputs)
        snprintf(outcome, sizeof outcome, "%" PRIu64 " outputs", output.outputs);
    return ok && cli_input_summarise(input, outcome, err);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    signal(SIGPIPE, SIG_DFL); /* So that `| head` ends it quietly. */
    cli_input input;
    bool ok = cli_input_open(&input, arguments, topology, arguments->operands[1], err) &&
              replay(&input, topology, err);
    cli_input_close(&input);
    return ok;
}

const cli_command cli_replay = {
    .name = "replay",
    .operands = {"TOPOLOGY", "FILE"},
    .summary = "Run a topology over a file, with no servers",
    .details =
        "FILE, or - for standard input, has one record a line. Readings may also be a JSON array, CSV, TSV\n"
        "or an Avro container. Prints what would be published, one JSON object a line:\n"
        "{\"topic\", \"key\", \"value\", \"headers\"}. Nobody is notified.\n\n"
        "Example: sleet replay topologies/temperature.yaml log.csv --field temperature=Temp \\\n"
        "             --default deviceId=fridge-1 --timezone Europe/Berlin",
    .flags = {CLI_INPUT_FLAGS},
    .run = run,
};
