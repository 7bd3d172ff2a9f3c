/* Raises and resolves alerts for a high and a low limit, per device. Time is the readings' own. */
#include <stdlib.h>

#include "temperature/bolts.h"
#include "temperature/rules.h"

#define HIGH_BEYOND 5.0
#define CRITICAL_BEYOND 10.0

enum severity {
    SEVERITY_NONE,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
};

/* What differs between the two limits. */
struct side {
    const char *type;
    const char *id_prefix;
    const char *verb;
    double sign;
};

struct limit_state {
    int64_t opened_ms; /* The timestamp in the incident's id. */
    int64_t fired_ms;
    int64_t late_fired_ms;
    double threshold; /* At the last firing: a rule may unset the limit while an incident is open. */
    uint8_t severity; /* SEVERITY_NONE until it has fired. */
    uint8_t late_severity;
    bool open;
};

/* Only the trail is stored until a device first breaches a limit. */
struct device_state {
    struct reading_trail trail;
    struct limit_state high;
    struct limit_state low;
};

/* One reading against one limit. */
struct check {
    const struct reading *reading;
    const struct side *side;
    struct limit_state *state;
    double threshold;
    int64_t cooldown_ms;
    bool late;
};

struct alert_config {
    const char *rules_path;
    struct rules rules;
};

struct alerter {
    const struct rules *rules;
    sleet_buf alert_id;
    sleet_buf incident_id;
    sleet_buf message;
};

static const struct side high_side = {
    .type = "HIGH_TEMPERATURE", .id_prefix = "TEMP_", .verb = "exceeds", .sign = 1};
static const struct side low_side = {
    .type = "LOW_TEMPERATURE", .id_prefix = "LOW_", .verb = "is below", .sign = -1};

static const sleet_option options[] = {RULES_OPTION(struct alert_config, rules_path), {0}};

