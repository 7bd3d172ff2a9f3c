/* The two halves of sleet_json_write_tuple, for a writer that spells the names once. */
#ifndef SLEET_CODEC_JSON_TUPLE_H
#define SLEET_CODEC_JSON_TUPLE_H

#include <sleet/tuple.h>

/* With the brace or comma before it, and the colon after it. */
void sleet_json_write_name(sleet_buf *out, const sleet_field *fields, sleet_field_ref field);
void sleet_json_write_field(sleet_buf *out, const sleet_tuple *tuple, sleet_field_ref field);

#endif
