/*
 * The benchmark's input as a pure function of a reading's number, so that the producer and the checker agree
 * on it without sharing a file. Devices report in turn; one turn of all devices is a round.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEXT_BYTES_MAX 256
#define CSV_HEADER "deviceId,temperature,timestamp,unit,location,sensorType"
#define SENTENCE_WORDS 10
#define VOCABULARY_BITS 14
#define VOCABULARY ((1 << VOCABULARY_BITS) - 1)

enum format {
    FORMAT_JSON,
    FORMAT_AVRO, /* Plain binary of schemas/reading.avsc. */
    FORMAT_CSV,
    FORMAT_SENTENCES, /* One in place of each reading, for word count. */
};

struct schedule {
    int64_t start_ms;
    int64_t interval_ms; /* The length of a round. */
};

struct workload {
    uint64_t seed;
    enum format format;
    int64_t devices;
    int64_t readings;
    int64_t prelude_rounds; /* The first rounds follow a schedule of their own. */
    struct schedule prelude;
    struct schedule main;
    uint64_t excursion_one_in; /* Of spans of 16 rounds. With 1, all devices alert in the same rounds. */
    bool malformed;
    bool probes_fail; /* One reading in 10,000 is out of range. */
};

struct reading {
    int64_t number;
    int device;
    int centidegrees;
    int64_t timestamp_ms;
};

struct workload workload_from_args(char *const *args);
struct reading workload_reading(const struct workload *workload, int64_t number);

/* Both write under TEXT_BYTES_MAX bytes, then a zero, and return their length. */
size_t workload_key(struct reading reading, char *out);
size_t workload_value(const struct workload *workload, struct reading reading, char *out);

/* Words are numbered from the most common, and follow Zipf's law as in prose. */
int workload_word(const struct workload *workload, int64_t sentence, int position);

/* -1 for text that is not a word in lower case. */
int workload_word_number(const char *text, size_t len);

#endif
