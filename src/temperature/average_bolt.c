/* Hourly averages per device.
 *
 * Input that is not keyed reaches a device from several partitions, and one may be months ahead of another.
 * So correcting a closed hour has to be cheap, and only order within one partition proves that a reading is
 * too late. Old hours are dropped once a timer shows that every partition has passed them.
 *
 * Hours are placed, timed and totalled by sleet/window.h. They are not kept in its panes, whose windows go
 * out once and cannot be corrected. */
#include <inttypes.h>

#include "temperature/bolts.h"
#include "temperature/hours.h"

#define PUBLISH_EVERY 10
#define SWEEP_AFTER_MS MINUTE_MS

static const sleet_window_shape hourly = {.size = HOUR_MS, .slide = HOUR_MS, .lag_ms = 5 * MINUTE_MS};

struct average_config {
    int64_t history_ms;
    int64_t history_hours;
};

static const sleet_option options[] = {
    {.name = "history",
     .type = SLEET_OPTION_DURATION,
     .default_text = "30d",
     .offset = offsetof(struct average_config, history_ms),
     .help = "How long before a device's newest reading its hours can still be corrected."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "deviceId", .type = SLEET_STRING},
    {.name = "hourBucket", .type = SLEET_I64},
    {.name = "average", .type = SLEET_F64},
    {.name = "count", .type = SLEET_I64},
    {.name = "min", .type = SLEET_F64},
    {.name = "max", .type = SLEET_F64},
    {.name = "location", .type = SLEET_STRING},
    {.name = "final", .type = SLEET_BOOL},
    {0},
};

static int32_t first_hour(const struct hours *hours)
{
    return hours->span_count ? hours->spans[0].first : hours->slots[SLOT_NEWEST].bucket;
}

