/* librdkafka keeps one batch per partition in flight, and its thread spins while a second one waits. So
 * outputs go in waves, with one batch for each partition and a flush between two. A key's outputs keep their
 * order. */
#ifndef SLEET_KAFKA_WAVES_H
#define SLEET_KAFKA_WAVES_H

#include <sleet/local.h>

#define SLEET_WAVE_TALLIES 1024

/* Starts zeroed but for `batch_bytes`. */
typedef struct sleet_waves {
    size_t batch_bytes;
    struct {
        uint32_t wave;
        uint32_t bytes;
    } tallies[SLEET_WAVE_TALLIES]; /* By partition. Partitions may share one. */
    sleet_buf *lists;              /* For the caller to fill, by wave. */
    size_t count;
} sleet_waves;

/* Returns the list that the output belongs on, or NULL if it is to go at once. Each partition's first does,
 * so that one request adds them all to the transaction. `topic` is any small number of its own. */
sleet_buf *sleet_waves_place(sleet_waves *waves, size_t topic, int32_t partitions,
                             const sleet_output *output);

void sleet_waves_free(sleet_waves *waves);

#endif
