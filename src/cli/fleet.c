#include "cli/fleet.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/reading_writer.h"
#include "cli/stop.h"
#include "kafka/admin.h"

/* Counted in a device's own readings: it overheats once per cycle, and the devices take turns. */
#define CYCLE_READINGS 300
#define EXCURSION_READINGS 10
#define TURN_READINGS 6

#define POLL_EVERY 256
#define POLL_MS_MAX 100

static double temperature_of(int64_t device, int64_t turn)
{
    double usual = 18 + (double)(device % 7) + 1.5 * sin((double)(turn + device * 13) / 20);
    int64_t phase = (turn + CYCLE_READINGS - device * TURN_READINGS % CYCLE_READINGS) % CYCLE_READINGS;
    double peak = 38 + (double)((device + 2) % 3) * 4.5;
    double value = phase < EXCURSION_READINGS ? fmin(peak, 36.2 + 2.5 * (double)phase) : usual;
    /* Alternating hundredths keep two readings in one millisecond from being taken for a repeat. */
    return (round(value * 50) * 2 + (double)(turn % 2)) / 100;
}

/* The texts of one reading. */
typedef struct names {
    char device[32];
    char location[32];
} names;

/* False if the script leaves this one out. */
static bool make_reading(const cli_fleet *fleet, int64_t number, names *space, struct reading *reading)
{
    int64_t device = number % fleet->devices;
    int64_t turn = number / fleet->devices;
    snprintf(space->device, sizeof space->device, "sensor-%03" PRId64, device + 1);
    snprintf(space->location, sizeof space->location, "Warehouse %c - Zone %d",
             (char)('A' + device / 10 % 26), (int)(device % 10) + 1);
    const char *location = space->location;
    double celsius = temperature_of(device, turn);
    if (fleet->script && !fleet->script(device, turn, &celsius, &location))
        return false;
    *reading = (struct reading){.device = sleet_str_of(space->device),
                                .celsius = celsius,
                                .at_ms = sleet_wall_ms(),
                                .location = sleet_str_of(location),
                                .sensor_type = sleet_str_of("DHT22")};
    return true;
}

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *role)
{
    (void)client;
    (void)role;
    if (message->err)
        *(rd_kafka_resp_err_t *)message->_private = message->err;
}

static bool produce(const cli_fleet *fleet, const sleet_encoder *writer, rd_kafka_t *producer,
                    rd_kafka_topic_t *topic, int64_t *total, sleet_error *err)
{
    rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
    bool ok = true;
    int64_t start_ms = sleet_steady_ms();
    int64_t sent = 0;
    int64_t left_out = 0;
    sleet_buf value = {0};
    while (sent < fleet->count && !failure && !cli_stopping) {
        int64_t elapsed_ms = sleet_steady_ms() - start_ms;
        int64_t early_ms = (sent + left_out) * 1000 / fleet->rate - elapsed_ms;
        if (elapsed_ms >= fleet->duration_ms)
            break;
        if (early_ms > 0) {
            rd_kafka_poll(producer, early_ms < POLL_MS_MAX ? (int)early_ms : POLL_MS_MAX);
            continue;
        }

        names space;
        struct reading reading;
        if (!make_reading(fleet, sent + left_out, &space, &reading)) {
            left_out++;
            continue;
        }
        ok = cli_reading_write(writer, &reading, &value, err);
        if (!ok)
            break;
        if (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.data, value.len,
                             reading.device.data, reading.device.len, &failure) == 0)
            sent++;
        else if (rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL)
            rd_kafka_poll(producer, 1);
        else
            failure = rd_kafka_last_error();
        if (sent % POLL_EVERY == 0)
            rd_kafka_poll(producer, 0);
    }
    sleet_buf_free(&value);
    rd_kafka_flush(producer, -1);
    *total = sent;
    return ok && sleet_kafka_ok(failure, "produce readings", err);
}

bool cli_fleet_run(const cli_fleet *fleet, const sleet_topology *topology, int64_t *sent, sleet_error *err)
{
    const sleet_pair defaults[] = {{"enable.idempotence", "true"},
                                   {"message.timeout.ms", "20000"},
                                   {"delivery.report.only.error", "true"},
                                   {0}};
    rd_kafka_conf_t *conf =
        sleet_kafka_conf(&topology->kafka, RD_KAFKA_PRODUCER, "simulator", defaults, NULL, err);
    if (conf)
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_t *producer = sleet_kafka_open(RD_KAFKA_PRODUCER, conf, err);
    if (!producer)
        return false;

    int32_t partitions = 0;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, topology->graph.input_topic, NULL);
    sleet_encoder *writer = cli_reading_writer_new(topology, err);
    bool ok = writer && sleet_admin_count_input(producer, &topology->graph, &partitions, err) &&
              produce(fleet, writer, producer, topic, sent, err);
    sleet_encoder_free(writer);
    if (topic)
        rd_kafka_topic_destroy(topic);
    sleet_kafka_close(producer);
    return ok;
}
