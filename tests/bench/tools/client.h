/* What the benchmark's tools share: `name=value` arguments and librdkafka set-up. Every error is fatal. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <stdint.h>

#include <librdkafka/rdkafka.h>

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of a required argument. `args` ends with NULL. */
const char *arg_text(char *const *args, const char *name);
int64_t arg_number(char *const *args, const char *name);

/* Applies `properties`, a NULL-ended list of names and values, then each `kafka.NAME=VALUE` argument. */
rd_kafka_t *client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf, const char *const *properties,
                       char *const *args);

/* Passes every committed message of `topic` to `visit`, each partition in order, and returns at its end. */
void read_topic(char *const *args, const char *topic, void (*visit)(rd_kafka_message_t *, void *),
                void *context);

#endif
