/* Writes Prometheus's text format. */
#ifndef SLEET_BASE_METRICS_H
#define SLEET_BASE_METRICS_H

#include <sleet/buffer.h>

/* Starts a family; `type` is "counter", "gauge" or "summary". */
void sleet_metric_family(sleet_buf *page, const char *name, const char *type, const char *help);

/* One sample, with one label unless `label` is NULL. */
void sleet_metric_sample(sleet_buf *page, const char *name, const char *label, const char *label_value,
                         double value);

/* A family of one sample with no label. */
void sleet_metric(sleet_buf *page, const char *name, const char *type, const char *help, double value);

#endif
