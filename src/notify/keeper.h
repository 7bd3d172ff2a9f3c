/* Keeps one channel's planner in step with Redis: loads and saves it, and brings it the latest controls.
 * Without Redis the planner goes on with what it has. For one thread. */
#ifndef SLEET_NOTIFY_KEEPER_H
#define SLEET_NOTIFY_KEEPER_H

#include "notify/incidents.h"
#include "notify/planner.h"

/* Starts zeroed but for the first four members. */
typedef struct sleet_keeper {
    sleet_incidents *incidents;
    const char *topology;
    const char *channel;
    sleet_situation situation;

    sleet_planner *planner; /* NULL while another replica plans. */
    sleet_controls controls;
    uint64_t token; /* Fences off a replica that froze and was replaced. */
    bool claimed;
    bool loaded;
    bool is_new; /* Redis knew nothing of this channel. */
    bool failing;
    bool outvoted; /* Another replica's token is in Redis. */
    int64_t refreshed_ms;
    int64_t retry_ms;
} sleet_keeper;

/* Makes the planner if there is none, sets its clock, and asks Redis unless it did within `fresh_ms`. */
void sleet_keeper_refresh(sleet_keeper *keeper, int64_t fresh_ms);

/* Saves the planner's changes, if Redis allows. */
void sleet_keeper_save(sleet_keeper *keeper);

/* Asks whichever replica plans to hurry, for the next few seconds. */
void sleet_keeper_hurry(sleet_keeper *keeper);

/* Drops the planner, saved or not. */
void sleet_keeper_release(sleet_keeper *keeper);

#endif
