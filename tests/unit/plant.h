/* The shipped temperature topology on a simulated clock, with its outputs decoded. */
#ifndef SLEET_TESTS_PLANT_H
#define SLEET_TESTS_PLANT_H

#include <sleet/local.h>

#include "temperature/timestamp.h"
#include "unit.h"

/* 2023-11-14T22:00:00Z. The clock starts half an hour later. */
#define START_HOUR INT64_C(472222)
#define START_MS (START_HOUR * HOUR_MS)

struct seen_alert {
    const char *id, *incident, *type, *status, *device, *location, *severity, *message;
    double celsius, threshold;
    int64_t at_ms;
    bool late;
};

struct seen_average {
    const char *device, *location;
    int64_t bucket, count;
    double mean, min, max;
    bool final;
};

struct seen_reject {
    const char *reason, *detail, *value;
};

/* Every member may be left out. */
struct plant_setup {
    const char *rules; /* The file's text. */
    const char *timezone;
    sleet_override overrides[4];
};

struct plant {
    int64_t now_ms;
    int32_t partition;
    const char *location; /* Of the readings that plant_send makes. */

    struct seen_alert *alerts;
    struct seen_alert *sensor_alerts; /* SENSOR_OFFLINE and SENSOR_FAULT are kept apart. */
    struct seen_average *averages;
    struct seen_reject *rejects;
    size_t alert_count, sensor_alert_count, average_count, reject_count;
};

/* There is one plant at a time: starting another frees the last. */
extern struct plant plant;

void plant_start(struct plant_setup setup);
int plant_stop(void **unused);

/* Fails unless loading fails with a configuration error that contains `part`. */
void assert_setup_refused(struct plant_setup setup, const char *part);

void plant_feed(const char *format, ...) SLEET_PRINTF(1, 2);
void plant_send(const char *device, int64_t at_ms, double celsius);
void plant_advance(int64_t now_ms);
void plant_finish(void);

const struct seen_alert *last_alert(void);
const struct seen_average *last_average(const char *device, int64_t bucket);

/* Checks the one reject since the last call, and forgets it. */
void assert_rejected(const char *reason, const char *detail_part);

/* cmocka's own comparison narrows to float. */
#define assert_same_double(got, wanted) check_same_double(got, wanted, __FILE__, __LINE__)
void check_same_double(double got, double wanted, const char *file, int line);

#endif
