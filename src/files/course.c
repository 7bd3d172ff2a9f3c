#include "files/course.h"

#include "base/hash.h"

#define BACKWARD_FROM_RATIO 4
#define BACKWARD_AGAIN_MIN 6 /* As in eight readings of one device. */

/* By the id's hash, as an id may be of any length here. */
struct device_course *sleet_course_find(struct course *course, sleet_str device)
{
    uint64_t hash = sleet_hash(device, 0);
    sleet_str key = {(const char *)&hash, sizeof hash};
    sleet_entry *entry = sleet_table_find(&course->devices, key, (uint32_t)hash);
    if (!entry)
        entry = sleet_table_add(&course->devices, key, (uint32_t)hash, sizeof(struct device_course));
    return (struct device_course *)sleet_entry_value(entry);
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
    sleet_table_free(&course->devices);
}

void sleet_course_clear(struct course *course)
{
    sleet_course_forget_times(course);
    *course = (struct course){0};
}
