/* Counters, and Prometheus's text format. */
#ifndef SLEET_BASE_METRICS_H
#define SLEET_BASE_METRICS_H

#include <stdatomic.h>
#include <stdint.h>

#include <sleet/buffer.h>

/* Written by one thread at a time and read by any, at the cost of a plain addition. */
typedef _Atomic uint64_t sleet_counter;

static inline void sleet_count(sleet_counter *counter, uint64_t amount)
{
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, value + amount, memory_order_relaxed);
}

/* Starts a family; `type` is "counter", "gauge" or "summary". */
void sleet_metric_family(sleet_buf *page, const char *name, const char *type, const char *help);

/* One sample, with one label unless `label` is NULL. */
void sleet_metric_sample(sleet_buf *page, const char *name, const char *label, const char *label_value,
                         double value);

/* A family of one sample with no label. */
void sleet_metric(sleet_buf *page, const char *name, const char *type, const char *help, double value);

#endif
