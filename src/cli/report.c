#include "report/report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/input.h"
#include "report/stored.h"

enum {
    FORMAT = INPUT_FLAG_COUNT,
    TABLE,
    FROM,
    TO,
    DEVICES,
    LOCATION,
    DAYS_IN,
};

static void note_reject(void *context, const sleet_record *record, const sleet_error *why)
{
    cli_input *input = context;
    char *source = sleet_format("%s:%" PRId64, input->name, record->offset);
    cli_input_note_reject(input, sleet_str_of(source), sleet_str_of(why->reason), sleet_str_of(why->message));
    free(source);
}

static bool read_records(struct evidence *evidence, cli_input *input, sleet_error *err)
{
    const struct intake intake = {.validator = sleet_validator_open(input->readings),
                                  .now_ms = evidence->now_ms,
                                  .on_reject = note_reject,
                                  .context = input};
    bool ok = true;
    for (sleet_file_batch batch = {0}; ok && !batch.last;) {
        ok = cli_input_next(input, &batch, err);
        for (size_t i = 0; ok && i < batch.count; i++)
            ok = sleet_evidence_add_record(evidence, &intake, &batch.records[i], err);
    }
    sleet_validator_close(intake.validator);
    input->tally.backward = 0; /* Nothing is late in a report. */
    return ok && cli_input_summarise(input, "", err);
}

static bool read_file(struct evidence *evidence, const cli_arguments *arguments, sleet_error *err)
{
    cli_input input;
    bool ok = cli_input_open(&input, arguments, evidence->topology, arguments->operands[1], err) &&
              (input.readings ||
               sleet_fail(err, SLEET_ERR_CONFIG, "%s feeds no temperature_reading bolt", input.spout->id)) &&
              read_records(evidence, &input, err);
    evidence->source = input.name;
    evidence->rejects = input.rejects;
    cli_input_close(&input);
    return ok;
}

static bool read_stored(struct evidence *evidence, const cli_arguments *arguments, sleet_error *err)
{
    for (size_t flag = INPUT_MAPPING; flag < INPUT_FLAG_COUNT; flag++) {
        const cli_flag *known = &arguments->command->flags[flag];
        if (flag != INPUT_TIMEZONE && arguments->values[flag] != known->default_text)
            return sleet_fail(err, SLEET_ERR_CONFIG, "--%s describes a FILE, and none is given", known->name);
    }
    return cli_require_servers(evidence->topology, err) && sleet_evidence_read_stored(evidence, err);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    signal(SIGPIPE, SIG_DFL); /* So that `| head` ends it quietly. */
    const char *const *values = arguments->values;
    const sleet_report_request request = {.format = values[FORMAT],
                                          .table = values[TABLE],
                                          .timezone = values[values[DAYS_IN] ? DAYS_IN : INPUT_TIMEZONE],
                                          .from = values[FROM],
                                          .to = values[TO],
                                          .location = values[LOCATION],
                                          .devices = values[DEVICES]};
    sleet_report *report = sleet_report_new(topology, &request, err);
    if (!report)
        return false;
    struct evidence *evidence = sleet_report_evidence(report);
    sleet_buf out = {0};
    bool ok = (arguments->operands[1] ? read_file : read_stored)(evidence, arguments, err) &&
              sleet_report_write(report, &out, cli_write_stdout, err);
    if (ok && !evidence->chosen.len)
        sleet_log(SLEET_LOG_WARN, "the report is empty: no device was found");
    sleet_buf_free(&out);
    sleet_report_free(report);
    return ok;
}

const cli_command cli_report = {
    .name = "report",
    .operands = {"TOPOLOGY", "[FILE]"},
    .summary = "Write the compliance report, of stored history or of a file",
    .details =
        "For each device and local day: min, max, mean, mean kinetic temperature, minutes out of range,\n"
        "coverage and gaps; and each excursion. FILE is read as `sleet replay` reads it, in any order and\n"
        "with no servers. The limits are those of the topology's rules file.\n\n"
        "Example: sleet report topologies/temperature.yaml --from 2026-03-01 --to 2026-03-31 \\\n"
        "             --devices 'fridge-*' --timezone Europe/Berlin --format html > march.html",
    .flags = {CLI_INPUT_FLAGS,
              [FORMAT] = {"format", "FORMAT", "json", "json (a line for each device and day), csv or html"},
              [TABLE] = {"table", "NAME", "days", "What the csv lists: days or excursions"},
              [FROM] = {"from", "DAY", .help = "The first day, such as 2026-03-01"},
              [TO] = {"to", "DAY", .help = "The last day"},
              [DEVICES] = {"devices", "PATTERNS", .help = "Only these ids, such as 'fridge-*,van-7'"},
              [LOCATION] = {"location", "TEXT", .help = "Only devices whose latest location is this"},
              [DAYS_IN] = {"days-in", "ZONE", .help = "Zone of the report's days, if it is not --timezone"}},
    .run = run,
};
