/* Reads a file as batches of records: lines, JSON values, the rows of a table, or an Avro container. */
#ifndef SLEET_FILES_FILE_H
#define SLEET_FILES_FILE_H

#include <sleet/record.h>

typedef enum sleet_file_format {
    SLEET_FILE_AUTO,
    SLEET_FILE_LINES,
    SLEET_FILE_JSON,
    SLEET_FILE_CSV,
    SLEET_FILE_AVRO,
} sleet_file_format;

typedef enum sleet_file_order {
    SLEET_ORDER_AUTO, /* By the course of the readings' times. */
    SLEET_ORDER_AS_IS,
    SLEET_ORDER_NEWEST_FIRST,
} sleet_file_order;

typedef struct sleet_file_options {
    const char *path; /* "-" is standard input. */
    const char *name; /* For messages. */
    sleet_file_format format;
    sleet_file_order order;
    const char *encoding;
    size_t record_bytes_max;
    const struct shape *shape; /* NULL when the records are not readings. */
} sleet_file_options;

/* Valid until the next one. A record's offset is its line, or its number in an Avro file. */
typedef struct sleet_file_batch {
    const sleet_record *records;
    size_t count; /* May be 0 before the end. */
    bool last;
} sleet_file_batch;

typedef struct sleet_file sleet_file;

/* What the options point to must outlive the result. */
sleet_file *sleet_file_open(const sleet_file_options *options, sleet_error *err);
void sleet_file_close(sleet_file *file);

/* Batches are empty until the order is known. Lines then flow as they arrive. Other formats are read whole
 * first, so an ambiguous file gives no record at all. */
bool sleet_file_next(sleet_file *file, sleet_file_batch *batch, sleet_error *err);

/* A table's records are messages of LAYOUT_ROW. */
bool sleet_file_is_table(const sleet_file *file);

/* The text of the current batch's row that starts at this line. False if there is none. */
bool sleet_file_row(const sleet_file *file, int64_t line, sleet_str *text);

/* From 0 to 1, or negative while a pipe's length is unknown. */
double sleet_file_progress(const sleet_file *file);

#endif
