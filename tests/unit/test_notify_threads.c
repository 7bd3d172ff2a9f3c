/* The whole notifier on librdkafka's in-process broker and a loopback service, with no Redis to be had. */
#include "unit.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <curl/curl.h>

#include "http/server.h"
#include "kafka/client.h"
#include "notify/notifier.h"

#include <librdkafka/rdkafka_mock.h>

#ifdef __SANITIZE_THREAD__
/* This library is not instrumented, so its atomic operations are invisible. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:librdkafka.so\ndeadlock:librdkafka.so\n";
}
#endif

enum {
    ALERTS = 40,
    RECIPIENTS = 2,
};

struct fixture {
    rd_kafka_t *producer;
    rd_kafka_mock_cluster_t *cluster;
    sleet_http *service;
    _Atomic int requests;
    int silent_fd; /* Takes connections and never answers. */
    char *redis_url;
    sleet_topology topology;
    sleet_notifier *notifier;
    _Atomic bool stop;
};

static void serve(void *context, sleet_exchange *exchange)
{
    struct fixture *fixture = context;
    exchange->status = fixture->requests++ == 0 ? 500 : 202;
}

static int open_service(struct fixture *fixture)
{
    sleet_error err;
    fixture->service = sleet_http_start("127.0.0.1:0", serve, fixture, &err);
    assert_non_null(fixture->service);
    return sleet_http_port(fixture->service);
}

static int open_silent_port(struct fixture *fixture)
{
    int port;
    fixture->silent_fd = bind_loopback(&port);
    assert_int_equal(listen(fixture->silent_fd, 64), 0);
    return port;
}

static void open_broker(struct fixture *fixture)
{
    char cause[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    assert_int_equal(rd_kafka_conf_set(conf, "test.mock.num.brokers", "1", cause, sizeof cause), 0);
    fixture->producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, cause, sizeof cause);
    fixture->cluster = rd_kafka_handle_mock_cluster(fixture->producer);
    assert_int_equal(rd_kafka_mock_topic_create(fixture->cluster, "alerts", 2, 1), 0);
    /* Each alert twice. */
    for (int i = 0; i < 2 * ALERTS; i++) {
        char *record = sleet_format(
            "{\"alertId\":\"%d\",\"status\":\"FIRING\",\"severity\":\"HIGH\",\"deviceId\":\"%d\"}",
            i % ALERTS, i % ALERTS);
        assert_int_equal(rd_kafka_producev(fixture->producer, RD_KAFKA_V_TOPIC("alerts"),
                                           RD_KAFKA_V_PARTITION(i % 2),
                                           RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                           RD_KAFKA_V_VALUE(record, strlen(record)), RD_KAFKA_V_END),
                         0);
        free(record);
    }
    assert_int_equal(rd_kafka_flush(fixture->producer, -1), 0);
}

static void start(struct fixture *fixture, bool service_hangs)
{
    open_broker(fixture);
    int service_port = open_service(fixture), silent_port = open_silent_port(fixture);
    char *text = sleet_format("notify: {topic: alerts, channels: [{id: email, type: sendgrid, api_key: key, "
                              "base_url: 'http://127.0.0.1:%d', timeout: 60s, from: a@example.com, "
                              "to: 'b@example.com,c@example.com'}]}",
                              service_hangs ? silent_port : service_port);
    sleet_error err;
    fixture->redis_url = sleet_format("redis://127.0.0.1:%d", silent_port);
    fixture->topology = (sleet_topology){
        .name = "test",
        .redis_url = fixture->redis_url,
        .kafka.brokers = rd_kafka_mock_cluster_bootstraps(fixture->cluster),
        .file = sleet_config_parse("test.yaml", sleet_str_of(text), &err),
    };
    free(text);
    fixture->notifier = sleet_notifier_new(&fixture->topology, &err);
    assert_non_null(fixture->notifier);
    assert_true(sleet_notifier_start(fixture->notifier, &err));
}

static void finish(struct fixture *fixture)
{
    sleet_notifier_free(fixture->notifier);
    sleet_http_stop(fixture->service);
    close(fixture->silent_fd);
    rd_kafka_destroy(fixture->producer);
    sleet_config_free(fixture->topology.file);
    free(fixture->redis_url);
}

static bool shows(struct fixture *fixture, const char *figure, int value)
{
    sleet_buf page = {0};
    char *line = sleet_format("sleet_notifications_%s{channel=\"email\"} %d\n", figure, value);
    sleet_notifier_metrics(fixture->notifier, &page);
    bool found = strstr(sleet_buf_text(&page), line) != NULL;
    free(line);
    sleet_buf_free(&page);
    return found;
}

struct awaited {
    struct fixture *fixture;
    const char *figure;
};

/* Without Redis nothing is committed, so only this ends a drain. */
static void *scrape_until_each_recipient_counts(void *argument)
{
    const struct awaited *awaited = argument;
    while (!shows(awaited->fixture, awaited->figure, RECIPIENTS))
        poll(NULL, 0, 1);
    awaited->fixture->stop = true;
    return NULL;
}

static void drain_until(struct fixture *fixture, const char *figure)
{
    pthread_t scraper;
    struct awaited awaited = {fixture, figure};
    assert_int_equal(pthread_create(&scraper, NULL, scrape_until_each_recipient_counts, &awaited), 0);
    sleet_notifier_drain(fixture->notifier, &fixture->stop);
    pthread_join(scraper, NULL);
}

static void each_recipient_gets_one_message_about_all_alerts(void **state)
{
    struct fixture fixture = {0};
    start(&fixture, false);
    drain_until(&fixture, "sent_total");
    assert_int_equal(fixture.requests, RECIPIENTS + 1);
    assert_true(shows(&fixture, "retries_total", 1));
    finish(&fixture);
}

static void a_drain_and_the_notifier_stop_while_everything_is_down(void **state)
{
    struct fixture fixture = {0};
    start(&fixture, true);
    drain_until(&fixture, "pending");
    assert_true(shows(&fixture, "sent_total", 0));

    rd_kafka_mock_broker_set_down(fixture.cluster, 1);
    alarm(30); /* Half of a request's time-out. */
    finish(&fixture);
    alarm(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_recipient_gets_one_message_about_all_alerts),
        cmocka_unit_test(a_drain_and_the_notifier_stop_while_everything_is_down),
    };
    signal(SIGPIPE, SIG_IGN);
    setenv("no_proxy", "*", 1);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
