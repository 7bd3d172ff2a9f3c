#include <stdlib.h>

#include "engine_bolts.h"

#define HELD_MAX 16

struct errand {
    sleet_ticket ticket;
    char name[16];
    int64_t number;
    char verb[16];
};

struct dawdler {
    struct errand held[HELD_MAX];
    size_t count;
    sleet_ticket abandoned;
};

static void *open_dawdler(const void *config)
{
    return sleet_alloc(1, sizeof(struct dawdler));
}

static bool pass_on(const struct errand *errand, sleet_collector *out, sleet_error *err)
{
    sleet_value row[] = {sleet_string(sleet_str_of(errand->name)), sleet_i64(errand->number),
                         sleet_string(sleet_str_of(""))};
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

static bool hold(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct dawdler *dawdler = self;
    struct errand errand = {.number = sleet_tuple_i64(in, 1)};
    memcpy(errand.name, in->values[0].data, in->values[0].len);
    memcpy(errand.verb, in->values[2].data, in->values[2].len);
    if (strcmp(errand.verb, "stale") == 0 && sleet_resume(out, dawdler->abandoned))
        abort();
    if (strcmp(errand.verb, "stale") == 0) {
        sleet_ack(out, dawdler->abandoned);
        return true;
    }
    if (strcmp(errand.verb, "now") == 0)
        return pass_on(&errand, out, err);
    errand.ticket = sleet_hold(out);
    if (strcmp(errand.verb, "never") == 0)
        dawdler->abandoned = errand.ticket;
    else
        dawdler->held[dawdler->count++] = errand;
    return true;
}

static bool settle_last(struct dawdler *dawdler, sleet_collector *out, sleet_error *err)
{
    const struct errand *errand = &dawdler->held[--dawdler->count];
    if (strcmp(errand->verb, "loose") != 0 && !sleet_resume(out, errand->ticket))
        abort();
    if (!pass_on(errand, out, err))
        return false;
    if (strcmp(errand->verb, "again") == 0) {
        sleet_start_over(out, errand->ticket);
        if (!pass_on(errand, out, err))
            return false;
    }
    sleet_error why;
    sleet_reject(&why, "told_to", "failed on request");
    if (strcmp(errand->verb, "fail") == 0)
        sleet_ack_failed(out, errand->ticket, &why);
    sleet_ack(out, errand->ticket);
    return true;
}

static bool wait_a_little(void *self, int64_t wait_ms, sleet_collector *out, sleet_error *err)
{
    struct dawdler *dawdler = self;
    return dawdler->count == 0 || strcmp(dawdler->held[dawdler->count - 1].verb, "tick") == 0 ||
           settle_last(dawdler, out, err);
}

static bool tick(void *self, sleet_collector *out, sleet_error *err)
{
    struct dawdler *dawdler = self;
    return dawdler->count == 0 || settle_last(dawdler, out, err);
}

const sleet_bolt_type engine_dawdle_bolt = {
    .component = {.name = "dawdle", .outputs = engine_test_fields, .open = open_dawdler, .close = free},
    .execute = hold,
    .on_wait = wait_a_little,
    .on_tick = tick,
};
