#include "notify/alert.h"

#include <math.h>
#include <time.h>

#include "base/text.h"
#include "base/wire.h"
#include "codec/json_number.h"

/* Each text is cut by itself, so that a long one never pushes out the value or the limit. */
#define NAME_BYTES_MAX 256
#define WORD_BYTES_MAX 40
#define MESSAGE_BYTES_MAX 200
#define ID_BYTES_MAX 512
#define YEAR_10000_MS 253402300800000.0

enum {
    ID,
    STATUS,
    SEVERITY,
    DEVICE,
    TYPE,
    LOCATION,
    INCIDENT,
    MESSAGE,
    TEMPERATURE,
    THRESHOLD,
    TRIGGERED_AT,
    LATE,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {
    [ID] = "alertId",          [STATUS] = "status",
    [SEVERITY] = "severity",   [DEVICE] = "deviceId",
    [TYPE] = "type",           [LOCATION] = "location",
    [INCIDENT] = "incidentId", [TEMPERATURE] = "temperature",
    [THRESHOLD] = "threshold", [TRIGGERED_AT] = "triggeredAt",
    [LATE] = "late",           [MESSAGE] = "message",
};

const char *const sleet_severity_names[] = {"MEDIUM", "HIGH", "CRITICAL", NULL};

sleet_json_reader *sleet_alert_reader_new(void)
{
    return sleet_json_reader_new(field_names, FIELD_COUNT);
}

static sleet_str text_of(sleet_json_value value)
{
    return value.kind == SLEET_JSON_STRING ? cut_to(value.text, SLEET_ALERT_TEXT_BYTES_MAX)
                                           : sleet_str_of("");
}

bool sleet_alert_read(sleet_json_reader *reader, sleet_str record, sleet_alert *alert, sleet_error *err)
{
    sleet_json_value values[FIELD_COUNT];
    if (!sleet_json_read(reader, record, values, err))
        return false;
    for (size_t field = ID; field <= DEVICE; field++)
        if (text_of(values[field]).len == 0)
            return sleet_reject(err, "missing_field", "%s is missing, empty or not a string",
                                field_names[field]);

    *alert = (sleet_alert){
        .id = text_of(values[ID]),
        .status = text_of(values[STATUS]),
        .severity = text_of(values[SEVERITY]),
        .device = text_of(values[DEVICE]),
        .type = text_of(values[TYPE]),
        .location = text_of(values[LOCATION]),
        .incident = text_of(values[INCIDENT]),
        .message = text_of(values[MESSAGE]),
        .temperature = number_of(values[TEMPERATURE]),
        .threshold = number_of(values[THRESHOLD]),
        .triggered_at_ms = number_of(values[TRIGGERED_AT]),
        .late = values[LATE].kind == SLEET_JSON_BOOL && values[LATE].i64,
    };
    return true;
}

sleet_severity sleet_alert_severity(const sleet_alert *alert)
{
    sleet_severity severity = SLEET_SEVERITY_MEDIUM;
    while (severity < SLEET_SEVERITY_CRITICAL &&
           !sleet_str_equal(alert->severity, sleet_str_of(sleet_severity_names[severity - 1])))
        severity++;
    return severity;
}

bool sleet_alert_is_resolved(const sleet_alert *alert)
{
    return sleet_str_equal(alert->status, sleet_str_of("RESOLVED"));
}

sleet_str sleet_alert_incident(const sleet_alert *alert)
{
    return alert->incident.len ? alert->incident : alert->id;
}

int64_t sleet_alert_at_ms(const sleet_alert *alert, int64_t otherwise_ms)
{
    return fabs(alert->triggered_at_ms) < YEAR_10000_MS ? (int64_t)floor(alert->triggered_at_ms)
                                                        : otherwise_ms;
}

void sleet_alert_pack(const sleet_alert *alert, sleet_buf *out)
{
    const sleet_str texts[] = {alert->id,   alert->status,   alert->severity, alert->device,
                               alert->type, alert->location, alert->incident, alert->message};
    const double numbers[] = {alert->temperature, alert->threshold, alert->triggered_at_ms};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        wire_put_str(out, texts[i]);
    sleet_buf_append(out, numbers, sizeof numbers);
    wire_put_varint(out, alert->late);
}

bool sleet_alert_unpack(sleet_str bytes, sleet_alert *alert)
{
    sleet_str *texts[] = {&alert->id,   &alert->status,   &alert->severity, &alert->device,
                          &alert->type, &alert->location, &alert->incident, &alert->message};
    double *numbers[] = {&alert->temperature, &alert->threshold, &alert->triggered_at_ms};
    wire_reader reader = wire_read(bytes);
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        *texts[i] = wire_get_str(&reader);
    for (size_t i = 0; i < SLEET_COUNT(numbers); i++) {
        uint64_t bits = wire_get_word(&reader);
        memcpy(numbers[i], &bits, sizeof bits);
    }
    alert->late = wire_get_bounded(&reader, 1);
    return wire_finished(&reader);
}

/* The length of the C0 or C1 control, or the line or paragraph separator, at `at`; else 0. */
static size_t control_length(const unsigned char *at, size_t left)
{
    if (at[0] < ' ' || at[0] == 0x7f)
        return 1;
    if (left >= 2 && at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    return left >= 3 && at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9) ? 3 : 0;
}

void sleet_append_line(sleet_buf *out, sleet_str text, size_t max_bytes)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t end = cut_to(text, max_bytes).len;
    for (size_t at = 0; at < end;) {
        size_t control = control_length(bytes + at, end - at);
        sleet_buf_append(out, control ? " " : text.data + at, 1);
        at += control ? control : 1;
    }
    if (end < text.len)
        sleet_buf_append_text(out, "...");
}

