/* Checks readings against their rule's valid range, where no keyed state can remember the rule. */
#ifndef SLEET_TEMPERATURE_VALIDITY_H
#define SLEET_TEMPERATURE_VALIDITY_H

#include "temperature/rules.h"

/* One worker's memory of which rules matched. Starts zeroed. */
struct validity {
    struct remembered_match *matches;
};

void sleet_validity_release(struct validity *validity);

const struct limits *sleet_validity_limits(struct validity *validity, const struct rules *rules,
                                           const struct reading *reading);

/* Rejects a temperature outside the range as `out_of_range`. */
bool sleet_validity_check(struct validity *validity, const struct rules *rules, const struct reading *reading,
                          sleet_error *err);

#endif
