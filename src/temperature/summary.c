#include "temperature/summary.h"

#include "temperature/device.h"

bool sleet_summarise_device(sleet_str state, struct device_summary *summary, struct reading *names)
{
    struct device device;
    if (!sleet_device_read(state, &device))
        return false;
    struct limits_part limits = {0};
    struct offline_part offline = {0};
    struct incident fault = {0};
    sleet_device_read_part(state, &device, PART_LIMITS, &limits);
    sleet_device_read_part(state, &device, PART_OFFLINE, &offline);
    sleet_device_read_part(state, &device, PART_FAULT, &fault);
    *summary = (struct device_summary){
        .celsius = device.trail.previous_celsius,
        .reading_ms = device.trail.previous_ms,
        .heard_ms = device.heard_ms,
        .has_reading = device.trail.started,
        .late = device.trail.previous_ms < device.trail.newest_ms,
        .heard = device.heard != HEARD_NEVER,
        .high = limits.sides[SIDE_HIGH].open,
        .low = limits.sides[SIDE_LOW].open,
        .offline = offline.incident.open,
        .fault = fault.open,
    };
    if (device.location_len || device.sensor_type_len) {
        names->location = (sleet_str){state.data + sizeof device, device.location_len};
        names->sensor_type = (sleet_str){names->location.data + device.location_len, device.sensor_type_len};
    }
    return true;
}

bool sleet_summarise_hours(sleet_str state, struct hours_summary *summary, struct reading *names)
{
    struct hours hours;
    if (state.len < sizeof hours)
        return false;
    memcpy(&hours, state.data, sizeof hours);
    size_t location_at = offsetof(struct hours, spans) + hours.span_count * sizeof(struct span);
    if (state.len < location_at + hours.location_len[SLOT_NEWEST])
        return false;

    struct span oldest = {.first = hours.slots[SLOT_NEWEST].bucket};
    if (hours.span_count)
        memcpy(&oldest, state.data + offsetof(struct hours, spans), sizeof oldest);
    memcpy(summary->slots, hours.slots, sizeof hours.slots);
    summary->first = oldest.first;
    names->location = (sleet_str){state.data + location_at, hours.location_len[SLOT_NEWEST]};
    return true;
}
