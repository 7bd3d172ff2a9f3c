#include "plant.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "components/registry.h"

struct plant plant;

static sleet_topology *topology;
static sleet_local *local;
static sleet_json_reader *alert_reader;
static sleet_json_reader *average_reader;
static sleet_buf kept_texts; /* Pointers to free. */
static int64_t next_offset;

static const char *const alert_fields[] = {"alertId",     "incidentId", "type",        "status",
                                           "deviceId",    "location",   "severity",    "message",
                                           "temperature", "threshold",  "triggeredAt", "late"};
static const char *const average_fields[] = {"deviceId", "location", "hourBucket", "count",
                                             "average",  "min",      "max",        "final"};

static const char *keep(sleet_str text)
{
    char *copy = sleet_format("%.*s", (int)text.len, text.len ? text.data : "");
    sleet_buf_append(&kept_texts, (const void *)&copy, sizeof copy);
    return copy;
}

static void decode(sleet_json_reader *reader, const sleet_output *output, sleet_json_value *values)
{
    sleet_error err;
    if (!sleet_json_read(reader, output->value, values, &err))
        fail_msg("%s", err.message);
}

static void note_alert(const sleet_output *output)
{
    sleet_json_value v[SLEET_COUNT(alert_fields)];
    decode(alert_reader, output, v);
    assert_true(sleet_str_equal(output->key, v[4].text));
    assert_int_equal(v[9].kind, SLEET_JSON_F64);
    bool about_sensor = strncmp(keep(v[2].text), "SENSOR_", strlen("SENSOR_")) == 0;
    struct seen_alert **list = about_sensor ? &plant.sensor_alerts : &plant.alerts;
    size_t *count = about_sensor ? &plant.sensor_alert_count : &plant.alert_count;
    *list = sleet_realloc(*list, *count + 1, sizeof **list);
    (*list)[(*count)++] = (struct seen_alert){
        keep(v[0].text), keep(v[1].text), keep(v[2].text), keep(v[3].text), keep(v[4].text), keep(v[5].text),
        keep(v[6].text), keep(v[7].text), v[8].f64,        v[9].f64,        v[10].i64,       v[11].i64 != 0};
}

static void note_average(const sleet_output *output)
{
    sleet_json_value v[SLEET_COUNT(average_fields)];
    decode(average_reader, output, v);
    assert_true(sleet_str_equal(output->key, v[0].text));
    plant.averages = sleet_realloc(plant.averages, plant.average_count + 1, sizeof *plant.averages);
    plant.averages[plant.average_count++] = (struct seen_average){
        keep(v[0].text), keep(v[1].text), v[2].i64, v[3].i64, v[4].f64, v[5].f64, v[6].f64, v[7].i64 != 0};
}

static const char *header(const sleet_output *output, const char *name)
{
    for (size_t i = 0; i < output->header_count; i++)
        if (sleet_str_equal(output->headers[i].name, sleet_str_of(name)))
            return keep(output->headers[i].value);
    return "";
}

static void note_output(void *unused, const sleet_output *output)
{
    (void)unused;
    if (strcmp(output->topic, "temperature-alerts") == 0) {
        note_alert(output);
    } else if (strcmp(output->topic, "temperature-averages") == 0) {
        note_average(output);
    } else {
        assert_string_equal(output->topic, "temperature-rejects");
        plant.rejects = sleet_realloc(plant.rejects, plant.reject_count + 1, sizeof *plant.rejects);
        plant.rejects[plant.reject_count++] = (struct seen_reject){
            header(output, "sleet-reason"), header(output, "sleet-detail"), keep(output->value)};
    }
}

static bool load(const struct plant_setup *setup, sleet_error *err)
{
    plant_stop(NULL);
    char path[] = "/tmp/sleet-rules-XXXXXX";
    if (setup->rules)
        write_temporary_file(path, setup->rules);
    clearenv();
    setenv("SLEET_WORKERS", "1", 1);
    setenv("SLEET_RULES", setup->rules ? path : "", 1);
    setenv("SLEET_TIMEZONE", setup->timezone ? setup->timezone : "", 1);

    size_t count = 0;
    while (count < SLEET_COUNT(setup->overrides) && setup->overrides[count].option)
        count++;
    topology = sleet_topology_load(SLEET_SOURCE_DIR "/topologies/temperature.yaml", &sleet_builtin_registry,
                                   setup->overrides, count, err);
    if (setup->rules)
        unlink(path);
    return topology != NULL;
}

