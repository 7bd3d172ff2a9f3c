/* The WebSocket. Each client's thread looks for changes once a second and sends the state as it then is, so a
 * slow client costs no queue. */
#include "api/call.h"
#include "base/clock.h"
#include "codec/members.h"
#include "http/websocket.h"

#define LOOK_EVERY_MS 1000
#define REPEAT_AFTER_MS 3500

enum topic {
    TOPIC_OVERVIEW,
    TOPIC_DEVICES,
    TOPIC_TOPOLOGY,
    TOPIC_COUNT,
};

static const char *const topic_names[] = {"overview", "devices", "topology", NULL};

struct listener {
    struct call call; /* First, so that an endpoint can find the rest. */
    uint32_t changes; /* The mirror's count, as far as the client has been told. */
    bool has_changes;
    uint64_t digests[TOPIC_COUNT];
    int64_t sent_ms[TOPIC_COUNT];
};

static bool put_changes(struct call *call)
{
    struct listener *listener = (struct listener *)call;
    const struct mirror *mirror = &sleet_watcher_look(call->api->watcher)->mirror;
    sleet_buf entries = {0};
    put_bool(call->out, "reload", !sleet_mirror_changes(mirror, listener->changes, &entries));
    put_open(call->out, "devices", "[");
    for (size_t i = 0; i < entries.len / sizeof(sleet_entry *); i++)
        sleet_write_device(call->out, mirror, ((sleet_entry **)entries.data)[i]);
    put_close(call->out, "]");
    listener->has_changes = listener->changes != mirror->changes;
    listener->changes = mirror->changes;
    sleet_watcher_release(call->api->watcher);
    sleet_buf_free(&entries);
    return true;
}

static void begin_message(sleet_buf *out, const char *type)
{
    out->len = 0;
    put_open(out, NULL, "{");
    put_text(out, "type", type);
    put_name(out, "data");
}

/* Returns whether the message is worth sending. */
static bool write_message(struct listener *listener, enum topic topic)
{
    static endpoint *const writers[] = {sleet_get_overview, put_changes, sleet_get_topology};
    struct call *call = &listener->call;
    uint64_t digest = 0;
    begin_message(call->out, topic_names[topic]);
    bool ok = sleet_call_document(call, writers[topic], &digest);
    if (!ok) {
        begin_message(call->out, "error");
        sleet_write_error(call->out, call->err.message);
    }
    put_end(call->out, "}");
    if (ok && topic != TOPIC_OVERVIEW)
        return topic == TOPIC_TOPOLOGY || listener->has_changes;

    int64_t now_ms = sleet_steady_ms();
    if (digest == listener->digests[topic] && now_ms < listener->sent_ms[topic] + REPEAT_AFTER_MS)
        return false;
    listener->digests[topic] = digest;
    listener->sent_ms[topic] = now_ms;
    return true;
}

static bool read_topics(struct call *call, unsigned *topics)
{
    *topics = 1U << TOPIC_OVERVIEW | 1U << TOPIC_DEVICES;
    return sleet_parameter_choices(call, "topics", topic_names, topics);
}

static void converse(sleet_socket *socket, void *context)
{
    sleet_buf message = {0};
    struct listener listener = {
        .call = {.api = context, .exchange = sleet_socket_exchange(socket), .out = &message}};
    unsigned topics = 0;
    read_topics(&listener.call, &topics);
    listener.changes = sleet_watcher_look(listener.call.api->watcher)->mirror.changes;
    sleet_watcher_release(listener.call.api->watcher);

    for (bool open = true; open; open = open && sleet_socket_wait(socket, LOOK_EVERY_MS))
        for (enum topic topic = 0; open && topic < TOPIC_COUNT; topic++)
            if ((topics >> topic & 1) && write_message(&listener, topic))
                open = sleet_socket_send(socket, sleet_buf_str(&message));
    sleet_buf_free(&message);
}

bool sleet_follow_changes(struct call *call)
{
    return read_topics(call, &(unsigned){0}) &&
           sleet_socket_accept(call->exchange, converse, call->api, &call->err);
}
