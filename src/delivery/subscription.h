/*
 * One courier's consumer of its topic. For one thread.
 *
 * Records and the group's events come on separate queues. A courier with no room just leaves the records
 * where they are, which stops the fetcher, and goes on serving the group. So it stays a member through any
 * outage with no pause or resume, which can skip or replay records in librdkafka before 2.4.
 */
#ifndef SLEET_DELIVERY_SUBSCRIPTION_H
#define SLEET_DELIVERY_SUBSCRIPTION_H

#include "delivery/backlog.h"
#include "kafka/client.h"

typedef struct sleet_subscription sleet_subscription;

/* What to read. Borrowed by whoever is given it. */
typedef struct sleet_subscription_source {
    const sleet_kafka_settings *kafka;
    const char *topic;
    const char *group;
    const char *name; /* For the log. */

    /* One member of the group reads every partition, and the others stand by. */
    bool sole;

    /* May be NULL. The lowest offset of a partition that commits must not pass yet, or INT64_MAX. */
    int64_t (*oldest)(void *context, int32_t partition);
    void *context;
} sleet_subscription_source;

/* Commits never pass a message in `backlog`. The eventfd `wake_fd` is signalled when a queue stops being
 * empty. */
sleet_subscription *sleet_subscription_new(const sleet_subscription_source *source,
                                           const sleet_backlog *backlog, int wake_fd, sleet_error *err);

/* Commits and leaves the group, or gives up on that at the deadline. */
void sleet_subscription_close(sleet_subscription *subscription, int64_t deadline_ms);

/* Serves the group and commits. Returns when to call again at the latest. */
int64_t sleet_subscription_serve(sleet_subscription *subscription);

/* Whether it has been given its share of the partitions, which may be none. */
bool sleet_subscription_joined(const sleet_subscription *subscription);

/* Whether it has any partitions, and whether it has reached the end of each since it was given them. */
bool sleet_subscription_reading(const sleet_subscription *subscription);
bool sleet_subscription_caught_up(const sleet_subscription *subscription);

/* Whether the group wants the partitions back. It waits for sleet_subscription_release. */
bool sleet_subscription_revoked(const sleet_subscription *subscription);

/* Commits and gives the partitions up. The caller then clears the backlog. */
void sleet_subscription_release(sleet_subscription *subscription);

/* The next record, for rd_kafka_message_destroy, or NULL. It counts as handled unless its messages are in the
 * backlog by the next call to this subscription. */
rd_kafka_message_t *sleet_subscription_next(sleet_subscription *subscription);

#endif
