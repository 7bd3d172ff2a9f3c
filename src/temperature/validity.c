#include "temperature/validity.h"

#include <stdlib.h>

void sleet_validity_release(struct validity *validity)
{
    free(validity->matches);
}

bool sleet_validity_check(struct validity *validity, const struct rules *rules, const struct reading *reading,
                          sleet_error *err)
{
    (void)validity;
    const struct limits *limits = rules_limits(rules, reading);
    return (reading->celsius >= limits->valid_min && reading->celsius <= limits->valid_max) ||
           sleet_reject(err, "out_of_range", "temperature %.15g°C is outside the valid range, %.15g to %.15g",
                        reading->celsius, limits->valid_min, limits->valid_max);
}
