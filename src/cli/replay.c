#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include <sleet/json.h>
#include <sleet/local.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/lines.h"

#define WRITE_FROM_BYTES (256 << 10)

typedef struct printer {
    const char *rejects_topic;
    sleet_json_reader *json;
    sleet_buf text;
    uint64_t outputs;
    uint64_t rejects;
    sleet_buf first_reject;
    bool failed;
    sleet_error error;
} printer;

static void flush(printer *self)
{
    if (!self->failed)
        self->failed = !cli_write_stdout(&self->text, &self->error);
    self->text.len = 0;
}

/* Its headers are reason, detail and source. */
static void note_reject(printer *self, const sleet_header *headers)
{
    if (self->rejects++ == 0)
        sleet_buf_printf(&self->first_reject, "%.*s: %.*s: %.*s", (int)headers[2].value.len,
                         headers[2].value.data, (int)headers[0].value.len, headers[0].value.data,
                         (int)headers[1].value.len, headers[1].value.data);
}

static void print_output(void *context, const sleet_output *output)
{
    printer *self = context;
    sleet_buf *text = &self->text;
    bool rejected = strcmp(output->topic, self->rejects_topic) == 0;
    if (rejected)
        note_reject(self, output->headers);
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
    if (!rejected && sleet_json_is_valid(self->json, output->value))
        sleet_buf_append(text, output->value.data, output->value.len);
    else
        sleet_json_write_string(text, output->value);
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

static bool feed_file(sleet_local *local, cli_lines *lines, const char *name, printer *output,
                      sleet_error *err)
{
    while (!lines->ended && !output->failed) {
        const sleet_record *records = NULL;
        size_t count = 0;
        if (!cli_lines_next(lines, &records, &count, err))
            return sleet_error_prefix(err, "cannot read %s", name);
        if (!sleet_local_feed(local, records, count, sleet_wall_ms(), err))
            return false;
        flush(output);
    }
    if (!sleet_local_finish(local, sleet_wall_ms(), err))
        return false;
    flush(output);
    if (output->failed)
        *err = output->error;
    return !output->failed;
}

static bool summarise(const cli_lines *lines, const char *name, printer *output, sleet_error *err)
{
    uint64_t records = (uint64_t)lines->line_number - lines->blank_count;
    if (records == 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s has no usable record: it is empty", name);
    if (output->outputs == 0 && output->rejects >= records)
        return sleet_fail(err, SLEET_ERR_FATAL, "%s has no usable record; the first was rejected: %s", name,
                          sleet_buf_text(&output->first_reject));
    sleet_log(output->rejects ? SLEET_LOG_WARN : SLEET_LOG_INFO,
              "%s: %" PRIu64 " records read, %" PRIu64 " rejected, %" PRIu64 " blank lines skipped, %" PRIu64
              " outputs%s%s",
              name, records, output->rejects, lines->blank_count, output->outputs,
              output->rejects ? "; first reject: " : "", sleet_buf_text(&output->first_reject));
    return true;
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    const char *name = arguments->operands[1];
    bool from_stdin = strcmp(name, "-") == 0;
    cli_lines lines = {.fd = from_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC),
                       .line_bytes_max = topology->graph.max_record_bytes};
    if (lines.fd < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot open %s: %s", name, strerror(errno));
    if (from_stdin)
        name = "stdin";
    signal(SIGPIPE, SIG_DFL); /* So that `| head` ends it quietly. */

    printer output = {.rejects_topic = topology->graph.output_topics[topology->graph.rejects_topic],
                      .json = sleet_json_reader_new(NULL, 0)};
    sleet_local *local = sleet_local_new(topology, name, print_output, &output);
    bool ok = feed_file(local, &lines, name, &output, err) && summarise(&lines, name, &output, err);

    sleet_local_free(local);
    sleet_json_reader_free(output.json);
    sleet_buf_free(&output.text);
    sleet_buf_free(&output.first_reject);
    cli_lines_free(&lines);
    if (!from_stdin)
        close(lines.fd);
    return ok;
}

const cli_command cli_replay = {
    .name = "replay",
    .operands = {"TOPOLOGY", "FILE"},
    .summary = "Run a topology over a file, with no servers",
    .details =
        "FILE is JSON Lines in UTF-8, or - for standard input. Prints what would be published, one JSON\n"
        "object a line: {\"topic\", \"key\", \"value\", \"headers\"}. Nobody is notified.\n\n"
        "Example: sleet replay topologies/temperature.yaml log.jsonl --field temperature=/data/t \\\n"
        "             --default deviceId=fridge-1",
    .flags = {{"field", "NAME=SOURCE", .help = "Read a field from another name or a JSON pointer",
               .overrides = "fields"},
              {"default", "NAME=VALUE", .help = "Use this value where a field is absent",
               .overrides = "defaults"}},
    .run = run,
};
