/* Splits lines into cells, with libcsv. */
#ifndef SLEET_FILES_CELLS_H
#define SLEET_FILES_CELLS_H

#include <csv.h>

#include <sleet/buffer.h>

struct cells {
    struct csv_parser parser;
    sleet_buf text;
    sleet_buf ends; /* One size_t for each cell. */
    size_t count;
    size_t filled_count; /* Up to the last that is not empty. */
    bool open;           /* A quoted cell goes on in the next line. */
};

void sleet_cells_init(struct cells *cells);
void sleet_cells_free(struct cells *cells);

/* Starts a row, and drops one that is still open. */
void sleet_cells_split(struct cells *cells, sleet_str line, char separator);

/* Adds a line to an open row. False when it shows that the quote was a stray one. */
bool sleet_cells_continue(struct cells *cells, sleet_str line);

/* Trimmed. Empty beyond the row's end. */
sleet_str sleet_cell(const struct cells *cells, size_t index);

/* Skips spaces, the no-break ones too. */
sleet_str sleet_skip_spaces(sleet_str text);

#endif
