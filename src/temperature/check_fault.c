/* A sensor is at fault from a rejected reading, a stuck value or a clock that fell back, until its next good
 * reading. */
#include "temperature/checks.h"

/* More than any backlog sets one partition behind another, and less than a clock loses when it is reset. */
#define CLOCK_LOSS_MS_MAX (HOUR_MS * 24 * 365)

bool sleet_check_rejected(struct visit *visit, const struct reading *known, sleet_str detail)
{
    struct incident *incident = sleet_device_part(visit, PART_FAULT);
    const struct limits *limits = visit->limits;
    bool too_hot = known->celsius > limits->valid_max; /* It may be a fire. */
    struct alert alert = {.type = ALERT_FAULT,
                          .severity = too_hot ? SEVERITY_CRITICAL : SEVERITY_HIGH,
                          .id_ms = known->at_ms,
                          .at_ms = known->at_ms,
                          .celsius = isfinite(known->celsius) ? known->celsius : 0};
    if (incident->open && alert.severity <= incident->severity)
        return true;
    if (too_hot || known->celsius < limits->valid_min)
        alert.threshold = too_hot ? limits->valid_max : limits->valid_min;
    if (known->at_ms == FAULT_NO_TIME) {
        bool by_stamp = visit->device->stamped && sleet_is_replay(visit->out);
        alert.id_ms = visit->device->stamp_ms;
        alert.at_ms = by_stamp ? alert.id_ms : sleet_now_ms(visit->out);
    }

    sleet_buf *message = sleet_alert_say(visit, "Reading rejected (");
    sleet_buf_append(message, detail.data, detail.len);
    sleet_buf_append_text(message, ")");
    return sleet_incident_fire(visit, incident, alert);
}

/* Follows the device's value, and returns whether it is stuck. */
static bool is_stuck(struct visit *visit, const struct reading *reading, enum reading_order order)
{
    if (visit->limits->stuck_after_ms == SLEET_NEVER && !device_has(visit->device, PART_STUCK))
        return false;
    struct stuck_part *part = sleet_device_part(visit, PART_STUCK);
    if (!part->started || (order == READING_IN_ORDER && reading->celsius != part->first.celsius))
        part->first = (struct sample){reading->at_ms, reading->celsius};
    part->started = true;
    return visit->device->trail.newest_ms - part->first.at_ms >= visit->limits->stuck_after_ms;
}

/* Its readings are all late and from long ago, of which nobody is told. */
static bool fire_for_clock(struct visit *visit, const struct reading *reading)
{
    struct incident *incident = sleet_device_part(visit, PART_FAULT);
    if (incident->open)
        return true;
    int64_t newest_ms = visit->device->trail.newest_ms;
    sleet_alert_say(visit, "Clock has fallen back by over a year");
    return sleet_incident_fire(visit, incident,
                               (struct alert){.type = ALERT_FAULT,
                                              .severity = SEVERITY_HIGH,
                                              .id_ms = newest_ms,
                                              .at_ms = newest_ms,
                                              .celsius = reading->celsius});
}

bool sleet_check_accepted(struct visit *visit, const struct reading *reading, enum reading_order order)
{
    if (visit->device->trail.newest_ms - reading->at_ms > CLOCK_LOSS_MS_MAX)
        return fire_for_clock(visit, reading);
    bool stuck = is_stuck(visit, reading, order);
    if (!stuck && !device_has(visit->device, PART_FAULT))
        return true;
    struct incident *incident = sleet_device_part(visit, PART_FAULT);
    if (!stuck)
        return sleet_incident_resolve(visit, incident, ALERT_FAULT, reading->at_ms,
                                      "Sensor gives valid readings again");
    if (incident->open || order != READING_IN_ORDER)
        return true;

    sleet_buf *message = sleet_alert_say(visit, "Temperature stuck at ");
    sleet_alert_say_degrees(message, round_to_hundredths(reading->celsius));
    sleet_buf_append_text(message, " for ");
    sleet_alert_say_duration(message, visit->limits->stuck_after_ms);
    return sleet_incident_fire(visit, incident,
                               (struct alert){.type = ALERT_FAULT,
                                              .severity = SEVERITY_HIGH,
                                              .id_ms = reading->at_ms,
                                              .at_ms = reading->at_ms,
                                              .celsius = reading->celsius});
}
