#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/input.h"
#include "cli/reading_sender.h"

struct importer {
    cli_input input;
    cli_sender *sender;
    struct validator *validator;
    uint64_t unsendable; /* Accepted, but not in a form that the topic takes. */
};

static void report_reject(cli_input *input, const sleet_record *record, const sleet_error *why)
{
    char *source = sleet_format("%s:%" PRId64, input->name, record->offset);
    cli_input_note_reject(input, sleet_str_of(source), sleet_str_of(why->reason), sleet_str_of(why->message));
    cli_input_hide_progress(input);
    sleet_log(SLEET_LOG_WARN, "%s: %s: %s", source, why->reason, why->message);
    free(source);
}

static bool import_record(struct importer *self, const sleet_record *record, size_t bytes_max,
                          sleet_error *err)
{
    struct unpacker *unpacker = self->validator->unpacker;
    if (!sleet_validator_start(self->validator, record, bytes_max, err)) {
        if (err->kind != SLEET_ERR_INPUT)
            return false;
        report_reject(&self->input, record, err);
        return true;
    }

    int64_t now_ms = sleet_wall_ms();
    struct reading reading;
    for (enum unpacked found;
         (found = sleet_validator_next(self->validator, now_ms, &reading, err)) != UNPACKED_END;) {
        if (found == UNPACKED_READING && cli_sender_send(self->sender, &reading, err))
            continue;
        if (err->kind != SLEET_ERR_INPUT)
            return false;
        self->unsendable += found == UNPACKED_READING;
        sleet_unpack_locate(unpacker, err);
        report_reject(&self->input, record, err);
    }
    return true;
}

static bool import_file(struct importer *self, size_t bytes_max, sleet_error *err)
{
    for (sleet_file_batch batch = {0}; !batch.last;) {
        if (!cli_input_next(&self->input, &batch, err))
            return false;
        for (const sleet_record *record = batch.records; record < batch.records + batch.count; record++)
            if (!sleet_str_is_blank(record->value) && !import_record(self, record, bytes_max, err))
                return false;
    }
    return true;
}

static bool import(struct importer *self, const sleet_topology *topology, sleet_error *err)
{
    cli_input *input = &self->input;
    if (!input->readings)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "it sends readings, and %s feeds no temperature_reading bolt", input->spout->id);
    self->sender = cli_sender_open(topology, input->spout, "import", err);
    if (!self->sender)
        return false;
    self->validator = sleet_validator_open(input->readings);
    bool ok = import_file(self, topology->graph.max_record_bytes, err);
    sleet_validator_close(self->validator);
    input->tally.accepted -= self->unsendable;

    sleet_error later;
    ok = cli_sender_finish(self->sender, ok ? err : &later) && ok;
    uint64_t delivered = cli_sender_delivered(self->sender);
    char *outcome = sleet_format("%" PRIu64 " sent to %s", delivered, cli_sender_topic(self->sender));
    if (ok)
        ok = cli_input_summarise(input, outcome, err);
    else
        sleet_error_prefix(err, "stopped with %s", outcome);
    free(outcome);
    return ok;
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    if (!cli_require_servers(topology, err))
        return false;
    struct importer self = {0};
    bool ok = cli_input_open(&self.input, arguments, topology, arguments->operands[1], err) &&
              import(&self, topology, err);
    cli_sender_close(self.sender);
    cli_input_close(&self.input);
    return ok;
}

const cli_command cli_import = {
    .name = "import",
    .operands = {"TOPOLOGY", "FILE"},
    .summary = "Send a file's readings to the input topic",
    .details =
        "Reads FILE as `sleet replay` does, so try that first. Rejects are listed with their lines, and are\n"
        "not sent. A running topology takes the rest as any other readings, and may notify people.\n\n"
        "Example: sleet import topologies/temperature.yaml log.csv --default deviceId=fridge-1",
    .flags = {CLI_INPUT_FLAGS},
    .run = run,
};
