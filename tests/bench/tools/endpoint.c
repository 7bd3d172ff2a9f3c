/* An HTTP server on a free loopback port that accepts every request. It logs its URL, and prints each body as
 * a line, which is complete before the answer is sent. */
#include <stdio.h>
#include <unistd.h>

#include <civetweb.h>

#include "client.h"

#define BODY_BYTES_MAX 4096

static int accept_request(struct mg_connection *connection)
{
    static const char answer[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
    char line[BODY_BYTES_MAX + 1];
    int len = mg_read(connection, line, BODY_BYTES_MAX);
    if (len >= 0) {
        line[len] = '\n';
        fwrite(line, 1, (size_t)len + 1, stdout);
        mg_write(connection, answer, sizeof answer - 1);
    }
    return 200;
}

int main(void)
{
    /* A kept connection holds a thread. */
    const char *options[] = {"listening_ports",       "127.0.0.1:0", "num_threads", "256",
                             "enable_keep_alive",     "yes",         "tcp_nodelay", "1",
                             "keep_alive_timeout_ms", "60000",       NULL};
    setvbuf(stdout, NULL, _IONBF, 0);
    struct mg_context *server =
        mg_start(&(struct mg_callbacks){.begin_request = accept_request}, NULL, options);
    struct mg_server_port port;
    if (!server || mg_get_server_ports(server, 1, &port) != 1)
        die("cannot listen");
    fprintf(stderr, "http://127.0.0.1:%d/\n", port.port);
    for (;;)
        pause();
}
