/* Where each shard of a topology stands, in Kafka and in Redis, read from outside the group. */
#ifndef SLEET_CLI_SURVEY_H
#define SLEET_CLI_SURVEY_H

#include "kafka/admin.h"
#include "redis/store.h"
#include "runtime/sources.h"

/* Starts zeroed. The arrays have one item per shard. */
typedef struct cli_survey {
    rd_kafka_t *admin;
    sleet_store *store;
    sleet_sources *sources;
    int32_t count;
    char **owners;
    sleet_offset *starts;
    sleet_offset *ends;
    sleet_offset *committed;
    sleet_shard_facts *stored;
} cli_survey;

/* Free it whatever the outcome. */
bool cli_survey_take(cli_survey *survey, const sleet_topology *topology, sleet_error *err);
void cli_survey_free(cli_survey *survey);

/* A copy of the survey's list of shards, for free(). */
sleet_offset *cli_survey_shards(const cli_survey *survey);

/* The next offset that the shard's state needs. */
int64_t cli_survey_position(const cli_survey *survey, int32_t shard);

#endif
