/* Decodes a run of flat JSON objects in one pass, which costs less than one at a time. It gives what
 * sleet_json_read would, or nothing: nested, faulty and unusual records are left to that. */
#ifndef SLEET_CODEC_JSON_BATCH_H
#define SLEET_CODEC_JSON_BATCH_H

#include <sleet/json.h>

#define SLEET_JSON_BATCH_TEXTS 32

/* For one thread at a time. */
typedef struct sleet_json_batch sleet_json_batch;

/* Sources are as for sleet_json_reader_new. */
sleet_json_batch *sleet_json_batch_new(const char *const *sources, size_t count);
void sleet_json_batch_free(sleet_json_batch *batch);

/* Takes the texts that will probably be asked for next, in order. It ends the life of earlier strings. */
void sleet_json_batch_fill(sleet_json_batch *batch, const sleet_str *texts, size_t count);

/* Whether it is time to fill it again. */
bool sleet_json_batch_is_spent(const sleet_json_batch *batch);

/* False unless `text` is the next of those texts, and was decoded. */
bool sleet_json_batch_take(sleet_json_batch *batch, sleet_str text, sleet_json_value *values);

#endif
