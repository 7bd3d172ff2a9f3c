/* Reads a file as batches of records, one per line. */
#ifndef SLEET_CLI_LINES_H
#define SLEET_CLI_LINES_H

#include <sleet/spout.h>

/* Starts with its first two members set and the rest zeroed. */
typedef struct cli_lines {
    int fd;
    size_t line_bytes_max; /* Of a longer line only a little more than this is kept. */
    sleet_buf text;
    size_t used;
    sleet_buf records;
    int64_t line_number;
    uint64_t blank_count;
    bool ended;
} cli_lines;

/* Gives the lines that one read completes, valid until the next call; there may be none. Sets `ended` with
 * the last of them. */
bool cli_lines_next(cli_lines *lines, const sleet_record **records, size_t *count, sleet_error *err);

void cli_lines_free(cli_lines *lines);

#endif
