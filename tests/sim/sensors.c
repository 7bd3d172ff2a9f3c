/*
 * Writes the input, and notes what each record should lead to.
 *
 * A timestamp's milliseconds within its minute are the reading's number. Temperatures are quarters, so sums
 * are exact in any order, and warm readings lie over a cooldown apart, so each fires in any order.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "sim.h"

#define DAY_MS (24 * HOUR_MS)
#define COOLDOWN_MS (5 * MINUTE_MS)
#define ANCIENT_READINGS 3

/* Whether a reading is too late depends on order, so only these runs have a past beyond `history`. */
static bool has_ancient_past(const world *world, int device)
{
    return world->plan.placement != UNKEYED && world->plan.added_partitions == 0 && device % 3 == 0;
}

static int32_t choose_partition(world *world, int number)
{
    device *device = &world->model.devices[number];
    int32_t count = world->kafka.partition_count[SLEET_FEED_INPUT];
    int32_t chosen = (int32_t)below(world, (uint64_t)count);
    if (world->plan.placement == KEYED_AS_JAVA)
        chosen = sleet_java_partition(sleet_str_of(device->id), count);
    else if (world->plan.placement == KEYED_OTHERWISE)
        chosen = (device->home + number + 1) % count;
    device->scattered |= device->count && chosen != device->partition;
    return device->partition = chosen;
}

static int64_t choose_time(world *world, reading *reading)
{
    const device *device = &world->model.devices[reading->device];
    bool ancient = has_ancient_past(world, reading->device);
    if (ancient && device->count < ANCIENT_READINGS)
        return device->first_ms - 50 * DAY_MS + device->count * HOUR_MS;
    if (device->newest_ms < device->first_ms)
        return device->first_ms;
    if (ancient && one_in(world, 25)) {
        reading->verdict = TOO_LATE;
        return device->first_ms - 40 * DAY_MS;
    }
    if (one_in(world, 5))
        return between(world, device->first_ms, device->newest_ms);
    int64_t next_ms = device->newest_ms + between(world, 0, 8 * MINUTE_MS);
    int64_t latest_ms = world_wall_ms(world) - MINUTE_MS;
    return next_ms < latest_ms ? next_ms : latest_ms;
}

static bool may_be_warm(const model *model, const reading *candidate)
{
    for (const reading *each = model->readings; each < candidate; each++)
        if (each->device == candidate->device && each->celsius > HIGH_CELSIUS &&
            llabs(each->timestamp - candidate->timestamp) <= COOLDOWN_MS)
            return false;
    return true;
}

static void write_reading(world *world, reading *reading, sleet_buf *text)
{
    model *model = &world->model;
    device *device = &model->devices[reading->device];
    reading->timestamp = choose_time(world, reading) / MINUTE_MS * MINUTE_MS + (reading - model->readings);
    bool warm = reading->verdict == ACCEPTED && one_in(world, 4) && may_be_warm(model, reading);
    reading->celsius = (double)(warm ? between(world, 141, 200) : between(world, -40, 140)) / 4;
    if (reading->timestamp > device->newest_ms) {
        reading->resolves = device->in_incident && !warm;
        device->in_incident = warm;
        device->newest_ms = reading->timestamp;
    }
    device->count++;
    sleet_buf_printf(
        text, "{\"deviceId\":\"%s\",\"temperature\":%.2f,\"timestamp\":%" PRId64 ",\"location\":\"%*s\"}",
        device->id, reading->celsius, reading->timestamp, 1 + reading->device * 20, "x");
}

/* Leaves `text` without memory for a tombstone. */
static void write_junk(world *world, reading *reading, sleet_buf *text)
{
    reading->verdict = one_in(world, 4) ? IGNORED : REJECTED;
    if (reading->verdict == REJECTED)
        sleet_buf_printf(text, "{\"temperature\":%*s", one_in(world, 3) ? 4000 : 1, "?");
    else if (one_in(world, 2))
        sleet_buf_append_text(text, " \n");
}

void sensors_send(world *world)
{
    model *model = &world->model;
    model->readings = sleet_realloc(model->readings, (size_t)model->reading_count + 1, sizeof(reading));
    reading *next = &model->readings[model->reading_count++];
    /* Half the devices fall silent early, and their state must outlive the changes that hold it. */
    int talking = model->reading_count > 20 ? (world->plan.devices + 1) / 2 : world->plan.devices;
    *next =
        (reading){.device = (int)below(world, (uint64_t)talking), .produced_wall_ms = world_wall_ms(world)};
    next->partition = choose_partition(world, next->device);

    sleet_buf text = {0};
    if (one_in(world, 15))
        write_junk(world, next, &text);
    else
        write_reading(world, next, &text);
    next->offset = world->kafka.partitions[SLEET_FEED_INPUT][next->partition].end;
    trace(world, "sensor: %d:%" PRId64 " is reading %d of device %d, hour %" PRId64, next->partition,
          next->offset, model->reading_count - 1, next->device, next->timestamp / HOUR_MS);
    log_append(world, SLEET_FEED_INPUT, next->partition, ENTRY_READABLE, NULL, sleet_buf_str(&text));
    sleet_buf_free(&text);
    while (one_in(world, 6))
        log_append(world, SLEET_FEED_INPUT, next->partition, ENTRY_GAP, NULL, (sleet_str){0});
}

void sensors_tick(world *world)
{
    const plan *plan = &world->plan;
    int32_t *partitions = &world->kafka.partition_count[SLEET_FEED_INPUT];
    if (*partitions < plan->partitions + plan->added_partitions && one_in(world, 8)) {
        ++*partitions;
        /* The group's leader may miss it, if it is being restarted. */
        world->kafka.rebalancing |= !one_in(world, 3);
    }

    for (int64_t burst = between(world, 1, 5); burst && world->model.reading_count < plan->records; burst--)
        sensors_send(world);
    bool more = world->model.reading_count < plan->records;
    world->sensors_due_ms =
        more ? world->now_ms + between(world, 1, 1 + 5 * plan->busy_ms / plan->records) : SLEET_NEVER;
}

void sensors_start(world *world)
{
    const plan *plan = &world->plan;
    for (int i = 0; i < plan->devices; i++) {
        device *each = &world->model.devices[i];
        snprintf(each->id, sizeof each->id, "d%d-%d", i, (int)below(world, 100));
        each->home = sleet_java_partition(sleet_str_of(each->id), plan->partitions);
        int64_t minutes = between(world, 6, 30 + 6 * plan->records / plan->devices);
        each->first_ms = (world_wall_ms(world) / MINUTE_MS - minutes) * MINUTE_MS;
    }
    int backlog = plan->until_end ? plan->records : (int)below(world, 2) * plan->records * 2 / 3;
    while (world->model.reading_count < backlog)
        sensors_send(world);
    world->sensors_due_ms = 1;
}