static const sleet_field outputs[] = {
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

static bool is_beyond(const struct check *check, double celsius, double limit)
{
    return check->side->sign * celsius > check->side->sign * limit;
}

static bool breaches(const struct check *check)
{
    return is_beyond(check, check->reading->celsius, check->threshold);
}

static bool breaches_by(const struct check *check, double margin)
{
    return is_beyond(check, check->reading->celsius,
                     round_to_millionths(check->threshold + check->side->sign * margin));
}

static uint8_t severity_of(const struct check *check)
{
    bool freezing = check->side == &low_side && check->threshold > 0 && check->reading->celsius <= 0;
    if (freezing || breaches_by(check, CRITICAL_BEYOND))
        return SEVERITY_CRITICAL;
    return breaches_by(check, HIGH_BEYOND) ? SEVERITY_HIGH : SEVERITY_MEDIUM;
}

static sleet_value write_id(sleet_buf *id, const struct check *check, int64_t at_ms)
{
    id->len = 0;
    sleet_buf_append_text(id, check->side->id_prefix);
    sleet_buf_append(id, check->reading->device.data, check->reading->device.len);
    sleet_buf_append_text(id, "_");
    sleet_json_write_i64(id, at_ms);
    return sleet_string(sleet_buf_str(id));
}

static sleet_value write_message(sleet_buf *message, const struct check *check)
{
    /* Two decimals are enough for people, unless the message would then contradict itself. */
    double shown = nearbyint(check->reading->celsius * 100) / 100 + 0.0;
    if (is_beyond(check, shown, check->threshold) != breaches(check))
        shown = check->reading->celsius;

    message->len = 0;
    sleet_buf_append_text(message, "Temperature ");
    sleet_json_write_f64(message, shown);
    sleet_buf_append_text(message, "°C ");
    sleet_buf_append_text(message, breaches(check) ? check->side->verb : "is back within");
    if (isfinite(check->threshold)) {
        sleet_buf_append_text(message, " threshold ");
        sleet_json_write_f64(message, check->threshold);
        sleet_buf_append_text(message, "°C");
    } else {
        sleet_buf_append_text(message, " limits");
    }
    if (check->reading->location.len) {
        sleet_buf_append_text(message, " at ");
        sleet_buf_append(message, check->reading->location.data, check->reading->location.len);
    }
    return sleet_string(sleet_buf_str(message));
}

static bool emit_alert(struct alerter *alerter, const struct check *check, sleet_collector *out,
                       sleet_error *err)
{
    static const char *const severities[] = {
        [SEVERITY_MEDIUM] = "MEDIUM", [SEVERITY_HIGH] = "HIGH", [SEVERITY_CRITICAL] = "CRITICAL"};
    const struct reading *reading = check->reading;
    const struct limit_state *state = check->state;
    sleet_value row[] = {
        write_id(&alerter->alert_id, check, reading->at_ms),
        write_id(&alerter->incident_id, check, check->late ? reading->at_ms : state->opened_ms),
        sleet_string(sleet_str_of(check->side->type)),
        sleet_string(sleet_str_of(breaches(check) ? "FIRING" : "RESOLVED")),
        sleet_string(reading->device),
        sleet_f64(reading->celsius),
        sleet_f64(isfinite(check->threshold) ? check->threshold : state->threshold),
        sleet_string(reading->location),
        sleet_i64(reading->at_ms),
        sleet_string(sleet_str_of(severities[check->late ? state->late_severity : state->severity])),
        sleet_bool(check->late),
        write_message(&alerter->message, check),
    };
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

/* These three update the state, and return whether a record is due. */
static bool resolves(const struct check *check)
{
    if (!check->state->open || check->late || check->reading->at_ms <= check->state->fired_ms)
        return false;
    check->state->open = false;
    return true;
}

static bool fires_late(const struct check *check)
{
    struct limit_state *state = check->state;
    int64_t at_ms = check->reading->at_ms;
    uint8_t severity = severity_of(check);
    if ((severity <= state->severity && llabs(at_ms - state->fired_ms) <= check->cooldown_ms) ||
        (severity <= state->late_severity && llabs(at_ms - state->late_fired_ms) <= check->cooldown_ms))
        return false;
    state->late_fired_ms = at_ms;
    state->late_severity = severity;
    return true;
}

static bool fires(const struct check *check)
{
    struct limit_state *state = check->state;
    int64_t at_ms = check->reading->at_ms;
    uint8_t severity = severity_of(check);
    if (!state->open)
        state->opened_ms = at_ms;
    else if (severity <= state->severity && at_ms - state->fired_ms <= check->cooldown_ms)
        return false;
    state->open = true;
    state->fired_ms = at_ms;
    state->severity = severity;
    state->threshold = check->threshold;
    return true;
}

static bool apply(struct alerter *alerter, const struct check *check, sleet_collector *out, sleet_error *err)
{
    bool due = false;
    if (!breaches(check))
        due = resolves(check);
    else
        due = check->late ? fires_late(check) : fires(check);
    return !due || emit_alert(alerter, check, out, err);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct alerter *alerter = self;
    size_t size = 0;
    struct reading_trail *trail = sleet_state(out, &size);
    struct device_state *device = size >= sizeof *device ? (struct device_state *)trail : NULL;
    struct reading reading;
    if (!reading_receive(in, trail, out, &reading, err))
        return false;
    enum reading_order order = reading_follow(trail, &reading, sleet_now_ms(out));
    const struct limits *limits = rules_limits(alerter->rules, &reading);
    bool too_warm = reading.celsius > limits->high;
    bool quiet =
        !too_warm && reading.celsius >= limits->low && !(device && (device->high.open || device->low.open));
    if (quiet || order == READING_REPEAT)
        return true;

    device = sleet_state_resize(out, sizeof *device);
    struct check high = {
        .reading = &reading,
        .side = &high_side,
        .state = &device->high,
        .threshold = limits->high,
        .cooldown_ms = limits->cooldown_ms,
        .late = order == READING_LATE,
    };
    struct check low = high;
    low.side = &low_side;
    low.state = &device->low;
    low.threshold = limits->low;

    /* On a swing across both limits the resolution goes first, so the last word is not "resolved". */
    return apply(alerter, too_warm ? &low : &high, out, err) &&
           apply(alerter, too_warm ? &high : &low, out, err);
}

static bool configure(void *memory, const sleet_field *input, sleet_error *err)
{
    struct alert_config *config = memory;
    return sleet_reading_check_input(input, err) && sleet_rules_load(&config->rules, config->rules_path, err);
}

static void release(void *config)
{
    sleet_rules_release(&((struct alert_config *)config)->rules);
}

static void *open_alerter(const void *config)
{
    struct alerter *alerter = sleet_alloc(1, sizeof *alerter);
    alerter->rules = &((const struct alert_config *)config)->rules;
    return alerter;
}

static void close_alerter(void *self)
{
    struct alerter *alerter = self;
    sleet_buf_free(&alerter->alert_id);
    sleet_buf_free(&alerter->incident_id);
    sleet_buf_free(&alerter->message);
    free(alerter);
}

const sleet_bolt_type sleet_temperature_alert_bolt = {
    .component =
        {
            .name = "temperature_alert",
            .help = "Raises and resolves high and low temperature alerts.",
            .outputs = outputs,
            .config_size = sizeof(struct alert_config),
            .options = options,
            .configure = configure,
            .release = release,
            .open = open_alerter,
            .close = close_alerter,
        },
    .execute = execute,
    .state_size = sizeof(struct reading_trail),
    .state_version = 1,
};
