/* Alert records: their fields, ids and wording, and the life of an incident that fires once. */
#ifndef SLEET_TEMPERATURE_ALERT_H
#define SLEET_TEMPERATURE_ALERT_H

#include "temperature/device.h"

#define RETIRED_MESSAGE "Sensor is retired"

enum alert_type {
    ALERT_HIGH = SIDE_HIGH,
    ALERT_LOW = SIDE_LOW,
    ALERT_OFFLINE,
    ALERT_FAULT,
    ALERT_RAPID,
};

/* One worker's buffers. Starts zeroed. */
struct alert_texts {
    sleet_buf alert_id;
    sleet_buf incident_id;
    sleet_buf message;
};

struct alert {
    enum alert_type type;
    bool resolved;
    bool late;
    uint8_t severity;
    int64_t id_ms;
    int64_t incident_ms;
    int64_t at_ms;
    double celsius;
    double threshold;
};

extern const sleet_field sleet_alert_fields[];

void sleet_alert_texts_release(struct alert_texts *texts);

/* Starts the next record's message, and returns it for more. The location is added at the end. */
sleet_buf *sleet_alert_say(const struct visit *visit, const char *text);
void sleet_alert_say_degrees(sleet_buf *message, double celsius);
void sleet_alert_say_duration(sleet_buf *message, int64_t ms);

/* Two decimals are enough for people. */
static inline double round_to_hundredths(double celsius)
{
    return nearbyint(celsius * 100) / 100 + 0.0;
}

bool sleet_alert_emit(const struct visit *visit, const struct alert *alert);

/* Opens the incident, or worsens it, with no record. A new one takes the alert's `id_ms`, raised if an
 * earlier incident used that. */
void sleet_incident_open(struct incident *incident, const struct alert *alert);

/* The same with a record. */
bool sleet_incident_fire(const struct visit *visit, struct incident *incident, struct alert alert);

/* Does nothing unless the incident is open. The record has the device's last accepted temperature. */
bool sleet_incident_resolve(const struct visit *visit, struct incident *incident, enum alert_type type,
                            int64_t at_ms, const char *message);

#endif
