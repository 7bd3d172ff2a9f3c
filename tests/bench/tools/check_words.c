/* Exits 1 unless the last record of each word in the topic `outputs`-counts is its total in the workload. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <sleet/json.h>

#include "client.h"
#include "workload.h"

static const char *const fields[] = {"word", "count"};

struct totals {
    sleet_json_reader *json;
    int64_t expected[VOCABULARY];
    int64_t published[VOCABULARY];
};

static void note_total(rd_kafka_message_t *message, void *context)
{
    struct totals *totals = context;
    sleet_str record = {message->payload, message->len};
    sleet_json_value values[SLEET_COUNT(fields)];
    sleet_error err;
    bool readable = sleet_json_read(totals->json, record, values, &err) &&
                    values[0].kind == SLEET_JSON_STRING && values[1].kind == SLEET_JSON_I64 &&
                    sleet_str_equal(values[0].text, (sleet_str){message->key, message->key_len});
    int word = readable ? workload_word_number(values[0].text.data, values[0].text.len) : -1;
    if (word < 0 || values[1].i64 < totals->published[word])
        die("unexpected: %.*s", (int)record.len, record.data);
    totals->published[word] = values[1].i64;
}

int main(int argc, char **argv)
{
    (void)argc;
    static struct totals totals;
    struct workload workload = workload_from_args(argv);
    for (int64_t sentence = 0; sentence < workload.readings; sentence++)
        for (int position = 0; position < SENTENCE_WORDS; position++)
            totals.expected[workload_word(&workload, sentence, position)]++;

    char *topic = sleet_format("%s-counts", arg_text(argv, "outputs"));
    totals.json = sleet_json_reader_new(fields, SLEET_COUNT(fields));
    read_topic(argv, topic, note_total, &totals);
    sleet_json_reader_free(totals.json);
    free(topic);
    for (int word = 0; word < VOCABULARY; word++)
        if (totals.published[word] != totals.expected[word])
            die("word %d has the total %" PRId64 ", not %" PRId64, word, totals.published[word],
                totals.expected[word]);
    return 0;
}
