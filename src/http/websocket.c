#include "http/websocket.h"

#include <errno.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <wslay/wslay.h>

#include "base/clock.h"

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define SEND_WITHIN_MS 10000
#define NOTICE_STOP_MS 250
#define SEND_BUFFER_BYTES 65536

/* A client has nothing to say but an occasional ping. */
#define HEARD_BYTES_MAX 4096

struct sleet_socket {
    sleet_exchange *exchange;
    int fd;
    sleet_str early;
    size_t heard_bytes; /* Since the last send or wait began. */
    const _Atomic bool *stopping;
    wslay_event_context_ptr frames;
};

/* They are threads and descriptors, which belong to the process. */
static _Atomic int open_sockets;

static bool has_header(const sleet_exchange *exchange, const char *name, const char *word)
{
    const char *value = sleet_exchange_header(exchange, name);
    return value && strcasecmp(value, word) == 0;
}

bool sleet_socket_accept(sleet_exchange *exchange, void (*converse)(sleet_socket *socket, void *context),
                         void *context, sleet_error *err)
{
    const char *key = sleet_exchange_header(exchange, "Sec-WebSocket-Key");
    if (!key || !has_header(exchange, "Upgrade", "websocket") ||
        !has_header(exchange, "Sec-WebSocket-Version", "13"))
        return sleet_fail(err, SLEET_ERR_CONFIG, "this address takes only WebSocket connections");
    if (open_sockets >= SLEET_SOCKETS_MAX)
        return sleet_fail(err, SLEET_ERR_RETRY, "this replica has %d WebSockets already", SLEET_SOCKETS_MAX);

    char *challenge = sleet_format("%s" HANDSHAKE_GUID, key);
    unsigned char digest[SHA_DIGEST_LENGTH];
    unsigned char proof[2 * SHA_DIGEST_LENGTH];
    EVP_EncodeBlock(proof, SHA1((unsigned char *)challenge, strlen(challenge), digest), sizeof digest);
    free(challenge);
    sleet_exchange_add_header(exchange, "Upgrade", "websocket");
    sleet_exchange_add_header(exchange, "Sec-WebSocket-Accept", (char *)proof);
    exchange->status = 101;
    exchange->converse = converse;
    exchange->converse_context = context;
    return true;
}

sleet_exchange *sleet_socket_exchange(const sleet_socket *socket)
{
    return socket->exchange;
}

static ssize_t moved(wslay_event_context_ptr frames, ssize_t len)
{
    if (len > 0)
        return len;
    bool later = len < 0 && (errno == EAGAIN || errno == EINTR);
    wslay_event_set_error(frames, later ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static ssize_t read_bytes(wslay_event_context_ptr frames, uint8_t *bytes, size_t room, int flags,
                          void *context)
{
    (void)flags;
    sleet_socket *socket = context;
    if (socket->early.len) {
        size_t len = room < socket->early.len ? room : socket->early.len;
        memcpy(bytes, socket->early.data, len);
        socket->early = (sleet_str){socket->early.data + len, socket->early.len - len};
        return (ssize_t)len;
    }
    ssize_t len = recv(socket->fd, bytes, room, MSG_DONTWAIT);
    socket->heard_bytes += len > 0 ? (size_t)len : 0;
    return moved(frames, socket->heard_bytes > HEARD_BYTES_MAX ? 0 : len);
}

static ssize_t write_bytes(wslay_event_context_ptr frames, const uint8_t *bytes, size_t len, int flags,
                           void *context)
{
    int more = flags & WSLAY_MSG_MORE ? MSG_MORE : 0;
    return moved(frames, send(((sleet_socket *)context)->fd, bytes, len, MSG_DONTWAIT | MSG_NOSIGNAL | more));
}

/* Reads and writes for `ms`, or until all is written. */
static bool pump(sleet_socket *socket, int64_t ms, bool until_written)
{
    socket->heard_bytes = 0;
    for (int64_t end_ms = sleet_steady_ms() + ms;;) {
        if (*socket->stopping)
            wslay_event_queue_close(socket->frames, WSLAY_CODE_GOING_AWAY, NULL, 0);
        if (wslay_event_recv(socket->frames) != 0 || wslay_event_send(socket->frames) != 0 ||
            !wslay_event_want_read(socket->frames) || *socket->stopping)
            return false;
        bool unwritten = wslay_event_want_write(socket->frames);
        int64_t left_ms = end_ms - sleet_steady_ms();
        if (left_ms <= 0 || (until_written && !unwritten))
            return !(until_written && unwritten);
        struct pollfd wanted = {.fd = socket->fd, .events = unwritten ? POLLIN | POLLOUT : POLLIN};
        poll(&wanted, 1, left_ms < NOTICE_STOP_MS ? (int)left_ms : NOTICE_STOP_MS);
    }
}

bool sleet_socket_send(sleet_socket *socket, sleet_str text)
{
    const struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)text.data, text.len};
    return wslay_event_queue_msg(socket->frames, &message) == 0 && pump(socket, SEND_WITHIN_MS, true);
}

bool sleet_socket_wait(sleet_socket *socket, int64_t ms)
{
    return pump(socket, ms, false);
}

void sleet_socket_run(sleet_exchange *exchange, int fd, sleet_str early, const _Atomic bool *stopping)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = read_bytes,
                                                           .send_callback = write_bytes};
    sleet_socket socket = {.exchange = exchange, .fd = fd, .early = early, .stopping = stopping};
    /* What waits in the kernel is already old. */
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    if (++open_sockets <= SLEET_SOCKETS_MAX &&
        wslay_event_context_server_init(&socket.frames, &callbacks, &socket) == 0) {
        wslay_event_config_set_max_recv_msg_length(socket.frames, HEARD_BYTES_MAX);
        exchange->converse(&socket, exchange->converse_context);
        wslay_event_context_free(socket.frames);
    }
    open_sockets--;
}
