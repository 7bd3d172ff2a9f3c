/* The least that any librdkafka program pays for this job: consume `topic` and decode each reading. */
#include <inttypes.h>
#include <stdio.h>

#include <sleet/error.h>
#include <sleet/json.h>

#include "client.h"

static const char *const fields[] = {"deviceId", "temperature", "timestamp",
                                     "unit",     "location",    "sensorType"};
#define FIELD_COUNT (sizeof fields / sizeof *fields)

struct tally {
    sleet_json_reader *json;
    int64_t read;
    int64_t decoded;
};

static void decode(rd_kafka_message_t *message, void *context)
{
    struct tally *tally = context;
    if (!tally->read++)
        fputs("bench: reading\n", stderr);
    sleet_json_value values[FIELD_COUNT];
    sleet_error err;
    tally->decoded += sleet_json_read(tally->json, (sleet_str){message->payload, message->len}, values, &err);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct tally tally = {.json = sleet_json_reader_new(fields, FIELD_COUNT)};
    read_topic(argv, arg_text(argv, "topic"), decode, &tally);
    sleet_json_reader_free(tally.json);
    printf("%" PRId64 " %" PRId64 "\n", tally.read, tally.decoded);
    return 0;
}
