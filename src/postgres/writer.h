/* Copies one topic into its table, in a consumer group of its own. Offsets are committed only behind rows
 * that PostgreSQL has committed. */
#ifndef SLEET_POSTGRES_WRITER_H
#define SLEET_POSTGRES_WRITER_H

#include "delivery/subscription.h"
#include "postgres/session.h"
#include "postgres/source.h"

typedef struct sleet_history_writer {
    sleet_session session;
    sleet_subscription_source subscription_source;
    const char *bolt;
    char *group;
    char *name;
    sleet_counter skipped;
    _Atomic int64_t oldest_ms; /* The Kafka time of the first record that is read and not stored, or 0. */

    /* The thread's own. */
    sleet_history_source *source;
    sleet_backlog no_messages;
    sleet_subscription *subscription;
    rd_kafka_message_t *held; /* It could not be decoded for now. */
    sleet_buf firsts;         /* Of int64_t: by partition, the first offset that is read and not stored. */
    int64_t stored_ms;
} sleet_history_writer;

/* Takes the source, and connects to nothing. The topology and the settings must outlive the result. */
sleet_history_writer *sleet_history_writer_new(const sleet_topology *topology, const sleet_node *node,
                                               const sleet_pg_settings *settings,
                                               sleet_history_source *source);
bool sleet_history_writer_start(sleet_history_writer *writer, sleet_error *err);

/* Commits and leaves the group, within a few seconds. */
void sleet_history_writer_free(sleet_history_writer *writer);

#endif
