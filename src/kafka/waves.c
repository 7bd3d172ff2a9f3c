#include "kafka/waves.h"

#include <stdlib.h>

#include "base/hash.h"

#define PACED_BYTES_MIN 200000 /* With smaller batches, the round trips would cost more than they save. */
#define TALLIES_PER_TOPIC 257
#define BATCH_FRAMING_BYTES 256
#define RECORD_FRAMING_BYTES 16

sleet_buf *sleet_waves_place(sleet_waves *waves, size_t topic, int32_t partitions, const sleet_output *output)
{
    if (waves->batch_bytes < PACED_BYTES_MIN)
        return NULL;
    int32_t partition =
        output->partition >= 0 ? output->partition : sleet_java_partition(output->key, partitions);
    size_t at = (topic * TALLIES_PER_TOPIC + (size_t)partition) % SLEET_WAVE_TALLIES;
    size_t bytes = RECORD_FRAMING_BYTES + output->key.len + output->value.len;
    for (size_t i = 0; i < output->header_count; i++)
        bytes += output->headers[i].name.len + output->headers[i].value.len;

    size_t used = waves->tallies[at].bytes;
    bool leads = used == 0;
    if (!leads && used + bytes + BATCH_FRAMING_BYTES > waves->batch_bytes) {
        waves->tallies[at].wave++;
        used = 0;
    }
    waves->tallies[at].bytes = (uint32_t)(used + bytes);
    size_t wave = waves->tallies[at].wave;
    if (wave == waves->count) {
        waves->lists = sleet_realloc(waves->lists, wave + 1, sizeof *waves->lists);
        waves->lists[waves->count++] = (sleet_buf){0};
    }
    return leads ? NULL : &waves->lists[wave];
}

void sleet_waves_free(sleet_waves *waves)
{
    for (size_t i = 0; i < waves->count; i++)
        sleet_buf_free(&waves->lists[i]);
    free(waves->lists);
}
