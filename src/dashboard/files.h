/* The dashboard's pages, scripts and styles. docs/dashboard.md describes them. */
#ifndef SLEET_DASHBOARD_FILES_H
#define SLEET_DASHBOARD_FILES_H

#include "http/file.h"

extern const sleet_http_file sleet_dashboard_files[];

#endif
