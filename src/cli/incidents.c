#include "cli/paging.h"

enum {
    FORMAT,
    PAST,
    LIMIT,
    SKIP,
    REFUSALS,
};

static void write_row(sleet_buf *text, const sleet_incident *incident)
{
    const char *hold = sleet_held_by_name(incident->hold);
    sleet_append_time(text, incident->opened_at_ms);
    sleet_buf_append_text(text, "  ");
    if (!incident->is_open) {
        sleet_append_time(text, incident->ended_at_ms);
        sleet_buf_append_text(text, "  ");
    }
    sleet_buf_printf(text, "%-8s  %-7s  ", sleet_severity_names[incident->worst - 1], hold ? hold : "-");
    cli_cell(text, incident->acked_ms ? incident->acked_by : sleet_str_of("-"), 12);
    cli_cell(text, sleet_alert_incident(&incident->latest), 36);
    sleet_alert_headline(&incident->latest, "°C", text);
}

static bool list_incidents(const cli_arguments *arguments, sleet_incidents *incidents, bool json,
                           sleet_buf *text, sleet_error *err)
{
    bool open = !arguments->values[PAST];
    int64_t limit = INT32_MAX;
    int64_t skip = 0;
    if (!cli_integer(arguments, LIMIT, 1, INT32_MAX, &limit, err) ||
        !cli_integer(arguments, SKIP, 0, INT32_MAX, &skip, err))
        return false;
    if (!json)
        sleet_buf_printf(text, "%-23s  %-*s%-8s  %-7s  %-12s  %-36s  %s\n", "OPENED", open ? 0 : 25,
                         open ? "" : "ENDED", "WORST", "HELD BY", "ACKNOWLEDGED", "INCIDENT", "LATEST");

    sleet_incident_page page = {.total = SIZE_MAX};
    for (int64_t at = skip; at < skip + limit && (size_t)at < page.total; at += SLEET_INCIDENTS_PAGE_MAX) {
        size_t count = (size_t)sleet_earlier(skip + limit - at, SLEET_INCIDENTS_PAGE_MAX);
        if (!sleet_incidents_list(incidents, open, (sleet_str){0}, (size_t)at, count, &page, err))
            return false;
        for (size_t i = 0; i < page.count; i++) {
            if (json)
                sleet_incident_json(&page.items[i], text);
            else
                write_row(text, &page.items[i]);
            sleet_buf_append_text(text, "\n");
        }
        if (!cli_write_stdout(text, err))
            return false;
    }
    return true;
}

static void write_refusal(sleet_buf *text, const sleet_refusal *refusal)
{
    sleet_append_time(text, refusal->at_ms);
    sleet_buf_append_text(text, "  ");
    cli_cell(text, refusal->channel, 10);
    cli_cell(text, refusal->recipient, 24);
    cli_cell(text, refusal->cause, 36);
    sleet_append_line(text, refusal->subject, SLEET_ALERT_TEXT_BYTES_MAX);
}

static bool list_refusals(sleet_incidents *incidents, bool json, sleet_buf *text, sleet_error *err)
{
    const sleet_refusal *refusals = NULL;
    size_t count = 0;
    if (!sleet_incidents_refusals(incidents, &refusals, &count, err))
        return false;
    if (!json)
        sleet_buf_printf(text, "%-23s  %-10s  %-24s  %-36s  %s\n", "TIME", "CHANNEL", "RECIPIENT", "CAUSE",
                         "MESSAGE");
    for (size_t i = 0; i < count; i++) {
        if (json)
            sleet_refusal_json(&refusals[i], text);
        else
            write_refusal(text, &refusals[i]);
        sleet_buf_append_text(text, "\n");
    }
    return true;
}

static bool list(const cli_arguments *arguments, sleet_incidents *incidents, sleet_buf *text,
                 sleet_error *err)
{
    bool json = false;
    if (!cli_wants_json(arguments, FORMAT, &json, err))
        return false;
    return arguments->values[REFUSALS] ? list_refusals(incidents, json, text, err)
                                       : list_incidents(arguments, incidents, json, text, err);
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    return cli_with_incidents(arguments, topology, list, err);
}

const cli_command cli_incidents = {
    .name = "incidents",
    .operands = {"TOPOLOGY"},
    .summary = "List open incidents, newest first",
    .details = "Asks Redis, so it works from anywhere and while no replica runs. Incidents are recorded\n"
               "whether or not anybody was told of them.",
    .flags =
        {
            [FORMAT] = CLI_FORMAT_FLAG,
            [PAST] = {"past", NULL, NULL, "List those that are over instead"},
            [LIMIT] = {"limit", "N", NULL, "List no more incidents than this"},
            [SKIP] = {"skip", "N", NULL, "Leave out this many of the newest incidents"},
            [REFUSALS] = {"refusals", NULL, NULL, "List the messages that a service refused instead"},
        },
    .run = run,
};
