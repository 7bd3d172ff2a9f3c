/* Serves a few read-only pages of plain text. */
#ifndef SLEET_HTTP_SERVER_H
#define SLEET_HTTP_SERVER_H

#include <sleet/buffer.h>

/* Lists of pages end with {0}. `write` runs on the server's threads, and returns the HTTP status. */
typedef struct sleet_page {
    const char *path;
    const char *content_type;
    int (*write)(void *context, sleet_buf *body);
} sleet_page;

typedef struct sleet_http sleet_http;

/* `address` is host:port; port 0 takes a free one, which is logged. The pages must be static. */
sleet_http *sleet_http_start(const char *address, const sleet_page *pages, void *context, sleet_error *err);

/* No page is written after this. The server itself ends with the process: CivetWeb takes up to 2 s to stop.
 */
void sleet_http_retire(sleet_http *http);

#endif
