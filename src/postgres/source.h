/* The topics that history is taken from, and how their records become rows. */
#ifndef SLEET_POSTGRES_SOURCE_H
#define SLEET_POSTGRES_SOURCE_H

#include <librdkafka/rdkafka.h>

#include "postgres/batch.h"

/* For one thread at a time. */
typedef struct sleet_history_source sleet_history_source;

/* Sets `source` if the node validates readings, or publishes alerts or averages, and else to NULL. Makes no
 * outside call. */
bool sleet_history_source_of(const sleet_topology *topology, const sleet_node *node,
                             sleet_history_source **source, sleet_error *err);
void sleet_history_source_free(sleet_history_source *source);

const char *sleet_history_source_topic(const sleet_history_source *source);
const sleet_table_kind *sleet_history_source_table(const sleet_history_source *source);

/* Follows changes to the rules file, if called every second or so. */
void sleet_history_source_reload(sleet_history_source *source);

/* Adds a record's rows. SLEET_ERR_INPUT says that all or part of it was left out. After any other failure
 * nothing was added, and it must be tried again. */
bool sleet_history_source_read(sleet_history_source *source, const rd_kafka_message_t *record,
                               sleet_batch *batch, sleet_error *err);

#endif
