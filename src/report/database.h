/* The readings and alerts that PostgreSQL keeps. */
#ifndef SLEET_REPORT_DATABASE_H
#define SLEET_REPORT_DATABASE_H

#include "postgres/reader.h"
#include "report/evidence.h"

bool sleet_evidence_read_database(struct evidence *evidence, sleet_error *err);

#endif
