#include "notify/incidents.h"

/* Starts a member, and the object too with its first. */
static void put_name(sleet_buf *out, const char *name, bool is_first)
{
    sleet_buf_printf(out, "%s\"%s\":", is_first ? "{" : ",", name);
}

static void put_str(sleet_buf *out, const char *name, sleet_str text)
{
    put_name(out, name, false);
    sleet_json_write_string(out, text);
}

static void put_null(sleet_buf *out, const char *name)
{
    put_name(out, name, false);
    sleet_buf_append_text(out, "null");
}

static void put_text(sleet_buf *out, const char *name, const char *text)
{
    if (text)
        put_str(out, name, sleet_str_of(text));
    else
        put_null(out, name);
}

static void put_time(sleet_buf *out, const char *name, int64_t at_ms)
{
    put_name(out, name, false);
    sleet_json_write_i64(out, at_ms);
}

const char *sleet_held_by_name(sleet_held_by hold)
{
    static const char *const names[] = {
        [SLEET_HELD_BY_SILENCE] = "silence", [SLEET_HELD_BY_DEFROST] = "defrost"};
    return names[hold];
}

void sleet_incident_json(const sleet_incident *incident, sleet_buf *out)
{
    const sleet_alert *latest = &incident->latest;
    put_name(out, "incidentId", true);
    sleet_json_write_string(out, sleet_alert_incident(latest));
    put_str(out, "type", latest->type);
    put_text(out, "status", incident->is_open ? "FIRING" : "RESOLVED");
    put_text(out, "severity", sleet_severity_names[incident->worst - 1]);
    put_str(out, "deviceId", latest->device);
    put_str(out, "location", latest->location);
    put_name(out, "temperature", false);
    sleet_json_write_f64(out, latest->temperature);
    put_name(out, "threshold", false);
    sleet_json_write_f64(out, latest->threshold);
    put_str(out, "message", latest->message);
    put_name(out, "late", false);
    sleet_buf_append_text(out, latest->late ? "true" : "false");
    put_time(out, "openedAt", incident->opened_at_ms);
    if (incident->is_open)
        put_null(out, "endedAt");
    else
        put_time(out, "endedAt", incident->ended_at_ms);
    put_text(out, "heldBy", sleet_held_by_name(incident->hold));
    if (incident->acked_ms) {
        put_str(out, "acknowledgedBy", incident->acked_by);
        put_time(out, "acknowledgedAt", incident->acked_ms);
    } else {
        put_null(out, "acknowledgedBy");
        put_null(out, "acknowledgedAt");
    }
    sleet_buf_append_text(out, "}");
}

void sleet_silence_json(const sleet_silence *silence, sleet_buf *out)
{
    put_name(out, "id", true);
    sleet_json_write_string(out, sleet_str_of(silence->id));
    put_text(out, "deviceId", silence->scope.device);
    put_text(out, "location", silence->scope.location);
    put_text(out, "type", silence->scope.type);
    put_time(out, "from", silence->from_ms);
    put_time(out, "until", silence->until_ms);
    put_text(out, "by", silence->by);
    put_text(out, "reason", silence->reason);
    sleet_buf_append_text(out, "}");
}

void sleet_refusal_json(const sleet_refusal *refusal, sleet_buf *out)
{
    put_name(out, "channel", true);
    sleet_json_write_string(out, refusal->channel);
    put_time(out, "at", refusal->at_ms);
    put_str(out, "recipient", refusal->recipient);
    put_str(out, "subject", refusal->subject);
    put_str(out, "cause", refusal->cause);
    sleet_buf_append_text(out, "}");
}
