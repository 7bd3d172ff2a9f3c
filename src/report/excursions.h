/* Excursions: the incidents of the high and the low limit. */
#ifndef SLEET_REPORT_EXCURSIONS_H
#define SLEET_REPORT_EXCURSIONS_H

#include "notify/incidents.h"
#include "report/evidence.h"

/* Whether alerts of this type are, and if so of which limit. */
bool sleet_is_excursion(sleet_str type, bool *low);

/* Adds an incident that the topology recorded, if it is an excursion. It may come more than once. */
void sleet_excursions_add_recorded(struct evidence *evidence, const sleet_incident *incident);

/* Runs the alert bolt over settled evidence, for excursions that have no record. Then each dossier has those
 * that touch the days asked for, by their start. */
bool sleet_excursions_settle(struct evidence *evidence, sleet_error *err);

#endif
