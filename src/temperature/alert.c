#include "temperature/alert.h"

static const struct {
    const char *name;
    const char *id_prefix;
} types[] = {
    [ALERT_HIGH] = {"HIGH_TEMPERATURE", "TEMP_"},     [ALERT_LOW] = {"LOW_TEMPERATURE", "LOW_"},
    [ALERT_OFFLINE] = {"SENSOR_OFFLINE", "OFFLINE_"}, [ALERT_FAULT] = {"SENSOR_FAULT", "FAULT_"},
    [ALERT_RAPID] = {"RAPID_CHANGE", "RAPID_"},
};

const sleet_field sleet_alert_fields[] = {
    {.name = "alertId", .type = SLEET_STRING},
    {.name = "incidentId", .type = SLEET_STRING},
    {.name = "type", .type = SLEET_STRING},
    {.name = "status", .type = SLEET_STRING},
    {.name = "deviceId", .type = SLEET_STRING},
    {.name = "temperature", .type = SLEET_F64},
    {.name = "threshold", .type = SLEET_F64},
    {.name = "location", .type = SLEET_STRING},
    {.name = "triggeredAt", .type = SLEET_I64},
    {.name = "severity", .type = SLEET_STRING},
    {.name = "late", .type = SLEET_BOOL},
    {.name = "message", .type = SLEET_STRING},
    {0},
};

void sleet_alert_texts_release(struct alert_texts *texts)
{
    sleet_buf_free(&texts->alert_id);
    sleet_buf_free(&texts->incident_id);
    sleet_buf_free(&texts->message);
}

sleet_buf *sleet_alert_say(const struct visit *visit, const char *text)
{
    sleet_buf *message = &visit->texts->message;
    message->len = 0;
    sleet_buf_append_text(message, text);
    return message;
}

void sleet_alert_say_degrees(sleet_buf *message, double celsius)
{
    sleet_json_write_f64(message, celsius);
    sleet_buf_append_text(message, "°C");
}

/* As a rules file spells it. */
void sleet_alert_say_duration(sleet_buf *message, int64_t ms)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"d", 24 * HOUR_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", 1000}, {"ms", 1}};
    if (ms >= MINUTE_MS)
        ms -= ms % 1000;
    for (size_t i = 0; i < SLEET_COUNT(units); ms %= units[i++].ms) {
        if (ms < units[i].ms)
            continue;
        sleet_json_write_i64(message, ms / units[i].ms);
        sleet_buf_append_text(message, units[i].name);
    }
}

static sleet_value write_id(sleet_buf *id, enum alert_type type, sleet_str device, int64_t at_ms)
{
    id->len = 0;
    sleet_buf_append_text(id, types[type].id_prefix);
    sleet_buf_append(id, device.data, device.len);
    sleet_buf_append_text(id, "_");
    sleet_json_write_i64(id, at_ms);
    return sleet_string(sleet_buf_str(id));
}

bool sleet_alert_emit(const struct visit *visit, const struct alert *alert)
{
    static const char *const severities[] = {
        [SEVERITY_MEDIUM] = "MEDIUM", [SEVERITY_HIGH] = "HIGH", [SEVERITY_CRITICAL] = "CRITICAL"};
    struct alert_texts *texts = visit->texts;
    sleet_str device = sleet_key(visit->out);
    sleet_str location = device_location(visit->device);
    if (location.len) {
        sleet_buf_append_text(&texts->message, " at ");
        sleet_buf_append(&texts->message, location.data, location.len);
    }
    sleet_value row[] = {
        write_id(&texts->alert_id, alert->type, device, alert->id_ms),
        write_id(&texts->incident_id, alert->type, device, alert->incident_ms),
        sleet_string(sleet_str_of(types[alert->type].name)),
        sleet_string(sleet_str_of(alert->resolved ? "RESOLVED" : "FIRING")),
        sleet_string(device),
        sleet_f64(alert->celsius),
        sleet_f64(alert->threshold),
        sleet_string(location),
        sleet_i64(alert->at_ms),
        sleet_string(sleet_str_of(severities[alert->severity])),
        sleet_bool(alert->late),
        sleet_string(sleet_buf_str(&texts->message)),
    };
    return sleet_emit(visit->out, row, SLEET_COUNT(row), visit->err);
}

void sleet_incident_open(struct incident *incident, const struct alert *alert)
{
    if (!incident->open)
        incident->id_ms = incident->severity ? sleet_later(alert->id_ms, incident->id_ms + 1) : alert->id_ms;
    incident->open = true;
    incident->fired_ms = alert->at_ms;
    incident->severity = alert->severity;
    incident->threshold = alert->threshold;
}

bool sleet_incident_fire(const struct visit *visit, struct incident *incident, struct alert alert)
{
    sleet_incident_open(incident, &alert);
    alert.id_ms = alert.incident_ms = incident->id_ms;
    return sleet_alert_emit(visit, &alert);
}

bool sleet_incident_resolve(const struct visit *visit, struct incident *incident, enum alert_type type,
                            int64_t at_ms, const char *message)
{
    if (!incident->open)
        return true;
    incident->open = false;
    sleet_alert_say(visit, message);
    return sleet_alert_emit(visit, &(struct alert){.type = type,
                                                   .resolved = true,
                                                   .severity = incident->severity,
                                                   .id_ms = incident->id_ms,
                                                   .incident_ms = incident->id_ms,
                                                   .at_ms = sleet_later(at_ms, incident->fired_ms),
                                                   .celsius = visit->device->trail.previous_celsius,
                                                   .threshold = incident->threshold});
}
