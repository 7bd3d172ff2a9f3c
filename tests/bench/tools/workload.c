#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "client.h"

#define SPAN_ROUNDS 16
#define EXCURSION_ROUNDS 3
#define FAULT_ONE_IN 10000
#define UNPLUGGED_PROBE_CENTIDEGREES (-12700)
#define STEM_LETTERS 3
#define DEVICES_MAX 10000000 /* Ids have seven digits. */

struct workload workload_from_args(char *const *args)
{
    struct workload workload = {
        .seed = (uint64_t)arg_number(args, "seed"),
        .format = (enum format)arg_number(args, "format"),
        .devices = arg_number(args, "devices"),
        .readings = arg_number(args, "readings"),
        .prelude_rounds = arg_number(args, "prelude_rounds"),
        .prelude = {arg_number(args, "prelude_start_ms"), arg_number(args, "prelude_interval_ms")},
        .main = {arg_number(args, "start_ms"), arg_number(args, "interval_ms")},
        .excursion_one_in = (uint64_t)arg_number(args, "excursion_one_in"),
        .malformed = arg_number(args, "malformed"),
        .probes_fail = arg_number(args, "probes_fail"),
    };
    if (!workload.devices || workload.devices > DEVICES_MAX || !workload.excursion_one_in)
        die("devices must be 1 to %d, and excursion_one_in at least 1", DEVICES_MAX);
    return workload;
}

