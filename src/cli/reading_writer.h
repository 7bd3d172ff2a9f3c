/* Encodes readings as a topology's input topic expects them. */
#ifndef SLEET_CLI_READING_WRITER_H
#define SLEET_CLI_READING_WRITER_H

#include <sleet/codec.h>

#include "temperature/reading.h"
#include "topology/topology.h"

/* Registers the schema if the input has a registry. Free the result with sleet_encoder_free. */
sleet_encoder *cli_reading_writer_new(const sleet_topology *topology, sleet_error *err);

/* Replaces what `out` holds. */
bool cli_reading_write(const sleet_encoder *writer, const struct reading *reading, sleet_buf *out,
                       sleet_error *err);

#endif
