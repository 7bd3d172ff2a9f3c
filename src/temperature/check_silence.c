/* Notices silent devices: by the clock on Kafka, and by their own gaps in a file.
 *
 * A message only notes the clock. The timer stays where it is, and is set again when it fires too early.
 * Timers wait for the input to catch up, so a backlog is never taken for silence. */
#include "temperature/checks.h"

#define OFFLINE_AFTER_MS_MIN (5 * MINUTE_MS)

/* Each distinct due time costs a tick and a scan, so timers are rounded up by at most this much. */
#define TIMER_GRAIN_MS_MAX 8192
#define TIMER_GRAINS_PER_WAIT 16

/* After an outage, devices need a moment to deliver what they held back. Each silence gets it once,
 * so that neither constant lag nor constant restarts hide a death. */
#define WAKING_MS (MINUTE_MS / 2)

/* A rebuild can only infer what was reported before it. Firing once more covers a wrong guess. */
#define REPEAT_AFTER_REBUILD_MS HOUR_MS

/* An id that only ever came with rejects may be garbage, and must not be kept for good. */
#define UNPROVEN_KEPT_MS (24 * HOUR_MS)

static int64_t after(int64_t at_ms, int64_t wait_ms)
{
    return wait_ms == SLEET_NEVER ? SLEET_NEVER : at_ms + wait_ms;
}

static int64_t offline_wait_ms(const struct visit *visit)
{
    if (visit->limits->offline_after_ms != OFFLINE_AFTER_AUTO)
        return visit->limits->offline_after_ms;
    return sleet_later(OFFLINE_AFTER_MS_MIN, 2 * rhythm_usual_ms(&visit->device->rhythm));
}

static int64_t retire_wait_ms(const struct visit *visit)
{
    const struct device *device = visit->device;
    if (visit->limits->retired)
        return sleet_earlier(offline_wait_ms(visit), OFFLINE_AFTER_MS_MIN);
    int64_t wait_ms = visit->limits->retire_after_ms;
    if (!device->trail.started)
        wait_ms = device->heard == HEARD_NEVER ? 0 : sleet_earlier(wait_ms, UNPROVEN_KEPT_MS);
    return wait_ms == SLEET_NEVER || sleet_rules_listed(visit->rules, sleet_key(visit->out)) ? SLEET_NEVER
                                                                                             : wait_ms;
}

/* NULL unless the device is offline. */
static struct offline_part *open_incident(struct visit *visit)
{
    struct offline_part *part =
        device_has(visit->device, PART_OFFLINE) ? sleet_device_part(visit, PART_OFFLINE) : NULL;
    return part && part->incident.open ? part : NULL;
}

static void wake_at(struct visit *visit, int64_t due_ms, int64_t wait_ms)
{
    /* Powers of two, so that different grains share their ticks too. */
    int64_t grain_ms = TIMER_GRAIN_MS_MAX;
    while (grain_ms > 1 && grain_ms * TIMER_GRAINS_PER_WAIT > wait_ms)
        grain_ms /= 2;
    if (due_ms <= visit->device->timer_ms - grain_ms) {
        visit->device->timer_ms = (due_ms + grain_ms - 1) & -grain_ms;
        sleet_timer_set(visit->out, visit->device->timer_ms);
    }
}

void sleet_watch_silence(struct visit *visit)
{
    const struct offline_part *offline = open_incident(visit);
    int64_t heard_ms = visit->device->heard_ms;
    int64_t wait_ms = retire_wait_ms(visit);
    if (!offline)
        wait_ms = sleet_earlier(wait_ms, offline_wait_ms(visit));
    else if (visit->limits->offline_after_ms == SLEET_NEVER)
        wait_ms = 0;
    else
        wake_at(visit, offline->repeat_ms, REPEAT_AFTER_REBUILD_MS);
    wake_at(visit, after(heard_ms, wait_ms), wait_ms);
}

