/* Reads an Avro object container file, one block in memory at a time. */
#ifndef SLEET_AVRO_CONTAINER_H
#define SLEET_AVRO_CONTAINER_H

#include <sleet/buffer.h>

/* How every such file starts. */
#define SLEET_AVRO_MAGIC "Obj\x01"

typedef struct sleet_avro_file sleet_avro_file;

/* Supplies the file from its first byte: up to `capacity` bytes, and 0 only at its end. */
typedef bool sleet_avro_read_fn(void *context, char *bytes, size_t capacity, size_t *len, sleet_error *err);

/* Reads the header. A damaged or unsupported file is SLEET_ERR_FATAL, here and below. */
sleet_avro_file *sleet_avro_file_open(sleet_avro_read_fn *read, void *context, sleet_error *err);
void sleet_avro_file_close(sleet_avro_file *file);

/* The next record as one line of JSON, valid until the next call. At the end `json->data` is NULL. */
bool sleet_avro_file_next(sleet_avro_file *file, sleet_str *json, sleet_error *err);

#endif
