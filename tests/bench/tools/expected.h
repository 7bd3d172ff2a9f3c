/* What the default rules must publish for a workload, worked out with no code of any system under test. */
#ifndef BENCH_EXPECTED_H
#define BENCH_EXPECTED_H

#include "workload.h"

#define FIGURE_COUNT 4

/* One record. `identity` hashes its exact fields; `figures` holds those compared as numbers. */
struct expectation {
    uint64_t identity;
    double figures[FIGURE_COUNT];
    bool required;
    bool seen;
    bool agrees; /* Of the last record seen. */
};

struct expectations {
    struct expectation *slots;
    size_t capacity;
    size_t count;
};

/* If the input's order is lost, so are the alerts and the running averages: only each hour's end is known. */
struct expectations expectations_of(const struct workload *workload, bool ordered);
struct expectation *expectations_find(const struct expectations *all, uint64_t identity);

uint64_t identity_with_bytes(uint64_t identity, const void *bytes, size_t len);
uint64_t identity_with_number(uint64_t identity, int64_t number);

/* The order in which an identity takes in each kind's fields, and then the figures:
 *   alert    deviceId, alertId, incidentId, status, severity, late, triggeredAt; temperature, threshold
 *   average  deviceId, hourBucket and, if ordered, count, final; average, min, max, count
 *   reject   value, reason */

#endif