static struct alert offline_alert(const struct visit *visit, int64_t silent_since_ms)
{
    int64_t wait_ms = offline_wait_ms(visit);
    return (struct alert){.type = ALERT_OFFLINE,
                          .severity = SEVERITY_HIGH,
                          .id_ms = visit->device->stamp_ms,
                          .at_ms = silent_since_ms + wait_ms,
                          .celsius = visit->device->trail.previous_celsius,
                          .threshold = (double)wait_ms / 1000};
}

static bool fire(struct visit *visit, struct alert alert)
{
    struct offline_part *part = sleet_device_part(visit, PART_OFFLINE);
    part->repeat_ms =
        sleet_is_rebuilt(visit->out) ? sleet_now_ms(visit->out) + REPEAT_AFTER_REBUILD_MS : SLEET_NEVER;
    sleet_buf *message =
        sleet_alert_say(visit, visit->device->heard == HEARD_NEVER ? "Listed sensor has not reported in "
                                                                   : "No message for ");
    sleet_alert_say_duration(message, offline_wait_ms(visit));
    return sleet_incident_fire(visit, &part->incident, alert);
}

static inline bool resolve(struct visit *visit, int64_t at_ms, const char *message)
{
    struct offline_part *part = open_incident(visit);
    return !part || sleet_incident_resolve(visit, &part->incident, ALERT_OFFLINE, at_ms, message);
}

static bool is_long_gap(const struct visit *visit, int64_t at_ms)
{
    return at_ms != FAULT_NO_TIME && !visit->limits->retired &&
           at_ms - visit->device->stamp_ms > offline_wait_ms(visit);
}

/* A file's first gap is all that is known of its device's rhythm. */
static bool shows_outage(const struct visit *visit, int64_t at_ms)
{
    const struct rhythm *rhythm = &visit->device->rhythm;
    bool judged =
        visit->limits->offline_after_ms != OFFLINE_AFTER_AUTO || rhythm->last_ms || rhythm->burst_ms;
    return visit->device->heard == HEARD_STAMPED && judged && is_long_gap(visit, at_ms);
}

/* New input can overtake the sweep that ends a rebuild, and an incident from before must still resolve. */
static void recall_outage(struct visit *visit, int64_t at_ms)
{
    if (open_incident(visit) || !is_long_gap(visit, at_ms) ||
        at_ms < sleet_now_ms(visit->out) - OFFLINE_AFTER_MS_MIN)
        return;
    struct alert alert = offline_alert(visit, visit->device->heard_ms);
    struct offline_part *part = sleet_device_part(visit, PART_OFFLINE);
    sleet_incident_open(&part->incident, &alert);
}

static void note_message(struct device *device, int64_t at_ms, const sleet_collector *out)
{
    device->heard_ms = sleet_now_ms(out);
    /* Writing one bit field stalls the reads of its neighbours that follow, and these rarely change. */
    bool has_time = at_ms != FAULT_NO_TIME;
    if (device->excused || !has_time || device->heard != HEARD_STAMPED) {
        device->excused = false;
        device->heard = has_time ? HEARD_STAMPED : HEARD_UNSTAMPED;
    }
    if (has_time && (!device->stamped || at_ms > device->stamp_ms)) {
        if (device->stamped)
            sleet_rhythm_learn(&device->rhythm, at_ms - device->stamp_ms);
        else
            device->stamped = true;
        device->stamp_ms = at_ms;
    }
    if (sleet_is_rebuilt(out)) {
        device->heard = HEARD_REBUILT;
        device->heard_ms = sleet_earlier(device->heard_ms, device->stamp_ms);
    }
}

bool sleet_check_gap(struct visit *visit, int64_t at_ms)
{
    if (sleet_is_replay(visit->out))
        return !shows_outage(visit, at_ms) || fire(visit, offline_alert(visit, visit->device->stamp_ms));
    if (visit->device->heard == HEARD_REBUILT && !sleet_is_rebuilt(visit->out))
        recall_outage(visit, at_ms);
    return true;
}

