/* What the alert bolt stores of a device: a header, its location and sensor type, then those parts that it
 * has needed so far. Most devices never need one. Any change here needs a new DEVICE_VERSION. */
#ifndef SLEET_TEMPERATURE_DEVICE_H
#define SLEET_TEMPERATURE_DEVICE_H

#include "temperature/rhythm.h"
#include "temperature/rules.h"

#define DEVICE_VERSION 2
#define RECENT_SLICES 8

enum severity {
    SEVERITY_NONE,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
};

/* One limit's incidents, in the readings' own time. */
struct limit_state {
    int64_t opened_ms; /* The timestamp in the incident's id. */
    int64_t fired_ms;
    int64_t late_fired_ms;
    double threshold; /* At the last firing: a rule may unset the limit while an incident is open. */
    uint8_t severity; /* SEVERITY_NONE until it has fired. */
    uint8_t late_severity;
    bool open;
};

/* Consecutive readings beyond a limit that has a delay. */
struct run {
    int64_t first_ms;
    int64_t last_ms;
    bool going;
};

/* An incident of the types that fire once, and again only if they worsen. */
struct incident {
    int64_t id_ms;
    int64_t fired_ms;
    double threshold;
    uint8_t severity; /* SEVERITY_NONE until it has fired. */
    bool open;
};

struct sample {
    int64_t at_ms;
    double celsius;
};

enum side {
    SIDE_HIGH,
    SIDE_LOW,
    SIDE_COUNT,
};

struct limits_part {
    struct limit_state sides[SIDE_COUNT];
};

struct delays_part {
    struct run in_order[SIDE_COUNT];
    struct run late[SIDE_COUNT];
};

struct offline_part {
    struct incident incident;
    int64_t repeat_ms; /* When to fire again, or SLEET_NEVER. */
};

struct stuck_part {
    struct sample first; /* Of the readings with the present value. */
    bool started;
};

struct rapid_part {
    struct incident incident;
    struct slice {
        struct sample lowest;
        struct sample highest;
        bool used;
    } slices[RECENT_SLICES + 1];
};

enum part {
    PART_LIMITS,
    PART_DELAYS,
    PART_OFFLINE,
    PART_FAULT, /* A struct incident. */
    PART_STUCK,
    PART_RAPID,
    PART_COUNT,
};

/* How far `heard_ms` and `stamp_ms` can be trusted. */
enum heard {
    HEARD_NEVER,     /* Listed; `heard_ms` is since when. */
    HEARD_STAMPED,   /* Both are those of messages. */
    HEARD_UNSTAMPED, /* The last message had no believable timestamp. */
    HEARD_REBUILT,   /* A rebuild has no clock of the time, so `heard_ms` is taken from `stamp_ms`. */
};

struct device {
    struct reading_trail trail;
    int64_t heard_ms; /* The clock at the last message, accepted or not. */
    int64_t stamp_ms; /* The newest timestamp of any message, if `stamped`. */
    int64_t timer_ms;
    struct rhythm rhythm;
    uint32_t rule; /* What the matcher with this fingerprint found for the texts below. */
    uint32_t fingerprint;
    uint32_t location_len : 11;
    uint32_t sensor_type_len : 9;
    uint32_t parts : 8; /* One bit for each. */
    uint32_t heard : 2;
    uint32_t stamped : 1;
    uint32_t excused : 1; /* This silence has had its extra time after an outage. */
    char texts[];
};

/* The current key, during one callback. Functions that take a visit may move the device and its parts. */
struct visit {
    const struct rules *rules;
    struct alert_texts *texts;
    sleet_collector *out;
    sleet_error *err;
    struct device *device;
    const struct limits *limits;
};

/* Sets `device`, making it from a new key's zeros or from version 1's state where it must. */
bool sleet_device_open(struct visit *visit);

/* Stores a message's location and sensor type, and sets `limits`. With NULL the stored ones count. */
void sleet_device_match(struct visit *visit, const struct reading *message);

/* Adds the part, zeroed, if the device lacks it. */
void *sleet_device_part(struct visit *visit, enum part part);

/* For readers outside the bolt: copies the header of a stored state of either version. False if damaged. */
bool sleet_device_read(sleet_str state, struct device *header);

/* Copies a part of that state, if it has it. */
void sleet_device_read_part(sleet_str state, const struct device *header, enum part part, void *copy);

static inline bool device_has(const struct device *device, enum part part)
{
    return (device->parts >> part) & 1;
}

static inline sleet_str device_location(const struct device *device)
{
    return (sleet_str){device->texts, device->location_len};
}

static inline sleet_str device_sensor_type(const struct device *device)
{
    return (sleet_str){device->texts + device->location_len, device->sensor_type_len};
}

#endif
