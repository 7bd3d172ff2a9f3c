/* The alert bolt's checks, one file each. They return false only when an emit fails. */
#ifndef SLEET_TEMPERATURE_CHECKS_H
#define SLEET_TEMPERATURE_CHECKS_H

#include "temperature/alert.h"
#include "temperature/fault.h"

/* A timer that fires later than this was held up by an outage or a backlog. */
#define TICK_DELAY_MS_MAX (MINUTE_MS / 4)

/* check_limits.c: HIGH_TEMPERATURE and LOW_TEMPERATURE. */
bool sleet_check_limits(struct visit *visit, const struct reading *reading, bool late);
bool sleet_retire_limits(struct visit *visit);

/* check_rapid.c: RAPID_CHANGE, for readings in order. */
bool sleet_check_rapid(struct visit *visit, const struct reading *reading);

/* check_fault.c: SENSOR_FAULT, for rejected readings and for accepted ones. */
bool sleet_check_rejected(struct visit *visit, const struct reading *known, sleet_str detail);
bool sleet_check_accepted(struct visit *visit, const struct reading *reading, enum reading_order order);

/* check_silence.c: SENSOR_OFFLINE and retirement. The first two run for each message, before and after it
 * joins the trail; `at_ms` may be FAULT_NO_TIME. */
bool sleet_check_gap(struct visit *visit, int64_t at_ms);
bool sleet_check_heard(struct visit *visit, int64_t at_ms);

/* The input is complete up to `clock_ms`. Devices get a moment from `awake_since_ms` to be heard. */
bool sleet_check_silence(struct visit *visit, int64_t clock_ms, int64_t awake_since_ms);

/* For the end of a rebuild. */
bool sleet_check_rebuilt_silence(struct visit *visit);

/* Brings the timer forward if it would come too late. */
void sleet_watch_silence(struct visit *visit);

#endif
