/* The notification planner on a simulated clock, with a log of the letters that it writes. */
#ifndef SLEET_TESTS_PLANNER_RIG_H
#define SLEET_TESTS_PLANNER_RIG_H

#include "notify/planner.h"
#include "unit.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NOON INT64_C(1772366400000) /* 2026-03-01 12:00 UTC */

#define ALONE "recipients: [{name: a, channels: {}}]\n"

enum {
    PEOPLE_MAX = 3,
    DEVICES = 6,
};

struct rig {
    sleet_config *config;
    sleet_policy *policy;
    sleet_recipient recipients[PEOPLE_MAX];
    sleet_controls controls;
    sleet_situation situation;
    sleet_planner *planner;
    sleet_table stored;
    int64_t offset;
    const char *location;
    const char *type;
    double threshold;
    char incidents[DEVICES][40]; /* Of the devices d0 to d5, while open. */
    sleet_buf log;
    sleet_buf texts;
    sleet_notice last;
};

extern struct rig rig;

enum manner {
    LIVE,
    LATE,
    REBUILT,
};

void start(const char *policy);
int finish(void **state);

void save(void);
/* Loses whatever was not saved. */
void restart(void);

/* `severity` is NULL to resolve. */
void publish(size_t device, const char *severity, int64_t age_ms, enum manner manner);
void fire(size_t device, const char *severity);
void resolve(size_t device);
void silence(const char *device, int64_t ms);
void ack(size_t device, sleet_severity severity);

/* Moves the clock on, and sends each letter when it is due. */
void pass(int64_t ms);

#define assert_told(ms, letters)                                                                             \
    (pass(ms), assert_string_equal(sleet_buf_text(&rig.log), letters), rig.log.len = 0)

#define TEST(name) cmocka_unit_test_teardown(name, finish)

#endif
