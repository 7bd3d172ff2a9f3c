/* Reads CSV and TSV as readings, in two steps: what a date or a comma means can hang on any later row. */
#ifndef SLEET_FILES_ROWS_H
#define SLEET_FILES_ROWS_H

#include "files/course.h"
#include "files/header.h"
#include "files/item.h"
#include "files/text.h"

struct table;

/* The text's next line is the first row. */
struct table *sleet_rows_new(const struct shape *shape, const struct columns *columns);
void sleet_rows_free(struct table *table);

/* The first step takes a row's cells, and notes its time in `course`. */
bool sleet_rows_next(struct table *table, struct text *text, struct course *course, struct item *item,
                     sleet_error *err);

/* Between the steps. Fails if the rows leave a doubt, and logs what was decided. */
bool sleet_rows_settle(struct table *table, const char *name, sleet_error *err);

/* The second takes those items oldest first, and appends each as a message of LAYOUT_ROW. False for one that
 * is no part of the table. */
bool sleet_rows_write(struct table *table, const struct item *item, struct course *course, sleet_buf *json);

#endif