void plant_start(struct plant_setup setup)
{
    sleet_error err;
    if (!load(&setup, &err))
        fail_msg("%s", err.message);
    local = sleet_local_new(topology, "test", note_output, NULL);
    alert_reader = sleet_json_reader_new(alert_fields, SLEET_COUNT(alert_fields));
    average_reader = sleet_json_reader_new(average_fields, SLEET_COUNT(average_fields));
    plant.now_ms = START_MS + 30 * MINUTE_MS;
    plant.location = "";
}

int plant_stop(void **unused)
{
    (void)unused;
    sleet_local_free(local);
    sleet_topology_free(topology);
    sleet_json_reader_free(alert_reader);
    sleet_json_reader_free(average_reader);
    local = NULL;
    topology = NULL;
    alert_reader = average_reader = NULL;

    for (size_t i = 0; i < kept_texts.len / sizeof(char *); i++)
        free(((char **)kept_texts.data)[i]);
    sleet_buf_free(&kept_texts);
    free(plant.alerts);
    free(plant.sensor_alerts);
    free(plant.averages);
    free(plant.rejects);
    plant = (struct plant){0};
    return 0;
}

void assert_setup_refused(struct plant_setup setup, const char *part)
{
    sleet_error err;
    assert_false(load(&setup, &err));
    assert_int_equal(err.kind, SLEET_ERR_CONFIG);
    assert_contains(err.message, part);
}

void plant_feed(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int len = vasprintf(&text, format, arguments);
    va_end(arguments);

    sleet_record record = {
        .value = {text, (size_t)len}, .offset = next_offset++, .partition = plant.partition};
    sleet_error err;
    bool fed = sleet_local_feed(local, &record, 1, plant.now_ms, &err);
    free(text);
    if (!fed)
        fail_msg("%s", err.message);
}

void plant_send(const char *device, int64_t at_ms, double celsius)
{
    /* A number near the epoch would be read as seconds. */
    bool as_seconds = at_ms < INT64_C(100000000000);
    plant_feed("{\"deviceId\":\"%s\",\"temperature\":%.17g,\"timestamp\":%" PRId64 "%s,\"location\":\"%s\"}",
               device, celsius, at_ms, as_seconds ? "e-3" : "", plant.location);
}

void plant_advance(int64_t now_ms)
{
    sleet_error err;
    plant.now_ms = now_ms;
    if (!sleet_local_advance(local, now_ms, &err))
        fail_msg("%s", err.message);
}

void plant_finish(void)
{
    sleet_error err;
    if (!sleet_local_finish(local, plant.now_ms, &err))
        fail_msg("%s", err.message);
}

const struct seen_alert *last_alert(void)
{
    if (plant.reject_count)
        print_message("rejected: %s\n", plant.rejects[plant.reject_count - 1].detail);
    assert_true(plant.alert_count > 0);
    return &plant.alerts[plant.alert_count - 1];
}

const struct seen_average *last_average(const char *device, int64_t bucket)
{
    for (size_t i = plant.average_count; i-- > 0;)
        if (plant.averages[i].bucket == bucket && strcmp(plant.averages[i].device, device) == 0)
            return &plant.averages[i];
    fail_msg("no average for %s in hour %" PRId64, device, bucket);
    abort();
}

void assert_rejected(const char *reason, const char *detail_part)
{
    if (plant.reject_count != 1)
        fail_msg("%zu rejects where one should say %s: %s", plant.reject_count, reason, detail_part);
    assert_contains(plant.rejects[0].detail, detail_part);
    assert_string_equal(plant.rejects[0].reason, reason);
    plant.reject_count = 0;
}

void check_same_double(double got, double wanted, const char *file, int line)
{
    if (got != wanted)
        fail_msg("%s:%d: %.17g is not %.17g", file, line, got, wanted);
}
