#include "notify/incidents.h"

#include "codec/members.h"

const char *sleet_held_by_name(sleet_held_by hold)
{
    static const char *const names[] = {
        [SLEET_HELD_BY_SILENCE] = "silence", [SLEET_HELD_BY_DEFROST] = "defrost"};
    return names[hold];
}

void sleet_incident_json(const sleet_incident *incident, sleet_buf *out)
{
    const sleet_alert *latest = &incident->latest;
    put_open(out, NULL, "{");
    put_str(out, "incidentId", sleet_alert_incident(latest));
    put_str(out, "type", latest->type);
    put_text(out, "status", incident->is_open ? "FIRING" : "RESOLVED");
    put_text(out, "severity", sleet_severity_names[incident->worst - 1]);
    put_str(out, "deviceId", latest->device);
    put_str(out, "location", latest->location);
    put_number(out, "temperature", latest->temperature);
    put_number(out, "threshold", latest->threshold);
    put_str(out, "message", latest->message);
    put_bool(out, "late", latest->late);
    put_integer(out, "openedAt", incident->opened_at_ms);
    put_integer_if(out, "endedAt", !incident->is_open, incident->ended_at_ms);
    put_text(out, "heldBy", sleet_held_by_name(incident->hold));
    if (incident->acked_ms)
        put_str(out, "acknowledgedBy", incident->acked_by);
    else
        put_text(out, "acknowledgedBy", NULL);
    put_integer_if(out, "acknowledgedAt", incident->acked_ms != 0, incident->acked_ms);
    put_end(out, "}");
}

void sleet_silence_json(const sleet_silence *silence, sleet_buf *out)
{
    put_open(out, NULL, "{");
    put_str(out, "id", sleet_str_of(silence->id));
    put_text(out, "deviceId", silence->scope.device);
    put_text(out, "location", silence->scope.location);
    put_text(out, "type", silence->scope.type);
    put_integer(out, "from", silence->from_ms);
    put_integer(out, "until", silence->until_ms);
    put_text(out, "by", silence->by);
    put_text(out, "reason", silence->reason);
    put_end(out, "}");
}

void sleet_refusal_json(const sleet_refusal *refusal, sleet_buf *out)
{
    put_open(out, NULL, "{");
    put_str(out, "channel", refusal->channel);
    put_integer(out, "at", refusal->at_ms);
    put_str(out, "recipient", refusal->recipient);
    put_str(out, "subject", refusal->subject);
    put_str(out, "cause", refusal->cause);
    put_end(out, "}");
}
