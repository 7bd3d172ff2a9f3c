/* Compares a reading with the extremes of the recent past. They are kept for each slice of the window, so
 * state is small at any rate of readings; a change that takes all but the last slice of it may be missed. */
#include "temperature/checks.h"

static void remember(struct rapid_part *part, struct sample sample, int64_t within_ms)
{
    int64_t slice_ms = (within_ms + RECENT_SLICES - 1) / RECENT_SLICES;
    int64_t number = floor_divide(sample.at_ms, slice_ms);
    int64_t count = SLEET_COUNT(part->slices);
    struct slice *slice = &part->slices[number - floor_divide(number, count) * count];
    bool stale = !slice->used || floor_divide(slice->lowest.at_ms, slice_ms) != number;
    if (stale || sample.celsius <= slice->lowest.celsius)
        slice->lowest = sample;
    if (stale || sample.celsius >= slice->highest.celsius)
        slice->highest = sample;
    slice->used = true;
}

/* Negative for a fall. */
static double largest_change(const struct rapid_part *part, struct sample now, int64_t within_ms)
{
    double largest = 0;
    for (const struct slice *slice = part->slices; slice < part->slices + SLEET_COUNT(part->slices);
         slice++) {
        const struct sample extremes[] = {slice->lowest, slice->highest};
        for (size_t i = 0; slice->used && i < SLEET_COUNT(extremes); i++) {
            double change = now.celsius - extremes[i].celsius;
            if (now.at_ms - extremes[i].at_ms <= within_ms && fabs(change) > fabs(largest))
                largest = change;
        }
    }
    return round_to_millionths(largest);
}

bool sleet_check_rapid(struct visit *visit, const struct reading *reading)
{
    const struct limits *limits = visit->limits;
    bool wanted = limits->rapid_within_ms != SLEET_NEVER;
    if (!wanted && !device_has(visit->device, PART_RAPID))
        return true;
    struct rapid_part *part = sleet_device_part(visit, PART_RAPID);
    double change = 0;
    if (wanted) {
        const struct sample now = {reading->at_ms, reading->celsius};
        change = largest_change(part, now, limits->rapid_within_ms);
        remember(part, now, limits->rapid_within_ms);
    }
    if (fabs(change) <= limits->rapid_degrees)
        return sleet_incident_resolve(visit, &part->incident, ALERT_RAPID, reading->at_ms,
                                      "Temperature is no longer changing rapidly");
    if (part->incident.open)
        return true;

    sleet_buf *message = sleet_alert_say(visit, change > 0 ? "Temperature rose " : "Temperature fell ");
    sleet_alert_say_degrees(message, round_to_hundredths(fabs(change)));
    sleet_buf_append_text(message, " within ");
    sleet_alert_say_duration(message, limits->rapid_within_ms);
    sleet_buf_append_text(message, " to ");
    sleet_alert_say_degrees(message, round_to_hundredths(reading->celsius));
    return sleet_incident_fire(visit, &part->incident,
                               (struct alert){.type = ALERT_RAPID,
                                              .severity = SEVERITY_MEDIUM,
                                              .id_ms = reading->at_ms,
                                              .at_ms = reading->at_ms,
                                              .celsius = reading->celsius,
                                              .threshold = limits->rapid_degrees});
}
