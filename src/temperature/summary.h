/* Reads the stored states of the alert and average bolts, outside the bolts. The bytes need no alignment. */
#ifndef SLEET_TEMPERATURE_SUMMARY_H
#define SLEET_TEMPERATURE_SUMMARY_H

#include "temperature/hours.h"

struct device_summary {
    double celsius;     /* Of the last accepted reading, if `has_reading`. */
    int64_t reading_ms; /* Its timestamp. */
    int64_t heard_ms;   /* If `heard`. */
    bool has_reading;
    bool late; /* That reading is not the newest. */
    bool heard;

    /* Open incidents. */
    bool high;
    bool low;
    bool offline;
    bool fault;
};

/* Both are false for a state that is damaged. They set only the texts of `names` that the state has, which
 * then point into it: version 1 of the alert bolt's has none. */
bool sleet_summarise_device(sleet_str state, struct device_summary *summary, struct reading *names);

struct hours_summary {
    struct slot slots[SLOT_COUNT]; /* These may be ahead of the archive. */
    int32_t first;                 /* The oldest bucket that is kept. */
};

bool sleet_summarise_hours(sleet_str state, struct hours_summary *summary, struct reading *names);

#endif
