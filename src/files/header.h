/* Finds a table's header among its first lines, and a reading's fields among its columns. */
#ifndef SLEET_FILES_HEADER_H
#define SLEET_FILES_HEADER_H

#include "files/cells.h"
#include "temperature/shape.h"
#include "temperature/unit.h"

#define NO_COLUMN SIZE_MAX

struct columns {
    char separator;
    size_t count;
    size_t of[RECORD_FIELD_COUNT];
    size_t time_of_day; /* When the timestamp's column holds only the date. */
    bool time_of_day_is_guessed;
    uint64_t line_hash; /* Of the header itself. */
    bool unnamed;       /* The line is the first row, of a table with no header. */
    enum unit unit;     /* What the temperature's heading says. */
    bool has_offset;    /* The timestamp's heading gives one. */
    int64_t offset_ms;
    int64_t unit_line; /* A title line that seems to name another unit than Celsius, or 0. */
};

/* Starts zeroed but for `shape`. */
struct header_search {
    const struct shape *shape;
    struct columns columns;
    bool found;

    /* Of the line that came nearest so far. */
    size_t best_score;
    sleet_error best_problem;
};

/* Sets `found` if this line is the header. Fails if it is, but leaves a doubt. */
bool sleet_header_try(struct header_search *search, struct cells *cells, sleet_str line, int64_t number,
                      sleet_error *err);

/* The unit of "°F" or "(F)", or one that ends a heading such as "Air (°F)" or "temp_f". */
enum unit sleet_heading_unit(sleet_str heading, sleet_str *name);

#endif
