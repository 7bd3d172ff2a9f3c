/* Follows each device's times through a file. */
#ifndef SLEET_FILES_COURSE_H
#define SLEET_FILES_COURSE_H

#include "engine/table.h"

struct device_course {
    bool started;
    int64_t previous_ms;
    int64_t step_ms; /* That led to `previous_ms`. */
};

/* Starts zeroed. */
struct course {
    sleet_table devices;
    uint64_t forward;
    uint64_t backward;
    uint64_t backward_again; /* Steps back that follow one. */
};

struct device_course *sleet_course_find(struct course *course, sleet_str device);
void sleet_course_step(struct course *course, struct device_course *device, int64_t at_ms);

/* A few late readings, or a shuffle, do not make it so. */
bool sleet_course_is_backward(const struct course *course);

/* No time has risen, and more have fallen in a row than late readings would explain. */
bool sleet_course_is_only_backward(const struct course *course);

/* Keeps the counts, but no next step is measured from a time so far. */
void sleet_course_forget_times(struct course *course);

/* Leaves it zeroed. */
void sleet_course_clear(struct course *course);

#endif
