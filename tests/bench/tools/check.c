/*
 * Compares what a system published for a workload with what the rules demand. `outputs` is the stem of its
 * three topics, or "-" for the lines of `sleet replay` on standard input. Exits 1 on any missing, wrong or
 * unexpected record, and on a repeated one unless repeats=1.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sleet/error.h>
#include <sleet/json.h>

#include "client.h"
#include "expected.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TOLERANCE 1e-6
#define FAULTS_SHOWN 5

enum kind {
    ALERTS,
    AVERAGES,
    REJECTS,
    KIND_COUNT
};
static const char *const kind_names[] = {"alerts", "averages", "rejects"};

/* Each list holds the identity's fields and then the figures, in the order that expected.h gives. */
static const char *const alert_fields[] = {"deviceId", "alertId",     "incidentId",  "status",    "severity",
                                           "late",     "triggeredAt", "temperature", "threshold", "type"};
static const char *const average_fields[] = {"deviceId", "hourBucket", "count", "final",
                                             "average",  "min",        "max"};
#define ALERT_IDENTITY_FIELDS 7
#define FIELDS_MAX COUNT_OF(alert_fields)

struct checker {
    struct expectations expected;
    bool ordered;
    bool repeats_allowed;
    enum kind kind; /* Of the topic being read. */
    sleet_json_reader *readers[REJECTS];
    size_t records;
    size_t faults;
};

static void fault(struct checker *checker, const char *what, sleet_str record)
{
    if (checker->faults++ < FAULTS_SHOWN)
        fprintf(stderr, "%s: %.*s\n", what, (int)record.len, record.data);
}

static uint64_t identity_of(const sleet_json_value *values, size_t count)
{
    uint64_t identity = 0;
    for (const sleet_json_value *value = values; value < values + count; value++) {
        bool whole = value->kind == SLEET_JSON_I64 || value->kind == SLEET_JSON_BOOL;
        identity = value->kind == SLEET_JSON_STRING
                       ? identity_with_bytes(identity, value->text.data, value->text.len)
                       : identity_with_number(identity, whole ? value->i64 : -1);
    }
    return identity;
}

static double figure(sleet_json_value value)
{
    return value.kind == SLEET_JSON_F64 ? value.f64 : value.kind == SLEET_JSON_I64 ? (double)value.i64 : NAN;
}

static bool is_text(sleet_json_value value, const char *text)
{
    return value.kind == SLEET_JSON_STRING && sleet_str_equal(value.text, sleet_str_of(text));
}

static void match(struct checker *checker, uint64_t identity, const double *figures, sleet_str record)
{
    checker->records++;
    struct expectation *expected = expectations_find(&checker->expected, identity);
    if (!expected) {
        fault(checker, "unexpected", record);
        return;
    }
    bool supersedes = !checker->ordered && checker->kind == AVERAGES;
    if (expected->seen && !supersedes && !checker->repeats_allowed)
        fault(checker, "repeated", record);
    expected->seen = expected->agrees = true;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        expected->agrees &= fabs(expected->figures[i] - figures[i]) <= TOLERANCE;
    if (!expected->agrees && !supersedes)
        fault(checker, "wrong figures", record);
}

static void check_reject(struct checker *checker, sleet_str value, sleet_str reason)
{
    uint64_t identity =
        identity_with_bytes(identity_with_bytes(0, value.data, value.len), reason.data, reason.len);
    match(checker, identity, (double[FIGURE_COUNT]){0}, value);
}

static void check_json(struct checker *checker, sleet_str key, sleet_str record)
{
    sleet_json_value values[FIELDS_MAX];
    sleet_error err;
    if (!sleet_json_read(checker->readers[checker->kind], record, values, &err)) {
        fault(checker, err.message, record);
    } else if (values[0].kind != SLEET_JSON_STRING || !sleet_str_equal(values[0].text, key)) {
        fault(checker, "not keyed by its deviceId", record);
    } else if (checker->kind == AVERAGES) {
        double figures[] = {figure(values[4]), figure(values[5]), figure(values[6]), figure(values[2])};
        match(checker, identity_of(values, checker->ordered ? 4 : 2), figures, record);
    } else if (checker->ordered && !is_text(values[9], "SENSOR_FAULT") &&
               !is_text(values[9], "SENSOR_OFFLINE")) {
        double figures[FIGURE_COUNT] = {figure(values[7]), figure(values[8])};
        match(checker, identity_of(values, ALERT_IDENTITY_FIELDS), figures, record);
    }
}

