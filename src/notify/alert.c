#include "notify/alert.h"

#include <math.h>
#include <time.h>

/* Each text is cut by itself, so that a long one never pushes out the value or the limit. */
#define NAME_BYTES_MAX 256
#define WORD_BYTES_MAX 40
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
    [LATE] = "late",
};

sleet_json_reader *sleet_alert_reader_new(void)
{
    return sleet_json_reader_new(field_names, FIELD_COUNT);
}

static sleet_str text_of(sleet_json_value value)
{
    return value.kind == SLEET_JSON_STRING ? value.text : sleet_str_of("");
}

static double number_of(sleet_json_value value)
{
    if (value.kind == SLEET_JSON_I64)
        return (double)value.i64;
    return value.kind == SLEET_JSON_F64 ? value.f64 : (double)NAN;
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
        .id = values[ID].text,
        .status = values[STATUS].text,
        .severity = values[SEVERITY].text,
        .device = values[DEVICE].text,
        .type = text_of(values[TYPE]),
        .location = text_of(values[LOCATION]),
        .incident = text_of(values[INCIDENT]),
        .temperature = number_of(values[TEMPERATURE]),
        .threshold = number_of(values[THRESHOLD]),
        .triggered_at_ms = number_of(values[TRIGGERED_AT]),
        .late = values[LATE].kind == SLEET_JSON_BOOL && values[LATE].i64,
    };
    return true;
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
    size_t end = text.len < max_bytes ? text.len : max_bytes;
    while (end > 0 && end < text.len && (bytes[end] & 0xc0) == 0x80)
        end--;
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

/* HIGH_TEMPERATURE becomes "High temperature". */
static void append_type(sleet_buf *out, sleet_str type)
{
    size_t start = out->len;
    sleet_append_line(out, type.len ? type : sleet_str_of("Alert"), WORD_BYTES_MAX);
    for (char *at = out->data + start + 1; at < out->data + out->len; at++) {
        if (*at == '_')
            *at = ' ';
        else if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    }
}

void sleet_alert_headline(const sleet_alert *alert, const char *unit, sleet_buf *out)
{
    bool resolved = sleet_str_equal(alert->status, sleet_str_of("RESOLVED"));
    append_text(out, resolved ? "[RESOLVED, was " : "[", alert->severity, WORD_BYTES_MAX);
    sleet_buf_append_text(out, "] ");
    append_type(out, alert->type);
    if (alert->late)
        sleet_buf_append_text(out, " (late reading)");
    append_text(out, ": ", alert->device, NAME_BYTES_MAX);
    append_text(out, " at ", alert->location, NAME_BYTES_MAX);
    append_temperature(out, resolved ? ", now " : ", ", alert->temperature, unit);
    append_temperature(out, ", limit ", alert->threshold, unit);
}

void sleet_alert_time(const sleet_alert *alert, sleet_buf *out)
{
    if (isnan(alert->triggered_at_ms) || fabs(alert->triggered_at_ms) >= YEAR_10000_MS) {
        sleet_buf_append_text(out, "time unknown");
        return;
    }
    time_t seconds = (time_t)floor(alert->triggered_at_ms / 1000);
    struct tm parts;
    char text[32];
    sleet_buf_append(out, text,
                     strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&seconds, &parts)));
}

void sleet_alert_details(const sleet_alert *alert, sleet_buf *out)
{
    append_text(out, "Status: ", alert->status, WORD_BYTES_MAX);
    append_text(out, "\nSeverity: ", alert->severity, WORD_BYTES_MAX);
    append_text(out, "\nDevice: ", alert->device, NAME_BYTES_MAX);
    append_text(out, "\nLocation: ", alert->location, NAME_BYTES_MAX);
    append_temperature(out, "\nTemperature: ", alert->temperature, "°C");
    append_temperature(out, "\nLimit: ", alert->threshold, "°C");
    sleet_buf_append_text(out, "\nTime: ");
    sleet_alert_time(alert, out);
    append_text(out, "\nAlert: ", alert->id, ID_BYTES_MAX);
    append_text(out, "\nIncident: ", alert->incident, ID_BYTES_MAX);
    sleet_buf_append_text(out, "\n");
    if (alert->late)
        sleet_buf_append_text(out,
                              "\nThis reading arrived after newer ones, so no resolution will follow.\n");
}
