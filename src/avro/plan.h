/* Schema resolution, done once: how bytes written with one schema are read as another. */
#ifndef SLEET_AVRO_PLAN_H
#define SLEET_AVRO_PLAN_H

#include "avro/types.h"

typedef struct sleet_avro_plan sleet_avro_plan;

/* One per member of the writer's type, and for a record one more per field that the writer lacks. */
typedef struct sleet_avro_step {
    sleet_str name; /* The reader's field or symbol; `data` is NULL if it has none. */
    const sleet_avro_plan *plan;
    sleet_str preset; /* Unless `data` is NULL, a default to read in place of the input. */
} sleet_avro_step;

struct sleet_avro_plan {
    avro_type_t written;
    avro_type_t wanted;
    sleet_avro_logical logical;
    size_t fixed_size;
    const char *mismatch; /* Why no value can be read, or NULL. */
    sleet_avro_step *steps;
    size_t count;
};

/* With no reader the data is read as it was written. The plan lives in the writer's schema, and the reader's
 * must last as long. Any number of threads may use it. */
const sleet_avro_plan *sleet_avro_resolve(sleet_avro_schema *writer, const sleet_avro_schema *reader);

#endif
