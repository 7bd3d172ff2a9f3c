#ifndef SLEET_HTTP_FILE_H
#define SLEET_HTTP_FILE_H

#include <sleet/buffer.h>

/* A page, script or picture that is part of the program. Lists of them end with {0}. */
typedef struct sleet_http_file {
    const char *path;
    const char *content_type;
    sleet_str body;
} sleet_http_file;

#endif
