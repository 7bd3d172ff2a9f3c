/* Writes tuples as the records of an Avro schema, matching fields by name. */
#ifndef SLEET_AVRO_WRITER_H
#define SLEET_AVRO_WRITER_H

#include <sleet/tuple.h>

#include "avro/types.h"

typedef struct sleet_avro_writer sleet_avro_writer;

/* A record with just these fields. */
sleet_avro_schema *sleet_avro_schema_of(const sleet_field *fields, sleet_error *err);

/* The result lives in the schema. Fields that the schema lacks are left out, and those that the tuple lacks
 * take their defaults. */
const sleet_avro_writer *sleet_avro_writer_new(sleet_avro_schema *schema, const sleet_field *fields,
                                               sleet_error *err);

/* Appends one record. A value that its field cannot hold is a reject. Safe from any thread. */
bool sleet_avro_write(const sleet_avro_writer *writer, const sleet_value *values, sleet_buf *out,
                      sleet_error *err);

#endif
