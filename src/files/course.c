#include "files/course.h"

#include <search.h>
#include <stdlib.h>

#include "base/hash.h"

#define BACKWARD_FROM_RATIO 4
#define BACKWARD_AGAIN_MIN 6 /* As in eight readings of one device. */

static int by_hash(const void *a, const void *b)
{
    uint64_t left = ((const struct device_course *)a)->hash;
    uint64_t right = ((const struct device_course *)b)->hash;
    return (left > right) - (left < right);
}

struct device_course *sleet_course_find(struct course *course, sleet_str device)
{
    struct device_course wanted = {.hash = sleet_hash(device, 0)};
    struct device_course **found = tfind(&wanted, &course->devices, by_hash);
    if (found)
        return *found;
    struct device_course *added = sleet_alloc(1, sizeof *added);
    *added = wanted;
    if (!tsearch(added, &course->devices, by_hash))
        abort();
    return added;
}

void sleet_course_step(struct course *course, struct device_course *device, int64_t at_ms)
{
    course->backward_again += device->step_ms < 0 && at_ms < device->previous_ms;
    device->step_ms = device->started ? at_ms - device->previous_ms : 0;
    device->previous_ms = at_ms;
    device->started = true;
    course->forward += device->step_ms > 0;
    course->backward += device->step_ms < 0;
}

bool sleet_course_is_backward(const struct course *course)
{
    return course->backward > BACKWARD_FROM_RATIO * course->forward;
}

bool sleet_course_is_only_backward(const struct course *course)
{
    return course->forward == 0 && course->backward_again >= BACKWARD_AGAIN_MIN;
}

void sleet_course_forget_times(struct course *course)
{
    tdestroy(course->devices, free);
    course->devices = NULL;
}

void sleet_course_clear(struct course *course)
{
    sleet_course_forget_times(course);
    *course = (struct course){0};
}
