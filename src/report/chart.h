/* A device's temperature over consecutive days, as inline SVG that the page's style sheet colours. */
#ifndef SLEET_REPORT_CHART_H
#define SLEET_REPORT_CHART_H

#include "report/days.h"

/* Its size grows with the days' gaps and excursions, but not with their readings. */
void sleet_chart_write(const struct diary *diary, const struct day *days, size_t count,
                       const struct zone *zone, sleet_buf *out);

#endif
