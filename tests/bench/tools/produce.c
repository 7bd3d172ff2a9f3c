/*
 * Sends readings `first` to `readings` of a workload to `topic`, or to standard output if that is "-".
 * With paced=1 each leaves when the clock reaches its timestamp, however slow the consumer is.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "client.h"
#include "workload.h"

#define POLL_EVERY 1024

static void on_failure(rd_kafka_t *client, const rd_kafka_message_t *message, void *opaque)
{
    (void)client;
    (void)opaque;
    die("delivering: %s", rd_kafka_err2str(message->err));
}

static void sleep_until(int64_t unix_ms)
{
    struct timespec when = {.tv_sec = unix_ms / 1000, .tv_nsec = unix_ms % 1000 * 1000000};
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &when, NULL);
}

static void print_lines(const struct workload *workload, int64_t first)
{
    char value[TEXT_BYTES_MAX];
    if (workload->format == FORMAT_CSV)
        puts(CSV_HEADER);
    for (int64_t number = first; number < workload->readings; number++) {
        workload_value(workload, workload_reading(workload, number), value);
        puts(value);
    }
    if (fflush(stdout) || ferror(stdout))
        die("cannot write to standard output");
}

static void send_all(const struct workload *workload, int64_t first, char *const *args)
{
    bool paced = arg_number(args, "paced");
    bool keyed = arg_number(args, "keyed");
    const char *const properties[] = {
        "partitioner",
        "murmur2_random",
        "enable.idempotence",
        "true",
        "delivery.report.only.error",
        "true",
        "socket.nagle.disable",
        "true",
        "batch.size",
        "65536",
        "linger.ms",
        paced ? "2" : "50",
        NULL,
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_failure);
    rd_kafka_t *client = client_new(RD_KAFKA_PRODUCER, conf, properties, args);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, arg_text(args, "topic"), NULL);

    int64_t reached_ms = 0;
    for (int64_t number = first; number < workload->readings; number++) {
        struct reading reading = workload_reading(workload, number);
        char key[TEXT_BYTES_MAX], value[TEXT_BYTES_MAX];
        size_t key_len = keyed ? workload_key(reading, key) : 0;
        size_t value_len = workload_value(workload, reading, value);
        if (paced && reading.timestamp_ms > reached_ms) {
            reached_ms = reading.timestamp_ms;
            sleep_until(reached_ms);
        }
        while (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value, value_len,
                                keyed ? key : NULL, key_len, NULL)) {
            if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
                die("producing: %s", rd_kafka_err2str(rd_kafka_last_error()));
            rd_kafka_poll(client, 2);
        }
        if (number % POLL_EVERY == 0)
            rd_kafka_poll(client, 0);
    }
    while (rd_kafka_flush(client, 10) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        continue;
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct workload workload = workload_from_args(argv);
    if (!strcmp(arg_text(argv, "topic"), "-"))
        print_lines(&workload, arg_number(argv, "first"));
    else
        send_all(&workload, arg_number(argv, "first"), argv);
    return 0;
}
