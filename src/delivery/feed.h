/*
 * One courier's consumer of its topic. For one thread.
 *
 * Records and the group's events come on separate queues. A courier with no room just leaves the records
 * where they are, which stops the fetcher, and goes on serving the group. So it stays a member through any
 * outage with no pause or resume, which can skip or replay records in librdkafka before 2.4.
 */
#ifndef SLEET_DELIVERY_FEED_H
#define SLEET_DELIVERY_FEED_H

#include "delivery/backlog.h"
#include "kafka/client.h"

typedef struct sleet_feed sleet_feed;

/* What to read. Borrowed by whoever is given it. */
typedef struct sleet_feed_source {
    const sleet_kafka_settings *kafka;
    const char *topic;
    const char *group;
    const char *name; /* For the log. */

    /* One member of the group reads every partition, and the others stand by. */
    bool sole;

    /* May be NULL. The lowest offset of a partition that commits must not pass yet, or INT64_MAX. */
    int64_t (*oldest)(void *context, int32_t partition);
    void *context;
} sleet_feed_source;

/* Commits never pass a message in `backlog`. The eventfd `wake_fd` is signalled when a queue stops being
 * empty.
 */
sleet_feed *sleet_feed_new(const sleet_feed_source *source, const sleet_backlog *backlog, int wake_fd,
                           sleet_error *err);

/* Commits and leaves the group, or gives up on that at the deadline. */
void sleet_feed_close(sleet_feed *feed, int64_t deadline_ms);

/* Serves the group and commits. Returns when to call again at the latest. */
int64_t sleet_feed_serve(sleet_feed *feed);

/* Whether it has been given its share of the partitions, which may be none. */
bool sleet_feed_joined(const sleet_feed *feed);

/* Whether it has any partitions, and whether it has reached the end of each since it was given them. */
bool sleet_feed_reading(const sleet_feed *feed);
bool sleet_feed_caught_up(const sleet_feed *feed);

/* Whether the group wants the partitions back. It waits for sleet_feed_release. */
bool sleet_feed_revoked(const sleet_feed *feed);

/* Commits and gives the partitions up. The caller then clears the backlog. */
void sleet_feed_release(sleet_feed *feed);

/* The next record, for rd_kafka_message_destroy, or NULL. It counts as handled unless its messages are in the
 * backlog by the next call to this feed. */
rd_kafka_message_t *sleet_feed_next(sleet_feed *feed);

#endif
