/* Runs a plan over bytes. Every length is checked against the input before it is used. */
#ifndef SLEET_AVRO_READER_H
#define SLEET_AVRO_READER_H

#include <sleet/json.h>

#include "avro/plan.h"

/* For one thread at a time. */
typedef struct sleet_avro_reader sleet_avro_reader;

/* Sources are as for sleet_json_reader_new. */
sleet_avro_reader *sleet_avro_reader_new(const char *const *sources, size_t count);
void sleet_avro_reader_free(sleet_avro_reader *reader);

/* Fills one value per source from one datum, which must take all of `bytes`. Failures are rejects. */
bool sleet_avro_read(sleet_avro_reader *reader, const sleet_avro_plan *plan, sleet_str bytes,
                     sleet_json_value *values, sleet_error *err);

/* The datum at the start of `bytes` as JSON, valid until the reader's next call. What follows the datum goes
 * to `rest`, and is an error if that is NULL. */
bool sleet_avro_read_json(sleet_avro_reader *reader, const sleet_avro_plan *plan, sleet_str bytes,
                          sleet_str *json, sleet_str *rest, sleet_error *err);

#endif