static void append_text(sleet_buf *out, const char *label, sleet_str text, size_t max_bytes)
{
    if (text.len == 0)
        return;
    sleet_buf_append_text(out, label);
    sleet_append_line(out, text, max_bytes);
}

static void append_temperature(sleet_buf *out, const char *label, double celsius, const char *unit)
{
    if (isnan(celsius))
        return;
    sleet_buf_append_text(out, label);
    sleet_json_write_f64(out, celsius);
    sleet_buf_append_text(out, unit);
}

void sleet_alert_type(const sleet_alert *alert, sleet_buf *out)
{
    size_t start = out->len;
    sleet_append_line(out, alert->type.len ? alert->type : sleet_str_of("Alert"), WORD_BYTES_MAX);
    for (char *at = out->data + start + 1; at < out->data + out->len; at++) {
        if (*at == '_')
            *at = ' ';
        else if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    }
}

/* The numbers of other types are no temperature and its limit, so their message speaks for them. */
static bool is_about_a_limit(const sleet_alert *alert)
{
    return alert->message.len == 0 || sleet_str_equal(alert->type, sleet_str_of("HIGH_TEMPERATURE")) ||
           sleet_str_equal(alert->type, sleet_str_of("LOW_TEMPERATURE"));
}

/* Less the location at its end, and with `unit` for each °C. */
static void append_message(sleet_buf *out, const char *label, const sleet_alert *alert, const char *unit)
{
    sleet_str text = alert->message;
    sleet_buf line = {0};
    append_text(&line, " at ", alert->location, SLEET_ALERT_TEXT_BYTES_MAX);
    if (text.len > line.len &&
        sleet_str_equal((sleet_str){text.data + text.len - line.len, line.len}, sleet_buf_str(&line)))
        text.len -= line.len;
    line.len = 0;
    append_text(&line, label, text, MESSAGE_BYTES_MAX);
    const char *rest = sleet_buf_text(&line);
    for (const char *degrees; (degrees = strstr(rest, "°C")); rest = degrees + strlen("°C"))
        sleet_buf_printf(out, "%.*s%s", (int)(degrees - rest), rest, unit);
    sleet_buf_append_text(out, rest);
    sleet_buf_free(&line);
}

void sleet_alert_headline(const sleet_alert *alert, const char *unit, sleet_buf *out)
{
    bool resolved = sleet_alert_is_resolved(alert);
    append_text(out, resolved ? "[RESOLVED, was " : "[", alert->severity, WORD_BYTES_MAX);
    sleet_buf_append_text(out, "] ");
    sleet_alert_type(alert, out);
    if (alert->late)
        sleet_buf_append_text(out, " (late reading)");
    append_text(out, ": ", alert->device, NAME_BYTES_MAX);
    append_text(out, " at ", alert->location, NAME_BYTES_MAX);
    if (is_about_a_limit(alert)) {
        append_temperature(out, resolved ? ", now " : ", ", alert->temperature, unit);
        append_temperature(out, ", limit ", alert->threshold, unit);
    } else {
        append_message(out, ". ", alert, unit);
    }
}

void sleet_append_time(sleet_buf *out, int64_t at_ms)
{
    time_t seconds = (time_t)floor((double)at_ms / 1000);
    struct tm parts;
    char text[32];
    sleet_buf_append(out, text,
                     strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&seconds, &parts)));
}

void sleet_alert_time(const sleet_alert *alert, sleet_buf *out)
{
    int64_t at_ms = sleet_alert_at_ms(alert, INT64_MAX);
    if (at_ms == INT64_MAX)
        sleet_buf_append_text(out, "time unknown");
    else
        sleet_append_time(out, at_ms);
}

void sleet_alert_details(const sleet_alert *alert, sleet_buf *out)
{
    append_text(out, "Status: ", alert->status, WORD_BYTES_MAX);
    append_text(out, "\nSeverity: ", alert->severity, WORD_BYTES_MAX);
    append_text(out, "\nDevice: ", alert->device, NAME_BYTES_MAX);
    append_text(out, "\nLocation: ", alert->location, NAME_BYTES_MAX);
    if (is_about_a_limit(alert)) {
        append_temperature(out, "\nTemperature: ", alert->temperature, "°C");
        append_temperature(out, "\nLimit: ", alert->threshold, "°C");
    } else {
        append_message(out, "\nCause: ", alert, "°C");
    }
    sleet_buf_append_text(out, "\nTime: ");
    sleet_alert_time(alert, out);
    append_text(out, "\nAlert: ", alert->id, ID_BYTES_MAX);
    append_text(out, "\nIncident: ", alert->incident, ID_BYTES_MAX);
    sleet_buf_append_text(out, "\n");
    if (alert->late)
        sleet_buf_append_text(out,
                              "\nThis reading arrived after newer ones, so no resolution will follow.\n");
}
