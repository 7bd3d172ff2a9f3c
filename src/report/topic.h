/* The readings that a topology's input topics still hold. */
#ifndef SLEET_REPORT_TOPIC_H
#define SLEET_REPORT_TOPIC_H

#include "report/evidence.h"

/* Adds the committed ones that the topology took or will take. It joins no group, and shares no state with a
 * running topology. */
bool sleet_evidence_read_topics(struct evidence *evidence, sleet_error *err);

#endif