static void check_message(rd_kafka_message_t *message, void *context)
{
    struct checker *checker = context;
    sleet_str value = {message->payload, message->len};
    if (checker->kind != REJECTS) {
        check_json(checker, (sleet_str){message->key, message->key_len}, value);
        return;
    }
    rd_kafka_headers_t *headers;
    const void *reason;
    size_t reason_len;
    if (rd_kafka_message_headers(message, &headers) ||
        rd_kafka_header_get_last(headers, "sleet-reason", &reason, &reason_len))
        fault(checker, "no sleet-reason", value);
    else
        check_reject(checker, value, (sleet_str){reason, reason_len});
}

/* The text of the object after "value":, which holds no other object. */
static sleet_str value_object(const char *line)
{
    const char *name = strstr(line, "\"value\":");
    const char *start = name ? strchr(name, '{') : NULL;
    const char *end = start ? strchr(start, '}') : NULL;
    if (!end)
        die("no value in: %s", line);
    return (sleet_str){start, (size_t)(end + 1 - start)};
}

static void check_replay(struct checker *checker)
{
    static const char *const fields[] = {"topic", "key", "value", "/headers/sleet-reason"};
    sleet_json_reader *reader = sleet_json_reader_new(fields, COUNT_OF(fields));
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        sleet_json_value values[COUNT_OF(fields)];
        sleet_error err;
        if (!sleet_json_read(reader, sleet_str_of(line), values, &err))
            die("%s: %s", err.message, line);
        if (values[2].kind == SLEET_JSON_STRING && values[3].kind == SLEET_JSON_STRING) {
            checker->kind = REJECTS;
            check_reject(checker, values[2].text, values[3].text);
        } else if (values[1].kind == SLEET_JSON_STRING) {
            checker->kind = is_text(values[0], "temperature-alerts") ? ALERTS : AVERAGES;
            check_json(checker, values[1].text, value_object(line));
        } else {
            die("no key in: %s", line);
        }
    }
    free(line);
    sleet_json_reader_free(reader);
}

static void check_topics(struct checker *checker, char *const *args)
{
    for (enum kind kind = ALERTS; kind < KIND_COUNT; kind++) {
        char *topic = sleet_format("%s-%s", arg_text(args, "outputs"), kind_names[kind]);
        checker->kind = kind;
        read_topic(args, topic, check_message, checker);
        free(topic);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    struct workload workload = workload_from_args(argv);
    struct checker checker = {
        .ordered = arg_number(argv, "keyed"),
        .repeats_allowed = arg_number(argv, "repeats"),
        .readers = {sleet_json_reader_new(alert_fields, COUNT_OF(alert_fields)),
                    sleet_json_reader_new(average_fields, COUNT_OF(average_fields))},
    };
    checker.expected = expectations_of(&workload, checker.ordered);
    if (!strcmp(arg_text(argv, "outputs"), "-"))
        check_replay(&checker);
    else
        check_topics(&checker, argv);

    size_t missing = 0, wrong = 0;
    for (size_t at = 0; at < checker.expected.capacity; at++) {
        const struct expectation *expected = &checker.expected.slots[at];
        missing += expected->required && !expected->seen;
        wrong += expected->seen && !expected->agrees;
    }
    fprintf(stderr, "%zu records: %zu missing, %zu left wrong, %zu faulty\n", checker.records, missing, wrong,
            checker.faults);
    free(checker.expected.slots);
    sleet_json_reader_free(checker.readers[ALERTS]);
    sleet_json_reader_free(checker.readers[AVERAGES]);
    return missing || wrong || checker.faults;
}