/* SplitMix64's finalizer. */
static uint64_t mix(uint64_t state, uint64_t value)
{
    uint64_t z = state + (value + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static int centidegrees(const struct workload *workload, uint64_t device, uint64_t round)
{
    uint64_t of_device = mix(workload->seed, device);
    uint64_t noise = mix(of_device, round);
    if (workload->probes_fail && (noise >> 32) % FAULT_ONE_IN == 0)
        return UNPLUGGED_PROBE_CENTIDEGREES;

    uint64_t shifted = round + (workload->excursion_one_in == 1 ? 0 : (of_device >> 32) % SPAN_ROUNDS);
    if (shifted % SPAN_ROUNDS < EXCURSION_ROUNDS &&
        mix(~of_device, shifted / SPAN_ROUNDS) % workload->excursion_one_in == 0)
        return 3501 + (int)(shifted % SPAN_ROUNDS * 300 + noise % 600);

    static const int freezer_fridge_room[] = {-2000, 400, 2100};
    return freezer_fridge_room[of_device % 3] + (int)(noise % 300);
}

struct reading workload_reading(const struct workload *workload, int64_t number)
{
    int64_t round = number / workload->devices;
    int64_t device = number % workload->devices;
    bool in_prelude = round < workload->prelude_rounds;
    struct schedule schedule = in_prelude ? workload->prelude : workload->main;
    int64_t since_start = in_prelude ? number : number - workload->prelude_rounds * workload->devices;
    return (struct reading){
        .number = number,
        .device = (int)device,
        .centidegrees = centidegrees(workload, (uint64_t)device, (uint64_t)round),
        .timestamp_ms = schedule.start_ms + since_start * schedule.interval_ms / workload->devices,
    };
}

/* snprintf would double the producer's cost, on cores that it shares with the system under test. */
static char *put_number(char *out, int64_t value, int min_digits)
{
    char digits[20];
    int count = 0;
    for (; value || count < min_digits; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count)
        *out++ = digits[--count];
    return out;
}

size_t workload_key(struct reading reading, char *out)
{
    char *end = put_number(stpcpy(out, "sensor-"), reading.device, 7);
    *end = '\0';
    return (size_t)(end - out);
}

static char *put_celsius(char *at, struct reading reading)
{
    at = put_number(stpcpy(at, reading.centidegrees < 0 ? "-" : ""), abs(reading.centidegrees) / 100, 1);
    return put_number(stpcpy(at, "."), abs(reading.centidegrees) % 100, 2);
}

static char *put_location(char *at, struct reading reading)
{
    at = stpcpy(at, "Warehouse ");
    *at++ = (char)('A' + reading.device % 26);
    return put_number(stpcpy(at, " - Zone "), reading.device % 9 + 1, 1);
}

static char *put_json(char *at, struct reading reading, bool malformed)
{
    at = stpcpy(at, "{\"deviceId\":\"");
    at += workload_key(reading, at);
    at = put_celsius(stpcpy(at, "\",\"temperature\":"), reading);
    at = put_number(stpcpy(at, ",\"timestamp\":"), reading.timestamp_ms, 1);
    at = put_location(stpcpy(at, ",\"unit\":\"Celsius\",\"location\":\""), reading);
    return stpcpy(at, malformed ? "\",\"sensorType\":\"DH" : "\",\"sensorType\":\"DHT22\"}");
}

static char *put_csv(char *at, struct reading reading)
{
    at += workload_key(reading, at);
    at = put_celsius(stpcpy(at, ","), reading);
    at = put_number(stpcpy(at, ","), reading.timestamp_ms, 1);
    return stpcpy(put_location(stpcpy(at, ",Celsius,"), reading), ",DHT22");
}

/* Ends an Avro string of under 64 bytes, whose text was written from `start + 1`. */
static char *end_avro_text(char *start, char *end)
{
    *start = (char)((end - start - 1) * 2);
    return end;
}

static char *put_avro(char *at, struct reading reading)
{
    double celsius = reading.centidegrees / 100.0;
    at = end_avro_text(at, at + 1 + workload_key(reading, at + 1));
    at = mempcpy(at, &celsius, sizeof celsius);
    for (uint64_t rest = (uint64_t)reading.timestamp_ms * 2; rest; rest >>= 7)
        *at++ = (char)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
    at = end_avro_text(at, put_location(at + 1, reading));
    at = end_avro_text(at, stpcpy(at + 1, "DHT22"));
    return end_avro_text(at, stpcpy(at + 1, "Celsius"));
}

int workload_word(const struct workload *workload, int64_t sentence, int position)
{
    uint64_t noise = mix(workload->seed, (uint64_t)(sentence * SENTENCE_WORDS + position));
    int octave = 1 << (noise >> 32) % VOCABULARY_BITS;
    return octave - 1 + (int)(noise & (uint64_t)(octave - 1));
}

/* The stem spells the word's number. */
static char *put_word(char *at, int word)
{
    static const char *const endings[] = {"", "s", "ed", "ing", "ation"};
    for (int i = 0, rest = word; i < STEM_LETTERS; i++, rest /= 26)
        *at++ = (char)('a' + rest % 26);
    return stpcpy(at, endings[word % 5]);
}

int workload_word_number(const char *text, size_t len)
{
    if (len < STEM_LETTERS)
        return -1;
    int word = 0;
    for (int i = STEM_LETTERS - 1; i >= 0; i--)
        word = word * 26 + text[i] - 'a';
    char spelt[TEXT_BYTES_MAX];
    bool known = word >= 0 && word < VOCABULARY && put_word(spelt, word) == spelt + len;
    return known && !memcmp(spelt, text, len) ? word : -1;
}

static char *put_sentence(char *start, const struct workload *workload, int64_t sentence)
{
    char *at = start;
    for (int position = 0; position < SENTENCE_WORDS; position++)
        at = put_word(stpcpy(at, position ? " " : ""), workload_word(workload, sentence, position));
    *start = (char)(*start - 'a' + 'A');
    return at;
}

size_t workload_value(const struct workload *workload, struct reading reading, char *out)
{
    char *end = workload->format == FORMAT_JSON   ? put_json(out, reading, workload->malformed)
                : workload->format == FORMAT_AVRO ? put_avro(out, reading)
                : workload->format == FORMAT_CSV  ? put_csv(out, reading)
                                                  : put_sentence(out, workload, reading.number);
    return (size_t)(end - out);
}