static bool publish(struct hours *hours, enum slot_name name, sleet_collector *out, sleet_error *err)
{
    struct slot *slot = &hours->slots[name];
    if (!slot->unpublished)
        return true;
    /* Figures from part of an hour must not supersede the true ones. */
    if (hours->first_hour_partial && sleet_rebuilding_in_part(out) && slot->bucket == first_hour(hours)) {
        slot->unpublished = !slot->closed;
        return true;
    }
    slot->unpublished = false;
    sleet_value row[] = {
        sleet_string(sleet_key(out)),
        sleet_i64(slot->bucket),
        sleet_f64(sleet_totals_mean(&slot->totals)),
        sleet_i64(slot->totals.count),
        sleet_f64(slot->totals.min),
        sleet_f64(slot->totals.max),
        sleet_string(hours_location(hours, name)),
        sleet_bool(slot->closed),
    };
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

/* After this the corrected slot is only a copy of the archive's hour. */
static bool settle_correction(struct hours *hours, sleet_collector *out, sleet_error *err)
{
    sleet_hours_save(&hours->slots[SLOT_CORRECTED], out);
    return publish(hours, SLOT_CORRECTED, out, err);
}

static bool close_newest(struct hours *hours, sleet_collector *out, sleet_error *err)
{
    struct slot *newest = &hours->slots[SLOT_NEWEST];
    if (!newest->closed)
        newest->closed = newest->unpublished = true;
    hours->close_ms = SLEET_NEVER;
    return publish(hours, SLOT_NEWEST, out, err);
}

static void set_timer(const struct hours *hours, sleet_collector *out)
{
    sleet_timer_set(out, sleet_earlier(hours->close_ms, sleet_earlier(hours->settle_ms, hours->sweep_ms)));
}

/* Like those in hours.h, the functions that return the state may have moved it. NULL is a failure. */
static struct hours *open_newest(struct hours *hours, int32_t bucket, sleet_collector *out, sleet_error *err)
{
    struct slot *newest = &hours->slots[SLOT_NEWEST];
    if (newest->totals.count) {
        if (!close_newest(hours, out, err))
            return NULL;
        sleet_hours_save(newest, out);
        /* This is the hour that stragglers are most likely to correct. */
        if (!hours->slots[SLOT_CORRECTED].unsaved)
            hours->slots[SLOT_CORRECTED] = *newest;
        hours = sleet_hours_track(hours, newest->bucket, out);
    }
    hours->slots[SLOT_NEWEST] = (struct slot){.bucket = bucket};
    hours->close_ms = sleet_window_timer_ms(sleet_window_closing_ms(&hourly, bucket), out);
    set_timer(hours, out);
    return hours;
}

static struct hours *open_corrected(struct hours *hours, int32_t bucket, sleet_collector *out,
                                    sleet_error *err)
{
    struct slot slot = {.bucket = bucket, .closed = true};
    if (!settle_correction(hours, out, err) || !sleet_hours_load(hours, bucket, &slot.totals, out, err))
        return NULL;
    hours->slots[SLOT_CORRECTED] = slot;
    return sleet_hours_track(hours, bucket, out);
}

static struct hours *raise_floor(struct hours *hours, int32_t floor, sleet_collector *out, sleet_error *err)
{
    struct slot *corrected = &hours->slots[SLOT_CORRECTED];
    if (corrected->bucket < floor) {
        if (!publish(hours, SLOT_CORRECTED, out, err))
            return NULL;
        *corrected = (struct slot){0};
    }
    hours->first_hour_partial &= floor <= first_hour(hours);
    return sleet_hours_drop_below(hours, floor, out);
}

static int64_t oldest_kept(const struct average_config *config, const struct hours *hours)
{
    return sleet_window_number(&hourly, hours->trail.newest_ms) - config->history_hours;
}

static bool has_expired_hours(const struct average_config *config, const struct hours *hours)
{
    return hours->span_count && hours->spans[0].first < oldest_kept(config, hours);
}

static void plan_sweep(const struct average_config *config, struct hours *hours, int64_t now_ms)
{
    hours->sweep_floor = (int32_t)oldest_kept(config, hours);
    hours->sweep_ms = now_ms + SWEEP_AFTER_MS;
}

/* A silent device's newest hour never moves, so its older ones go by the clock. The newest stays, to tell a
 * straggler from a first reading. */
static void watch_for_expiry(const struct average_config *config, struct hours *hours, sleet_collector *out)
{
    const struct slot *newest = &hours->slots[SLOT_NEWEST];
    if (newest->closed && hours->span_count && hours->sweep_ms == SLEET_NEVER) {
        hours->sweep_floor = newest->bucket;
        hours->sweep_ms = sleet_now_ms(out) + config->history_ms;
    }
    set_timer(hours, out);
}

static void call_off_expiry(struct hours *hours)
{
    if (hours->slots[SLOT_NEWEST].closed && hours->sweep_floor == hours->slots[SLOT_NEWEST].bucket)
        hours->sweep_ms = SLEET_NEVER;
}

static bool expire_hours(const struct average_config *config, struct hours *hours, sleet_collector *out,
                         sleet_error *err)
{
    if (hours->sweep_ms != SLEET_NEVER || !has_expired_hours(config, hours))
        return true;
    if (sleet_single_origin(out))
        return raise_floor(hours, (int32_t)oldest_kept(config, hours), out, err) != NULL;
    plan_sweep(config, hours, sleet_now_ms(out));
    set_timer(hours, out);
    return true;
}

static bool check_not_too_late(const struct average_config *config, const struct hours *hours, int32_t bucket,
                               const sleet_collector *out, sleet_error *err)
{
    int64_t oldest = hours->floor;
    /* A correction would start from too few readings. */
    if (hours->first_hour_partial && !sleet_rebuilding_in_part(out))
        oldest = sleet_later(oldest, first_hour(hours) + 1);
    if (sleet_origin(out) == hours->newest_origin)
        oldest = sleet_later(oldest, oldest_kept(config, hours));
    return bucket >= oldest ||
           sleet_reject(err, "too_late",
                        "hour %d is before hour %" PRId64 ", the oldest that is kept for this device", bucket,
                        oldest);
}

static struct hours *count_in(struct hours *hours, enum slot_name name, const struct reading *reading,
                              sleet_collector *out, sleet_error *err)
{
    if (!sleet_str_equal(hours_location(hours, name), reading->location))
        hours = sleet_hours_set_location(hours, name, reading->location, out);
    struct slot *slot = &hours->slots[name];
    sleet_totals_add(&slot->totals, reading->celsius);
    slot->unpublished = slot->unsaved = true;
    if (slot->closed && hours->settle_ms == SLEET_NEVER) {
        hours->settle_ms = sleet_now_ms(out);
        set_timer(hours, out);
    }
    return slot->totals.count % PUBLISH_EVERY != 0 || publish(hours, name, out, err) ? hours : NULL;
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    const struct average_config *config = self;
    struct hours *hours = sleet_state(out, NULL);
    struct reading reading;
    if (!reading_receive(in, &hours->trail, out, &reading, err))
        return false;
    bool first = !hours->trail.started;
    if (first) {
        hours->settle_ms = hours->sweep_ms = SLEET_NEVER;
        hours->floor = INT32_MIN;
        hours->first_hour_partial = sleet_rebuilding_in_part(out);
    }
    enum reading_order order = reading_follow(&hours->trail, &reading, sleet_now_ms(out));
    if (order == READING_REPEAT)
        return true;
    if (order == READING_IN_ORDER)
        hours->newest_origin = sleet_origin(out);

    int32_t bucket = (int32_t)sleet_window_number(&hourly, reading.at_ms);
    enum slot_name name = SLOT_NEWEST;
    if (first || bucket > hours->slots[SLOT_NEWEST].bucket) {
        call_off_expiry(hours);
        hours = open_newest(hours, bucket, out, err);
    } else if (bucket < hours->slots[SLOT_NEWEST].bucket) {
        if (!check_not_too_late(config, hours, bucket, out, err))
            return false;
        name = SLOT_CORRECTED;
        if (hours->slots[name].totals.count == 0 || hours->slots[name].bucket != bucket)
            hours = open_corrected(hours, bucket, out, err);
    }
    if (hours) {
        call_off_expiry(hours);
        hours = count_in(hours, name, &reading, out, err);
    }
    return hours && expire_hours(config, hours, out, err);
}

static bool on_timer(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    const struct average_config *config = self;
    struct hours *hours = sleet_state(out, NULL);
    if (hours->settle_ms <= clock_ms) {
        hours->settle_ms = SLEET_NEVER;
        if (!settle_correction(hours, out, err) ||
            (hours->slots[SLOT_NEWEST].closed && !publish(hours, SLOT_NEWEST, out, err)))
            return false;
    }
    if (hours->close_ms <= clock_ms && !close_newest(hours, out, err))
        return false;
    if (hours->sweep_ms <= clock_ms) {
        hours = raise_floor(hours, hours->sweep_floor, out, err);
        if (!hours)
            return false;
        hours->sweep_ms = SLEET_NEVER;
        if (has_expired_hours(config, hours))
            plan_sweep(config, hours, sleet_later(clock_ms, sleet_now_ms(out)));
    }
    watch_for_expiry(config, hours, out);
    return true;
}

static bool flush(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    struct hours *hours = sleet_state(out, NULL);
    const struct slot *newest = &hours->slots[SLOT_NEWEST];
    bool over = newest->totals.count && sleet_window_closing_ms(&hourly, newest->bucket) <= clock_ms;
    bool ok = settle_correction(hours, out, err) &&
              (over ? close_newest(hours, out, err) : publish(hours, SLOT_NEWEST, out, err));
    watch_for_expiry(self, hours, out);
    return ok;
}

static bool on_refresh(void *self, sleet_collector *out, sleet_error *err)
{
    (void)err;
    struct hours *hours = sleet_state(out, NULL);
    if (hours->trail.started)
        watch_for_expiry(self, hours, out);
    return true;
}

static bool configure(void *memory, const sleet_field *input, sleet_error *err)
{
    struct average_config *config = memory;
    config->history_hours = config->history_ms / HOUR_MS;
    if (config->history_hours < 1 || config->history_ms % HOUR_MS != 0)
        return sleet_fail(err, SLEET_ERR_CONFIG, "history must be a whole number of hours, and at least 1h");
    return sleet_reading_check_input(input, err);
}

const sleet_bolt_type sleet_temperature_average_bolt = {
    .component =
        {
            .name = "temperature_average",
            .help = "Keeps each device's hourly average, minimum and maximum.",
            .outputs = outputs,
            .config_size = sizeof(struct average_config),
            .options = options,
            .configure = configure,
        },
    .execute = execute,
    .state_size = sizeof(struct hours),
    .state_version = HOURS_VERSION,
    .on_timer = on_timer,
    .flush = flush,
    .on_refresh = on_refresh,
};
