/* The least that any librdkafka program pays for this job: consume `topic` and decode each reading. */
#include <inttypes.h>
#include <stdio.h>

#include "client.h"
#include "codec/json_batch.h"

static const char *const fields[] = {"deviceId", "temperature", "timestamp",
                                     "unit",     "location",    "sensorType"};
#define FIELD_COUNT (sizeof fields / sizeof *fields)

struct tally {
    sleet_json_reader *json;
    sleet_json_batch *batch;
    sleet_buf bytes;
    sleet_str texts[SLEET_JSON_BATCH_TEXTS];
    size_t count;
    int64_t read;
    int64_t decoded;
};

/* As Sleet does it. */
static void decode_waiting(struct tally *tally)
{
    const char *at = tally->bytes.data;
    for (size_t i = 0; i < tally->count; at += tally->texts[i++].len)
        tally->texts[i].data = at;
    if (sleet_json_batch_is_spent(tally->batch))
        sleet_json_batch_fill(tally->batch, tally->texts, tally->count);
    for (size_t i = 0; i < tally->count; i++) {
        sleet_json_value values[FIELD_COUNT];
        sleet_error err;
        tally->decoded += sleet_json_batch_take(tally->batch, tally->texts[i], values) ||
                          sleet_json_read(tally->json, tally->texts[i], values, &err);
    }
    tally->count = tally->bytes.len = 0;
}

static void take(rd_kafka_message_t *message, void *context)
{
    struct tally *tally = context;
    if (!tally->read++)
        fputs("bench: reading\n", stderr);
    sleet_buf_append(&tally->bytes, message->payload, message->len);
    tally->texts[tally->count++].len = message->len;
    if (tally->count == SLEET_JSON_BATCH_TEXTS)
        decode_waiting(tally);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct tally tally = {.json = sleet_json_reader_new(fields, FIELD_COUNT),
                          .batch = sleet_json_batch_new(fields, FIELD_COUNT)};
    read_topic(argv, arg_text(argv, "topic"), take, &tally);
    decode_waiting(&tally);
    sleet_buf_free(&tally.bytes);
    sleet_json_batch_free(tally.batch);
    sleet_json_reader_free(tally.json);
    printf("%" PRId64 " %" PRId64 "\n", tally.read, tally.decoded);
    return 0;
}
