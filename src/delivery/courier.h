/* A thread that reads a topic in a consumer group of its own, sends the messages that its owner makes of the
 * records, and commits behind them. */
#ifndef SLEET_DELIVERY_COURIER_H
#define SLEET_DELIVERY_COURIER_H

#include "delivery/sender.h"
#include "delivery/subscription.h"
#include "topology/topology.h"

typedef enum sleet_figure {
    SLEET_FIGURE_SENT,
    SLEET_FIGURE_RETRIES,
    SLEET_FIGURE_REFUSED,
    SLEET_FIGURE_SKIPPED,
    SLEET_FIGURE_UNREADABLE,
    SLEET_FIGURE_PENDING,
    SLEET_FIGURE_MISCONFIGURED,
    SLEET_FIGURE_COUNT,
} sleet_figure;

/* What it points to must outlive the courier. */
typedef struct sleet_errand {
    const sleet_topology *topology;
    const char *id;
    const sleet_subscription_source *source;
    sleet_endpoint endpoint;
    sleet_pace pace;
    int64_t remember_ms; /* How long the ledger keeps a sent message. 0 for no ledger. */

    /* A message counts as refused once this many of its retries have failed while others got through. 0 for
     * never. */
    unsigned strikes;

    /* The callbacks run on the courier's thread. */
    void *owner;

    /* Adds a record's messages to the backlog. Rebuilt records and tombstones are not offered. After false
     * the record is offered again within a second, and the owner must keep commits from passing it. */
    bool (*admit)(void *owner, const rd_kafka_message_t *record);

    /* The rest may be NULL. This one follows each attempt; an accepted or refused message then leaves the
     * backlog. So does one that the ledger knows as sent, for which `outcome` is NULL. */
    void (*attempted)(void *owner, const sleet_message *message, const sleet_outcome *outcome);

    /* Sees each rebuilt record, for which nothing is sent. */
    void (*rebuilt)(void *owner, const rd_kafka_message_t *record);

    /* Follows one or more refusals, to make them durable. If it fails, those messages are sent again. */
    bool (*keep_refusals)(void *owner, sleet_error *err);

    /* Runs between reading and committing. Returns when it is due again, by the steady clock. */
    int64_t (*turn)(void *owner, bool more_to_read);

    /* Runs before the partitions are given up and the backlog is cleared, in a rebalance or a shutdown. */
    void (*revoked)(void *owner);
} sleet_errand;

typedef struct sleet_courier sleet_courier;

/* Copies the errand, and connects to nothing. */
sleet_courier *sleet_courier_new(const sleet_errand *errand);
bool sleet_courier_start(sleet_courier *courier, sleet_error *err);

/* Starts the shutdown that sleet_courier_free waits for, so that several couriers can stop side by side. */
void sleet_courier_stop(sleet_courier *courier);
void sleet_courier_free(sleet_courier *courier);

/* For the callbacks. The ledger is NULL if there is none. */
sleet_backlog *sleet_courier_backlog(sleet_courier *courier);
sleet_subscription *sleet_courier_subscription(sleet_courier *courier);
sleet_ledger *sleet_courier_ledger(sleet_courier *courier);

/* Logs and counts a record that `admit` cannot read. */
void sleet_courier_skip(sleet_courier *courier, const rd_kafka_message_t *record, const sleet_error *why);

/* The rest is safe from any thread. */
uint64_t sleet_courier_read(const sleet_courier *courier, sleet_figure figure);
const sleet_subscription_source *sleet_courier_source(const sleet_courier *courier);

/* When sending resumes after the latest Retry-After, by the steady clock. 0 if there was none. */
int64_t sleet_courier_resumes_at_ms(const sleet_courier *courier);

/* False, appending why, while its settings are refused, or after minutes of failures or outside its group. */
bool sleet_courier_working(const sleet_courier *courier, sleet_buf *why);

typedef struct sleet_figure_family {
    const char *name;
    const char *help;
} sleet_figure_family;

/* Appends Prometheus metrics: one family for each sleet_figure, with one sample for each courier, whose id is
 * the `label`. */
void sleet_courier_metrics(sleet_courier *const *couriers, size_t count, const char *label,
                           const sleet_figure_family *families, sleet_buf *page);

/* Whether it only repeats an output, during a rebuild. */
bool sleet_record_is_rebuilt(const rd_kafka_message_t *record);

#endif