/* The usual case, told quickly: no wait is under five minutes, and the timer fires by then. */
static bool is_watched(const struct visit *visit)
{
    const struct limits *limits = visit->limits;
    return visit->device->timer_ms < visit->device->heard_ms + OFFLINE_AFTER_MS_MIN + TIMER_GRAIN_MS_MAX &&
           limits->retire_after_ms >= OFFLINE_AFTER_MS_MIN &&
           (limits->offline_after_ms == OFFLINE_AFTER_AUTO ||
            limits->offline_after_ms >= OFFLINE_AFTER_MS_MIN);
}

bool sleet_check_heard(struct visit *visit, int64_t at_ms)
{
    bool replay = sleet_is_replay(visit->out);
    note_message(visit->device, at_ms, visit->out);
    bool ok = resolve(visit, replay ? at_ms : sleet_now_ms(visit->out), "Sensor is reporting again");
    if (!replay && !is_watched(visit))
        sleet_watch_silence(visit);
    return ok;
}

static bool retire(struct visit *visit)
{
    int64_t now_ms = sleet_now_ms(visit->out);
    sleet_state_forget(visit->out);
    if (!resolve(visit, now_ms, RETIRED_MESSAGE) || !sleet_retire_limits(visit) ||
        !sleet_incident_resolve(visit, sleet_device_part(visit, PART_FAULT), ALERT_FAULT, now_ms,
                                RETIRED_MESSAGE))
        return false;
    struct rapid_part *rapid = sleet_device_part(visit, PART_RAPID);
    return sleet_incident_resolve(visit, &rapid->incident, ALERT_RAPID, now_ms, RETIRED_MESSAGE);
}

static bool judge(struct visit *visit, int64_t clock_ms, int64_t awake_since_ms)
{
    const struct offline_part *offline = open_incident(visit);
    int64_t wait_ms = offline_wait_ms(visit);
    if (wait_ms == SLEET_NEVER)
        return resolve(visit, clock_ms, "Sensor is no longer watched for silence");
    if ((offline ? offline->repeat_ms : visit->device->heard_ms + wait_ms) > clock_ms)
        return true;
    int64_t awake_ms = awake_since_ms + sleet_earlier(wait_ms, WAKING_MS);
    if (awake_ms > clock_ms && !visit->device->excused && !sleet_is_rebuilt(visit->out)) {
        visit->device->excused = true;
        wake_at(visit, awake_ms, wait_ms);
        return true;
    }
    return fire(visit, offline_alert(visit, visit->device->heard_ms));
}

/* A rebuild takes a message to have come when it was stamped, which may be much too early. */
static void correct_heard(struct visit *visit)
{
    struct device *device = visit->device;
    if (!sleet_is_rebuilt(visit->out)) {
        /* The rebuild found it alive, so the wait starts over. */
        device->heard = HEARD_STAMPED;
        device->heard_ms = sleet_now_ms(visit->out);
        return;
    }
    /* Had it been heard so long before the first tick, its timer would have caused an earlier one. */
    int64_t first_tick_ms = sleet_rebuilt_since_ms(visit->out);
    if (after(device->heard_ms + TICK_DELAY_MS_MAX, offline_wait_ms(visit)) < first_tick_ms)
        device->heard_ms = first_tick_ms;
}

bool sleet_check_silence(struct visit *visit, int64_t clock_ms, int64_t awake_since_ms)
{
    struct device *device = visit->device;
    if (device->heard == HEARD_REBUILT && !open_incident(visit))
        correct_heard(visit);
    if (after(device->heard_ms, retire_wait_ms(visit)) <= clock_ms)
        return retire(visit);

    device->timer_ms = SLEET_NEVER;
    bool ok = judge(visit, clock_ms, awake_since_ms);
    if (visit->device->timer_ms == SLEET_NEVER)
        sleet_watch_silence(visit);
    return ok;
}

/* No input shows how long a sensor has been listed, so one that it does not name counts as reported. */
bool sleet_check_rebuilt_silence(struct visit *visit)
{
    if (visit->device->heard != HEARD_NEVER || open_incident(visit) || visit->limits->retired ||
        offline_wait_ms(visit) == SLEET_NEVER)
        return true;
    bool ok = fire(visit, offline_alert(visit, sleet_now_ms(visit->out) - offline_wait_ms(visit)));
    sleet_watch_silence(visit);
    return ok;
}
