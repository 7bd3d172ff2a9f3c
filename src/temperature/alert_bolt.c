/* Puts each device's readings, faults and silences through the checks that its rule asks for. */
#include <stdlib.h>

#include "temperature/bolts.h"
#include "temperature/checks.h"
#include "temperature/rulebook.h"

struct alert_config {
    struct rulebook book;
};

struct alerter {
    const struct rules *rules;
    struct alert_texts texts;
    int64_t awake_since_ms; /* When state was last loaded, the rules changed, or an outage ended. */
};

static const sleet_option options[] = {RULEBOOK_OPTION(struct alert_config, book), {0}};

static bool start_visit(struct alerter *alerter, sleet_collector *out, struct visit *visit, sleet_error *err)
{
    *visit = (struct visit){.rules = alerter->rules, .texts = &alerter->texts, .out = out, .err = err};
    return sleet_device_open(visit);
}

/* For callbacks that have no tuple. */
static bool revisit(struct alerter *alerter, sleet_collector *out, struct visit *visit, sleet_error *err)
{
    if (!start_visit(alerter, out, visit, err))
        return false;
    bool unheard = visit->device->heard == HEARD_NEVER;
    sleet_device_match(visit, unheard ? sleet_rules_listed(visit->rules, sleet_key(out)) : NULL);
    return true;
}

static bool take_fault(struct visit *visit, const sleet_tuple *in)
{
    struct reading known;
    if (!sleet_fault_receive(in, visit->out, &known, visit->err))
        return false;
    /* A broken message may lack the location by which people are chosen. */
    sleet_device_match(visit, known.location.len || !visit->device->location_len ? &known : NULL);
    return sleet_check_gap(visit, known.at_ms) && sleet_check_heard(visit, known.at_ms) &&
           sleet_check_rejected(visit, &known, sleet_tuple_str(in, FAULT_DETAIL));
}

static bool take_reading(struct visit *visit, const sleet_tuple *in)
{
    struct reading reading;
    if (!reading_receive(in, &visit->device->trail, visit->out, &reading, visit->err))
        return false;
    sleet_device_match(visit, &reading);
    if (!sleet_check_gap(visit, reading.at_ms))
        return false;
    enum reading_order order = reading_follow(&visit->device->trail, &reading, sleet_now_ms(visit->out));
    return sleet_check_heard(visit, reading.at_ms) && sleet_check_accepted(visit, &reading, order) &&
           (order == READING_REPEAT || sleet_check_limits(visit, &reading, order == READING_LATE)) &&
           (order != READING_IN_ORDER || sleet_check_rapid(visit, &reading));
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct visit visit;
    return start_visit(self, out, &visit, err) &&
           (is_fault(in) ? take_fault(&visit, in) : take_reading(&visit, in));
}

static bool on_timer(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    struct alerter *alerter = self;
    struct visit visit;
    if (!revisit(alerter, out, &visit, err))
        return false;
    if (visit.device->timer_ms < clock_ms - TICK_DELAY_MS_MAX)
        alerter->awake_since_ms = sleet_later(alerter->awake_since_ms, clock_ms);
    return sleet_check_silence(&visit, clock_ms, alerter->awake_since_ms);
}

static bool on_refresh(void *self, sleet_collector *out, sleet_error *err)
{
    struct alerter *alerter = self;
    alerter->awake_since_ms = sleet_now_ms(out);
    struct visit visit;
    if (!revisit(alerter, out, &visit, err))
        return false;
    sleet_watch_silence(&visit);
    return true;
}

static bool flush(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    struct visit visit;
    if (sleet_is_replay(out))
        return true;
    if (!revisit(self, out, &visit, err))
        return false;
    if (clock_ms == INT64_MIN)
        return !sleet_is_rebuilt(out) || sleet_check_rebuilt_silence(&visit);
    /* A run that is ending cannot wait for stragglers. */
    return sleet_check_silence(&visit, clock_ms, 0);
}

static bool listed_key(const void *config, size_t index, sleet_str *key)
{
    const struct rules *rules = &((const struct alert_config *)config)->book.rules;
    if (index < rules->listed_count)
        *key = rules->listed[index].device;
    return index < rules->listed_count;
}

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    for (size_t i = 0; i < setup->input_count; i++)
        if (!sleet_reading_check_input(setup->inputs[i].fields, err))
            return false;
    return sleet_rulebook_open(&((struct alert_config *)config)->book, err);
}

static bool reload(void *config)
{
    return sleet_rulebook_reload(&((struct alert_config *)config)->book, "alert rules");
}

static void release(void *config)
{
    sleet_rulebook_release(&((struct alert_config *)config)->book);
}

static void *open_alerter(const void *config)
{
    struct alerter *alerter = sleet_alloc(1, sizeof *alerter);
    alerter->rules = &((const struct alert_config *)config)->book.rules;
    return alerter;
}

static void close_alerter(void *self)
{
    sleet_alert_texts_release(&((struct alerter *)self)->texts);
    free(self);
}

const sleet_bolt_type sleet_temperature_alert_bolt = {
    .component =
        {
            .name = "temperature_alert",
            .help = "Raises and resolves alerts for limits, rapid change, and faulty or silent sensors.",
            .outputs = sleet_alert_fields,
            .config_size = sizeof(struct alert_config),
            .options = options,
            .declare = declare,
            .reload = reload,
            .release = release,
            .open = open_alerter,
            .close = close_alerter,
        },
    .execute = execute,
    .mixed_inputs = true,
    .state_size = sizeof(struct reading_trail), /* Version 1's least. */
    .state_version = DEVICE_VERSION,
    .oldest_state_version = 1,
    .on_timer = on_timer,
    .on_refresh = on_refresh,
    .flush = flush,
    .listed_key = listed_key,
};
