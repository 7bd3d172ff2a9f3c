/* The report for people: one HTML page that needs nothing else, and runs no script. Its parts come in this
 * order, the two that take a diary once for each device. */
#ifndef SLEET_REPORT_PAGE_H
#define SLEET_REPORT_PAGE_H

#include "report/days.h"

void sleet_page_write_head(const struct evidence *evidence, sleet_buf *out);
void sleet_page_write_summary(const struct diary *diary, sleet_buf *out);
void sleet_page_write_definitions(sleet_buf *out);
void sleet_page_write_device(const struct evidence *evidence, const struct diary *diary, sleet_buf *out);
void sleet_page_write_end(sleet_buf *out);

#endif
