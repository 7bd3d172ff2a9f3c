/* An HTTP server on a free loopback port that accepts every request. It logs its URL, and prints each body as
 * a line, which is complete before the answer is sent. */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <microhttpd.h>

#include "client.h"

#define BODY_BYTES_MAX 4096

struct line {
    size_t len;
    char text[BODY_BYTES_MAX + 1];
};

/* Called for the headers, for each part of the body, and at its end. */
static enum MHD_Result accept_request(void *answer, struct MHD_Connection *connection, const char *path,
                                      const char *method, const char *version, const char *part,
                                      size_t *part_len, void **request)
{
    (void)path, (void)method, (void)version;
    struct line *line = *request;
    if (!line) {
        *request = calloc(1, sizeof *line);
        return *request ? MHD_YES : MHD_NO;
    }
    if (*part_len) {
        if (line->len + *part_len > BODY_BYTES_MAX)
            die("a request is too long");
        memcpy(line->text + line->len, part, *part_len);
        line->len += *part_len;
        *part_len = 0;
        return MHD_YES;
    }
    line->text[line->len] = '\n';
    fwrite(line->text, 1, line->len + 1, stdout);
    free(line);
    *request = NULL;
    return MHD_queue_response(connection, MHD_HTTP_OK, answer);
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Response *answer = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    struct MHD_Daemon *server = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, accept_request,
                                                 answer, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
    if (!server)
        die("cannot listen");
    fprintf(stderr, "http://127.0.0.1:%d/\n", MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    for (;;)
        pause();
}
