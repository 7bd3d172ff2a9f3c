/* The report for programs and spreadsheets. */
#ifndef SLEET_REPORT_TABLES_H
#define SLEET_REPORT_TABLES_H

#include "report/days.h"

enum table {
    TABLE_JSON,
    TABLE_CSV_DAYS,
    TABLE_CSV_EXCURSIONS,
};

void sleet_table_write_head(enum table table, const struct evidence *evidence, sleet_buf *out);
void sleet_table_write_device(enum table table, const struct evidence *evidence, const struct diary *diary,
                              sleet_buf *out);

#endif
