#include "expected.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "client.h"

#define CAPACITY_MIN 16
#define HOUR_MS 3600000
#define COOLDOWN_MS 300000
#define HIGH_CENTIDEGREES 3500
#define VALID_MIN_CENTIDEGREES (-5000)

/* A workload has no late or repeated readings, so the model needs no rule for them. */
struct device {
    int64_t incident_ms; /* 0 if none is open. */
    int64_t firing_ms;
    int severity;
    int64_t hour, count, sum;
    int min, max;
};

struct model {
    const struct workload *workload;
    bool ordered;
    struct expectations all;
};

uint64_t identity_with_bytes(uint64_t identity, const void *bytes, size_t len)
{
    return XXH3_64bits_withSeed(bytes, len, identity) | 1; /* 0 marks a free slot. */
}

uint64_t identity_with_number(uint64_t identity, int64_t number)
{
    return identity_with_bytes(identity, &number, sizeof number);
}

static uint64_t with_text(uint64_t identity, const char *text)
{
    return identity_with_bytes(identity, text, strlen(text));
}

static struct expectation *slot_of(const struct expectations *all, uint64_t identity)
{
    size_t at = (identity >> 32) * all->capacity >> 32;
    while (all->slots[at].identity && all->slots[at].identity != identity)
        at = at + 1 < all->capacity ? at + 1 : 0;
    return &all->slots[at];
}

struct expectation *expectations_find(const struct expectations *all, uint64_t identity)
{
    struct expectation *slot = slot_of(all, identity);
    return slot->identity ? slot : NULL;
}

static void resize(struct expectations *all, size_t capacity)
{
    if (capacity < CAPACITY_MIN)
        capacity = CAPACITY_MIN;
    struct expectations larger = {calloc(capacity, sizeof *all->slots), capacity, all->count};
    if (!larger.slots)
        die("out of memory");
    for (size_t at = 0; at < all->capacity; at++)
        if (all->slots[at].identity)
            *slot_of(&larger, all->slots[at].identity) = all->slots[at];
    free(all->slots);
    *all = larger;
}

static void expect(struct expectations *all, struct expectation record)
{
    if (all->count * 4 >= all->capacity * 3)
        resize(all, all->capacity * 3);
    struct expectation *slot = slot_of(all, record.identity);
    all->count += !slot->identity;
    record.required |= slot->required;
    *slot = record;
}

static uint64_t identity_of_device(int device)
{
    char id[TEXT_BYTES_MAX];
    return identity_with_bytes(0, id, workload_key((struct reading){.device = device}, id));
}

static void expect_average(struct model *model, int number, const struct device *device, bool final,
                           bool required)
{
    uint64_t identity = identity_with_number(identity_of_device(number), device->hour);
    if (model->ordered)
        identity = identity_with_number(identity_with_number(identity, device->count), final);
    double count = (double)device->count;
    expect(&model->all, (struct expectation){
                            .identity = identity,
                            .figures = {(double)device->sum / 100 / count, device->min / 100.0,
                                        device->max / 100.0, count},
                            .required = required || !model->ordered,
                        });
}

static void expect_alert(struct model *model, struct reading reading, const struct device *device,
                         const char *status)
{
    static const char *const severities[] = {"MEDIUM", "HIGH", "CRITICAL"};
    char id[TEXT_BYTES_MAX], text[2 * TEXT_BYTES_MAX];
    workload_key(reading, id);
    uint64_t identity = with_text(0, id);
    const int64_t times_ms[] = {reading.timestamp_ms, device->incident_ms};
    for (size_t i = 0; i < 2; i++) {
        snprintf(text, sizeof text, "TEMP_%s_%" PRId64, id, times_ms[i]);
        identity = with_text(identity, text);
    }
    identity = with_text(with_text(identity, status), severities[device->severity]);
    expect(&model->all,
           (struct expectation){
               .identity = identity_with_number(identity_with_number(identity, false), reading.timestamp_ms),
               .figures = {reading.centidegrees / 100.0, HIGH_CENTIDEGREES / 100.0},
               .required = true,
           });
}

static void expect_reject(struct model *model, struct reading reading, const char *reason)
{
    char value[TEXT_BYTES_MAX];
    uint64_t identity = identity_with_bytes(0, value, workload_value(model->workload, reading, value));
    expect(&model->all, (struct expectation){.identity = with_text(identity, reason), .required = true});
}

static void model_alert(struct model *model, struct reading reading, struct device *device)
{
    int excess = reading.centidegrees - HIGH_CENTIDEGREES;
    int severity = (excess > 500) + (excess > 1000);
    if (excess <= 0) {
        if (device->incident_ms)
            expect_alert(model, reading, device, "RESOLVED");
        device->incident_ms = 0;
    } else if (!device->incident_ms || reading.timestamp_ms - device->firing_ms > COOLDOWN_MS ||
               severity > device->severity) {
        if (!device->incident_ms)
            device->incident_ms = reading.timestamp_ms;
        device->firing_ms = reading.timestamp_ms;
        device->severity = severity;
        expect_alert(model, reading, device, "FIRING");
    }
}

static void model_average(struct model *model, struct reading reading, struct device *device)
{
    int64_t hour = reading.timestamp_ms / HOUR_MS;
    if (hour != device->hour) {
        if (device->count)
            expect_average(model, reading.device, device, true, true);
        device->hour = hour;
        device->count = device->sum = 0;
        device->min = device->max = reading.centidegrees;
    }
    device->count++;
    device->sum += reading.centidegrees;
    device->min = reading.centidegrees < device->min ? reading.centidegrees : device->min;
    device->max = reading.centidegrees > device->max ? reading.centidegrees : device->max;
    if (model->ordered && device->count % 10 == 0)
        expect_average(model, reading.device, device, false, true);
}

/* Where the input pauses or ends, a system may flush its open hours, or close them by the clock. */
static void allow_open_hours(struct model *model, const struct device *devices)
{
    for (int number = 0; number < model->workload->devices; number++) {
        if (!devices[number].count)
            continue;
        expect_average(model, number, &devices[number], false, false);
        expect_average(model, number, &devices[number], true, false);
    }
}

struct expectations expectations_of(const struct workload *workload, bool ordered)
{
    struct model model = {.workload = workload, .ordered = ordered};
    struct device *devices = calloc((size_t)workload->devices, sizeof *devices);
    if (!devices)
        die("out of memory");
    resize(&model.all, (size_t)(workload->readings / 6 + workload->devices * 3));

    for (int64_t number = 0; number < workload->readings; number++) {
        if (number == workload->prelude_rounds * workload->devices)
            allow_open_hours(&model, devices);
        struct reading reading = workload_reading(workload, number);
        if (workload->malformed || reading.centidegrees < VALID_MIN_CENTIDEGREES) {
            expect_reject(&model, reading, workload->malformed ? "malformed" : "out_of_range");
            continue;
        }
        if (ordered)
            model_alert(&model, reading, &devices[reading.device]);
        model_average(&model, reading, &devices[reading.device]);
    }
    allow_open_hours(&model, devices);
    free(devices);
    return model.all;
}
