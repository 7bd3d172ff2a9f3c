#include "dashboard/files.h"

#define TYPE_CSS "text/css; charset=utf-8"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JS "text/javascript; charset=utf-8"
#define TYPE_SVG "image/svg+xml"
#define TYPE_TXT "text/plain; charset=utf-8"

/* One document holds every page, and main.js shows the one that the path names. */
static const char page[] =
#include "dashboard_page.inc"
    ;

const sleet_http_file sleet_dashboard_files[] = {
    {"/", TYPE_HTML, {page, sizeof page - 1}},
    {"/device", TYPE_HTML, {page, sizeof page - 1}},
    {"/incidents", TYPE_HTML, {page, sizeof page - 1}},
    {"/report", TYPE_HTML, {page, sizeof page - 1}},
    {"/topology", TYPE_HTML, {page, sizeof page - 1}},
#include "dashboard_assets.inc"
    {0},
};
