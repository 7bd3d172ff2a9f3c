/* Makes librdkafka clients: Sleet's defaults, then SLEET_KAFKA_CONFIG's properties and the topology's, then
 * what correctness fixes. */
#ifndef SLEET_KAFKA_CLIENT_H
#define SLEET_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include <sleet/config.h>

#include "kafka/settings.h"

/* For one request and its answer. */
#define SLEET_KAFKA_TIMEOUT_MS 5000

/* Both lists end with {0} and may be NULL; a NULL value is skipped. The client's log lines and errors go to
 * Sleet's log under `role`, which must outlive it. The caller may set callbacks, but not the opaque, before
 * sleet_kafka_open. */
rd_kafka_conf_t *sleet_kafka_conf(const sleet_kafka_settings *settings, rd_kafka_type_t type,
                                  const char *role, const sleet_pair *defaults, const sleet_pair *fixed,
                                  sleet_error *err);

/* Takes `conf`, whatever the outcome. A NULL `conf` passes its error on. */
rd_kafka_t *sleet_kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, sleet_error *err);

/* Closes and destroys a consumer, which librdkafka cannot do in a bounded time when brokers are down. */
void sleet_close_consumer_by(rd_kafka_t *consumer, int64_t deadline_ms);

/* Does not leave a consumer group. Accepts NULL. */
void sleet_kafka_close(rd_kafka_t *client);

/* The value in force of a numeric property. */
int64_t sleet_kafka_setting(const rd_kafka_conf_t *conf, const char *name);
void sleet_kafka_set(rd_kafka_conf_t *conf, const char *name, int64_t value);

/* Appends a record's time and headers, as sleet_record's `metadata` holds them. Returns their size. */
uint32_t sleet_kafka_metadata(sleet_buf *bytes, const rd_kafka_message_t *message);

/* From librdkafka 2.2 a full queue only delays fetching by `fetch.queue.backoff.ms`. */
static inline bool sleet_kafka_has_queue_backoff(void)
{
    return rd_kafka_version() >= 0x02020000;
}

/* Before that, a fetcher that finds its queue full sleeps for up to a second, unless nudged. */
void sleet_kafka_nudge_fetchers(rd_kafka_t *consumer);

/* Turns an error code into SLEET_ERR_RETRY: "Kafka: cannot DOING: CAUSE". */
bool sleet_kafka_ok(rd_kafka_resp_err_t code, const char *doing, sleet_error *err);

/* Fails for a request that no broker answered. A refused login or certificate is SLEET_ERR_CONFIG if this
 * client has never got in; after that it may pass, and is only logged. */
bool sleet_kafka_unreachable(rd_kafka_t *client, rd_kafka_resp_err_t code, sleet_error *err);

/* Checks the properties in SLEET_KAFKA_CONFIG. */
bool sleet_kafka_check_file(sleet_error *err);

/* Checks the properties in a topology's `kafka` section, which may be NULL. */
bool sleet_kafka_check(const sleet_config *section, sleet_error *err);

#endif
