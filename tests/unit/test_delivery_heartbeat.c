/* The heartbeat's rules that take minutes, on a clock that leaps. */
#include "unit.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "delivery/courier.h"
#include "delivery/heartbeat.h"

#include <librdkafka/rdkafka_mock.h>

static _Atomic long leapt_s;
static char *dead_url;

/* Hidden, so that shared libraries keep the real clock. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("hidden"))) int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += clock == CLOCK_MONOTONIC ? leapt_s : 0;
    return result;
}

#define await(condition)                                                                                     \
    for (int waited_ms = 0; !(condition); waited_ms += 10, poll(NULL, 0, 10))                                \
    assert_true(waited_ms < 60000)

/* A port that is ours, but refuses every connection. */
static int open_dead_port(void **state)
{
    int port;
    bind_loopback(&port);
    dead_url = sleet_format("http://127.0.0.1:%d/", port);
    return 0;
}

static bool always(void *context, sleet_buf *why)
{
    return true;
}

static bool has_failed(const sleet_heartbeat *heartbeat, const char *times)
{
    sleet_buf page = {0};
    sleet_heartbeat_metrics(heartbeat, &page);
    const char *sample = strstr(sleet_buf_text(&page), "\nsleet_heartbeats_failed_total ");
    bool found = strncmp(strchr(sample, ' ') + 1, times, strlen(times)) == 0;
    sleet_buf_free(&page);
    return found;
}

static void a_failed_beat_is_retried_long_before_the_next_is_due(void **state)
{
    sleet_error err;
    char *text = sleet_format("{url: '%s', every: 1h}", dead_url);
    sleet_config *section = sleet_config_parse("t.yaml", sleet_str_of(text), &err);
    sleet_heartbeat *heartbeat = sleet_heartbeat_new(section, &err);
    assert_true(sleet_heartbeat_start(heartbeat, always, NULL, &err));
    await(!has_failed(heartbeat, "0"));
    leapt_s += 5;
    await(!has_failed(heartbeat, "1"));
    sleet_heartbeat_free(heartbeat);
    sleet_config_free(section);
    free(text);
}

static void prepare(const void *context, const sleet_message *message, sleet_request *request)
{
    sleet_buf_append_text(&request->url, dead_url);
}

static bool admit(void *owner, const rd_kafka_message_t *record)
{
    sleet_message message = {.partition = record->partition, .offset = record->offset};
    sleet_backlog_add(sleet_courier_backlog(*(sleet_courier **)owner), &message, sleet_steady_ms());
    return true;
}

static void five_minutes_of_not_reading_or_not_sending_withhold_it(void **state)
{
    sleet_error err;
    sleet_buf why = {0};
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, NULL, 0);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(host, 1);
    const sleet_kafka_settings kafka = {.brokers = rd_kafka_mock_cluster_bootstraps(cluster)};
    const sleet_subscription_source source = {
        .kafka = &kafka, .topic = "alerts", .group = "g", .name = "channel c"};
    assert_int_equal(rd_kafka_mock_topic_create(cluster, source.topic, 1, 1), 0);
    sleet_courier *courier = sleet_courier_new(&(sleet_errand){
        .source = &source,
        .endpoint = {.timeout_ms = 1000, .concurrency = 1, .prepare = prepare},
        .owner = (void *)&courier,
        .admit = admit,
    });
    assert_true(sleet_courier_working(courier, &why));
    leapt_s += 301;
    assert_false(sleet_courier_working(courier, &why));
    assert_string_equal(sleet_buf_text(&why), "channel c has been unable to read or send for over 5 minutes");

    assert_true(sleet_courier_start(courier, &err));
    await(sleet_courier_working(courier, &why));
    rd_kafka_brokers_add(host, kafka.brokers);
    assert_int_equal(rd_kafka_producev(host, RD_KAFKA_V_TOPIC(source.topic), RD_KAFKA_V_VALUE(dead_url, 1),
                                       RD_KAFKA_V_END),
                     0);
    await(sleet_courier_read(courier, SLEET_FIGURE_RETRIES) > 0);
    assert_true(sleet_courier_working(courier, &why));

    leapt_s += 301;
    uint64_t retries = sleet_courier_read(courier, SLEET_FIGURE_RETRIES);
    await(sleet_courier_read(courier, SLEET_FIGURE_RETRIES) > retries + 1);
    assert_false(sleet_courier_working(courier, &why));

    sleet_courier_free(courier);
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    sleet_buf_free(&why);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_beat_is_retried_long_before_the_next_is_due),
        cmocka_unit_test(five_minutes_of_not_reading_or_not_sending_withhold_it),
    };
    return cmocka_run_group_tests(tests, open_dead_port, NULL);
}
