/* Turns the records of the alerts topic into alerts. */
#ifndef SLEET_NOTIFY_INTAKE_H
#define SLEET_NOTIFY_INTAKE_H

#include <librdkafka/rdkafka.h>

#include <sleet/codec.h>

#include "base/clock.h"
#include "notify/cooldowns.h"
#include "notify/policy.h"
#include "topology/topology.h"

/* What every reader of the topic shares. */
typedef struct sleet_alert_topic {
    const sleet_topology *topology;
    const char *name;
    sleet_codec *codec;
    sleet_cooldowns *cooldowns;
    const sleet_policy *policy;
} sleet_alert_topic;

/* For one thread. */
typedef struct sleet_intake {
    sleet_decoder *decoder;
    sleet_json_reader *reader;
} sleet_intake;

static inline sleet_intake sleet_intake_open(const sleet_alert_topic *topic)
{
    return (sleet_intake){sleet_decoder_new(topic->codec, NULL, 0), sleet_alert_reader_new()};
}

static inline void sleet_intake_close(sleet_intake *intake)
{
    sleet_decoder_free(intake->decoder);
    sleet_json_reader_free(intake->reader);
}

static inline int64_t sleet_published_ms(const rd_kafka_message_t *record)
{
    int64_t published_ms = rd_kafka_message_timestamp(record, NULL);
    return published_ms > 0 ? published_ms : sleet_wall_ms();
}

/* A bad record is SLEET_ERR_INPUT. After any other failure it must be tried again. */
static inline bool sleet_intake_read(sleet_intake *intake, const rd_kafka_message_t *record,
                                     sleet_alert *alert, sleet_error *err)
{
    sleet_str json;
    return sleet_decoder_json(intake->decoder, (sleet_str){record->payload, record->len}, &json, err) &&
           sleet_alert_read(intake->reader, json, alert, err);
}

#endif
