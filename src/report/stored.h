/* A topology's stored history. */
#ifndef SLEET_REPORT_STORED_H
#define SLEET_REPORT_STORED_H

#include "report/evidence.h"

/* Adds hours and incidents from Redis, and readings from PostgreSQL or else from Kafka. */
bool sleet_evidence_read_stored(struct evidence *evidence, sleet_error *err);

#endif
