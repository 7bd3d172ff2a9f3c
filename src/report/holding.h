/* How long a reading stands for its device's temperature. */
#ifndef SLEET_REPORT_HOLDING_H
#define SLEET_REPORT_HOLDING_H

#include "report/evidence.h"

/* Until the next reading, unless that comes after a gap; then for the device's usual interval. `at` is the
 * position of the last point with its timestamp. */
int64_t sleet_held_until(const struct evidence *evidence, const struct dossier *dossier, size_t at);

#endif
