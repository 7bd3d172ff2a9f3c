#include "temperature/device.h"

/* Until an upgraded device shows its rhythm, one that reports hourly must not be taken for dead. */
#define UPGRADED_INTERVAL_MS HOUR_MS

/* Version 1 stored the trail alone until a device first breached a limit. */
struct version_1 {
    struct reading_trail trail;
    struct limits_part limits;
};

static const size_t part_sizes[PART_COUNT] = {
    [PART_LIMITS] = sizeof(struct limits_part),   [PART_DELAYS] = sizeof(struct delays_part),
    [PART_OFFLINE] = sizeof(struct offline_part), [PART_FAULT] = sizeof(struct incident),
    [PART_STUCK] = sizeof(struct stuck_part),     [PART_RAPID] = sizeof(struct rapid_part),
};

static size_t texts_end(const struct device *device)
{
    return sizeof *device + device->location_len + device->sensor_type_len;
}

static size_t aligned(size_t offset)
{
    return (offset + 7) & ~(size_t)7;
}

/* Where a part starts, or would. PART_COUNT gives the end of them all. */
static size_t part_offset(const struct device *device, enum part part)
{
    size_t offset = aligned(texts_end(device));
    for (unsigned before = device->parts & ((1U << part) - 1); before; before &= before - 1)
        offset += part_sizes[__builtin_ctz(before)];
    return offset;
}

/* The size is odd, which tells this layout from version 1's. */
static size_t size_of(const struct device *device)
{
    return (device->parts ? part_offset(device, PART_COUNT) : texts_end(device)) | 1;
}

static bool is_version_1(size_t size)
{
    return size == sizeof(struct reading_trail) || size == sizeof(struct version_1);
}

bool sleet_device_read(sleet_str state, struct device *header)
{
    *header = (struct device){0};
    if (is_version_1(state.len)) {
        memcpy(&header->trail, state.data, sizeof header->trail);
        header->heard = header->trail.started ? HEARD_REBUILT : HEARD_NEVER;
        header->heard_ms = header->trail.newest_ms;
        return true;
    }
    if (state.len <= sizeof *header)
        return false;
    memcpy(header, state.data, sizeof *header);
    return header->parts < 1 << PART_COUNT && state.len == size_of(header);
}

void sleet_device_read_part(sleet_str state, const struct device *header, enum part part, void *copy)
{
    if (state.len == sizeof(struct version_1) && part == PART_LIMITS)
        memcpy(copy, state.data + offsetof(struct version_1, limits), part_sizes[part]);
    else if (device_has(header, part))
        memcpy(copy, state.data + part_offset(header, part), part_sizes[part]);
}

static void upgrade(struct visit *visit, const void *state, size_t size)
{
    struct version_1 old = {0};
    memcpy(&old, state, size);
    struct device *device = visit->device = sleet_state_resize(visit->out, sizeof *device | 1);
    memset(device, 0, sizeof *device | 1);
    memcpy(&device->trail, &old.trail, sizeof old.trail);
    device->heard_ms = sleet_now_ms(visit->out);
    device->timer_ms = SLEET_NEVER;
    device->rule = UINT32_MAX;
    if (old.trail.started) {
        device->heard = HEARD_STAMPED;
        device->stamped = true;
        device->stamp_ms = old.trail.newest_ms;
        device->rhythm.last_ms = UPGRADED_INTERVAL_MS;
    }
    if (size == sizeof old)
        memcpy(sleet_device_part(visit, PART_LIMITS), &old.limits, sizeof old.limits);
}

bool sleet_device_open(struct visit *visit)
{
    size_t size = 0;
    void *state = sleet_state(visit->out, &size);
    if (is_version_1(size)) {
        upgrade(visit, state, size);
        return true;
    }
    visit->device = state;
    return (size > sizeof *visit->device && size == size_of(visit->device)) ||
           sleet_fail(visit->err, SLEET_ERR_FATAL,
                      SLEET_DAMAGED("a device's alert state has the wrong size"));
}

/* Gives the device a changed header, and moves the last `len` bytes of its parts to their new end. */
static void rearrange(struct visit *visit, const struct device *header, size_t len)
{
    size_t from = part_offset(visit->device, PART_COUNT) - len;
    size_t to = part_offset(header, PART_COUNT) - len;
    if (size_of(header) > size_of(visit->device))
        visit->device = sleet_state_resize(visit->out, size_of(header));
    if (len)
        memmove((char *)visit->device + to, (char *)visit->device + from, len);
    visit->device = sleet_state_resize(visit->out, size_of(header));
    memcpy(visit->device, header, sizeof *header);
}

void *sleet_device_part(struct visit *visit, enum part part)
{
    size_t offset = part_offset(visit->device, part);
    if (!device_has(visit->device, part)) {
        struct device header = *visit->device;
        header.parts |= (uint8_t)(1U << part);
        rearrange(visit, &header, part_offset(visit->device, PART_COUNT) - offset);
        memset((char *)visit->device + offset, 0, part_sizes[part]);
    }
    return (char *)visit->device + offset;
}

static void store_texts(struct visit *visit, sleet_str location, sleet_str sensor_type)
{
    struct device header = *visit->device;
    header.location_len = location.len & 0x7FF;
    header.sensor_type_len = sensor_type.len & 0x1FF;
    header.rule = UINT32_MAX;
    rearrange(visit, &header, part_offset(&header, PART_COUNT) - part_offset(&header, PART_LIMITS));
    if (location.len)
        memcpy(visit->device->texts, location.data, location.len);
    if (sensor_type.len)
        memcpy(visit->device->texts + location.len, sensor_type.data, sensor_type.len);
}

void sleet_device_match(struct visit *visit, const struct reading *message)
{
    if (message && !(sleet_str_equal(message->location, device_location(visit->device)) &&
                     sleet_str_equal(message->sensor_type, device_sensor_type(visit->device))))
        store_texts(visit, message->location, message->sensor_type);

    struct device *device = visit->device;
    const struct matcher *matcher = &visit->rules->matcher;
    if (device->rule > matcher->count || device->fingerprint != (uint32_t)matcher->fingerprint) {
        const struct reading names = {.device = sleet_key(visit->out),
                                      .location = device_location(device),
                                      .sensor_type = device_sensor_type(device)};
        device->rule = sleet_matcher_find(matcher, &names);
        device->fingerprint = (uint32_t)matcher->fingerprint;
    }
    visit->limits = &visit->rules->limits[device->rule];
}
