/* Raises and resolves alerts for the high and the low limit. Time is the readings' own. */
#include <stdlib.h>

#include "temperature/checks.h"

/* Late readings further apart than this, and than the delay, are not one excursion. */
#define LATE_RUN_GAP_MS HOUR_MS

/* One reading against one limit. */
struct check {
    const struct reading *reading;
    const struct limits *limits;
    enum side side;
    double threshold;
    bool late;
};

static double outwards(const struct check *check, double degrees)
{
    return check->side == SIDE_HIGH ? degrees : -degrees;
}

static bool is_beyond(const struct check *check, double celsius, double limit)
{
    return outwards(check, celsius) > outwards(check, limit);
}

static bool breaches(const struct check *check)
{
    return is_beyond(check, check->reading->celsius, check->threshold);
}

static bool breaches_by(const struct check *check, double margin)
{
    if (margin == 0)
        return breaches(check);
    return is_beyond(check, check->reading->celsius,
                     round_to_millionths(check->threshold + outwards(check, margin)));
}

static uint8_t severity_of(const struct check *check)
{
    bool freezing = check->side == SIDE_LOW && check->threshold > 0 && check->reading->celsius <= 0;
    if (freezing || breaches_by(check, check->limits->critical_step))
        return SEVERITY_CRITICAL;
    return breaches_by(check, check->limits->high_step) ? SEVERITY_HIGH : SEVERITY_MEDIUM;
}

static void write_message(const struct visit *visit, const struct check *check)
{
    /* Rounding must not make the message contradict itself. */
    double shown = round_to_hundredths(check->reading->celsius);
    if (is_beyond(check, shown, check->threshold) != breaches(check))
        shown = check->reading->celsius;

    sleet_buf *message = sleet_alert_say(visit, "Temperature ");
    sleet_alert_say_degrees(message, shown);
    if (!isfinite(check->threshold)) {
        sleet_buf_append_text(message, " is back within limits");
        return;
    }
    const char *verb = check->side == SIDE_HIGH ? " exceeds" : " is below";
    sleet_buf_append_text(message, breaches(check) ? verb : " is back within");
    sleet_buf_append_text(message, " threshold ");
    sleet_alert_say_degrees(message, check->threshold);
}

static bool emit(const struct visit *visit, const struct check *check, const struct limit_state *state)
{
    int64_t at_ms = check->reading->at_ms;
    write_message(visit, check);
    return sleet_alert_emit(
        visit,
        &(struct alert){.type = (enum alert_type)check->side,
                        .resolved = !breaches(check),
                        .late = check->late,
                        .severity = check->late ? state->late_severity : state->severity,
                        .id_ms = at_ms,
                        .incident_ms = check->late ? at_ms : state->opened_ms,
                        .at_ms = at_ms,
                        .celsius = check->reading->celsius,
                        .threshold = isfinite(check->threshold) ? check->threshold : state->threshold});
}

/* These three update the state, and return whether a record is due. */
static bool resolves(const struct check *check, struct limit_state *state)
{
    if (!state->open || check->late || check->reading->at_ms <= state->fired_ms ||
        breaches_by(check, -check->limits->hysteresis))
        return false;
    state->open = false;
    return true;
}

static bool fires_late(const struct check *check, struct limit_state *state)
{
    int64_t at_ms = check->reading->at_ms;
    int64_t cooldown_ms = check->limits->cooldown_ms;
    uint8_t severity = severity_of(check);
    if ((severity <= state->severity && llabs(at_ms - state->fired_ms) <= cooldown_ms) ||
        (severity <= state->late_severity && llabs(at_ms - state->late_fired_ms) <= cooldown_ms))
        return false;
    state->late_fired_ms = at_ms;
    state->late_severity = severity;
    return true;
}

static bool fires(const struct check *check, struct limit_state *state)
{
    int64_t at_ms = check->reading->at_ms;
    uint8_t severity = severity_of(check);
    if (!state->open)
        state->opened_ms = at_ms;
    else if (severity <= state->severity && at_ms - state->fired_ms <= check->limits->cooldown_ms)
        return false;
    state->open = true;
    state->fired_ms = at_ms;
    state->severity = severity;
    state->threshold = check->threshold;
    return true;
}

/* Follows the run of readings beyond the limit, and returns whether it is still shorter than the delay. Late
 * readings have a run of their own, so that an excursion in a logger's upload is found too. */
static bool is_delayed(struct visit *visit, const struct check *check)
{
    int64_t delay_ms = check->side == SIDE_HIGH ? check->limits->high_delay_ms : check->limits->low_delay_ms;
    if (!device_has(visit->device, PART_DELAYS) && !(delay_ms && breaches(check)))
        return false;
    struct delays_part *delays = sleet_device_part(visit, PART_DELAYS);
    struct run *run = check->late ? &delays->late[check->side] : &delays->in_order[check->side];
    int64_t at_ms = check->reading->at_ms;
    int64_t reach_ms = sleet_later(delay_ms, LATE_RUN_GAP_MS);
    if (!run->going || (check->late && (at_ms > run->last_ms + reach_ms || at_ms < run->first_ms - reach_ms)))
        run->first_ms = run->last_ms = at_ms;
    run->going = breaches(check);
    run->first_ms = sleet_earlier(run->first_ms, at_ms);
    run->last_ms = sleet_later(run->last_ms, at_ms);
    return run->last_ms - run->first_ms < delay_ms;
}

static bool apply(struct visit *visit, const struct reading *reading, enum side side, bool late)
{
    const struct check check = {.reading = reading,
                                .limits = visit->limits,
                                .side = side,
                                .threshold = side == SIDE_HIGH ? visit->limits->high : visit->limits->low,
                                .late = late};
    bool delayed = is_delayed(visit, &check);
    struct limit_state *state = &((struct limits_part *)sleet_device_part(visit, PART_LIMITS))->sides[side];
    bool due = false;
    if (!breaches(&check))
        due = resolves(&check, state);
    else if (late)
        due = !delayed && fires_late(&check, state);
    else
        due = (!delayed || state->open) && fires(&check, state);
    return !due || emit(visit, &check, state);
}

static bool is_settled(struct visit *visit)
{
    if (!device_has(visit->device, PART_LIMITS))
        return true;
    const struct limits_part *part = sleet_device_part(visit, PART_LIMITS);
    return !part->sides[SIDE_HIGH].open && !part->sides[SIDE_LOW].open &&
           !device_has(visit->device, PART_DELAYS);
}

bool sleet_check_limits(struct visit *visit, const struct reading *reading, bool late)
{
    bool too_warm = reading->celsius > visit->limits->high;
    if (!too_warm && reading->celsius >= visit->limits->low && is_settled(visit))
        return true;
    /* On a swing across both limits the resolution goes first, so the last word is not "resolved". */
    return apply(visit, reading, too_warm ? SIDE_LOW : SIDE_HIGH, late) &&
           apply(visit, reading, too_warm ? SIDE_HIGH : SIDE_LOW, late);
}

bool sleet_retire_limits(struct visit *visit)
{
    const struct limits_part *part = sleet_device_part(visit, PART_LIMITS);
    for (enum side side = SIDE_HIGH; side < SIDE_COUNT; side++) {
        const struct limit_state *state = &part->sides[side];
        struct incident incident = {.id_ms = state->opened_ms,
                                    .fired_ms = state->fired_ms,
                                    .threshold = state->threshold,
                                    .severity = state->severity,
                                    .open = state->open};
        if (!sleet_incident_resolve(visit, &incident, (enum alert_type)side, sleet_now_ms(visit->out),
                                    RETIRED_MESSAGE))
            return false;
    }
    return true;
}
