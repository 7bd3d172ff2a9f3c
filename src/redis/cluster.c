#include "redis/cluster.h"

#include <poll.h>
#include <stdlib.h>

#include "redis/node.h"

#define SLOTS 16384
#define CRC16_POLYNOMIAL 0x1021
#define ASKING "*1\r\n$6\r\nASKING\r\n"

/* While a slot moves, a command on several keys is told to try again. The pauses add up to about 3 s. */
#define ROUNDS_MAX 80

typedef struct request {
    sleet_buf command;
    unsigned slot;
    sleet_redis_node *node;
    bool asking;
    redisReply *reply;
} request;

struct sleet_cluster {
    const sleet_redis_url *url;
    sleet_redis_node **nodes; /* The URL's hosts, then the masters that the cluster has named. */
    size_t node_count;
    size_t
        turn; /* Nodes take turns at giving the map, so that one with an old map is not believed for ever. */
    bool mapped;
    sleet_redis_node *owners[SLOTS];
    sleet_redis_node *pinned; /* Takes every command, while not NULL. */
    sleet_buf pipeline;       /* Of request. */
    size_t received;
};

unsigned sleet_cluster_slot(sleet_str key)
{
    const char *open = key.len ? memchr(key.data, '{', key.len) : NULL;
    const char *close = open ? memchr(open, '}', key.len - (size_t)(open - key.data)) : NULL;
    if (close && close > open + 1)
        key = (sleet_str){open + 1, (size_t)(close - open - 1)};
    unsigned crc = 0;
    for (size_t i = 0; i < key.len; i++) {
        crc ^= (unsigned)(unsigned char)key.data[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc & 0x8000 ? CRC16_POLYNOMIAL : 0);
    }
    return crc % SLOTS;
}

static sleet_redis_node *node_at(sleet_cluster *cluster, const char *host, int port)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        if (sleet_node_is_at(cluster->nodes[i], host, port))
            return cluster->nodes[i];
    cluster->nodes = sleet_realloc(cluster->nodes, cluster->node_count + 1, sizeof(sleet_redis_node *));
    return cluster->nodes[cluster->node_count++] =
               sleet_node_new(cluster->url, &cluster->url->login, host, port);
}

static void free_nodes(sleet_cluster *cluster)
{
    while (cluster->node_count)
        sleet_node_free(cluster->nodes[--cluster->node_count]);
}

static void start_from_url(sleet_cluster *cluster)
{
    free_nodes(cluster);
    memset(cluster->owners, 0, sizeof cluster->owners);
    for (size_t i = 0; i < cluster->url->host_count; i++)
        node_at(cluster, cluster->url->hosts[i].name, cluster->url->hosts[i].port);
}

sleet_cluster *sleet_cluster_new(const sleet_redis_url *url)
{
    sleet_cluster *cluster = sleet_alloc(1, sizeof *cluster);
    cluster->url = url;
    start_from_url(cluster);
    return cluster;
}

static request *requests_of(const sleet_cluster *cluster, size_t *count)
{
    *count = cluster->pipeline.len / sizeof(request);
    return (request *)cluster->pipeline.data;
}

static void clear_pipeline(sleet_cluster *cluster)
{
    size_t count = 0;
    request *requests = requests_of(cluster, &count);
    for (size_t i = 0; i < count; i++) {
        sleet_buf_free(&requests[i].command);
        freeReplyObject(requests[i].reply);
    }
    sleet_buf_free(&cluster->pipeline);
    cluster->received = 0;
}

void sleet_cluster_close(sleet_cluster *cluster)
{
    clear_pipeline(cluster);
    for (size_t i = 0; i < cluster->node_count; i++)
        sleet_node_close(cluster->nodes[i]);
    cluster->mapped = false;
}

void sleet_cluster_free(sleet_cluster *cluster)
{
    if (!cluster)
        return;
    clear_pipeline(cluster);
    free_nodes(cluster);
    free(cluster->nodes);
    free(cluster);
}

/* A range is its first and last slot and then its master, which is on `teller` if it has no host. */
static void learn_range(sleet_cluster *cluster, const redisReply *range, const char *teller)
{
    if (range->elements < 3 || range->element[2]->elements < 2)
        return;
    redisReply *const *master = range->element[2]->element;
    sleet_redis_node *node =
        node_at(cluster, master[0]->len ? master[0]->str : teller, (int)master[1]->integer);
    size_t last = (size_t)range->element[1]->integer;
    for (size_t slot = (size_t)range->element[0]->integer; slot <= last && slot < SLOTS; slot++)
        cluster->owners[slot] = node;
}

static bool ensure_map(sleet_cluster *cluster, sleet_error *err)
{
    for (size_t asked = 0; !cluster->mapped && asked < cluster->node_count; asked++) {
        sleet_redis_node *node = cluster->nodes[cluster->turn++ % cluster->node_count];
        redisReply *reply = sleet_node_ask(node, (const char *[]){"CLUSTER", "SLOTS", NULL}, err);
        if (!reply && err->kind == SLEET_ERR_CONFIG)
            return false;
        cluster->mapped =
            reply && (reply->elements || sleet_node_fail(node, SLEET_ERR_RETRY, "it knows of no slots", err));
        if (cluster->mapped) {
            char *teller = sleet_format("%s", sleet_node_host(node));
            start_from_url(cluster);
            for (size_t i = 0; i < reply->elements; i++)
                learn_range(cluster, reply->element[i], teller);
            free(teller);
        }
        freeReplyObject(reply);
    }
    return cluster->mapped;
}

static bool dispatch(request *each, sleet_redis_node *node, bool asking, sleet_error *err)
{
    each->node = node;
    each->asking = asking;
    if (!node)
        return sleet_fail(err, SLEET_ERR_RETRY, "Redis Cluster: no node serves slot %u", each->slot);
    return (!asking || sleet_node_send(node, sleet_str_of(ASKING), err)) &&
           sleet_node_send(node, sleet_buf_str(&each->command), err);
}

bool sleet_cluster_send(sleet_cluster *cluster, const sleet_str *arguments, size_t count, sleet_error *err)
{
    if (!ensure_map(cluster, err))
        return false;
    size_t key_at = sleet_str_equal(arguments[0], sleet_str_of("EVAL")) ? 3 : 1;
    request added = {.command = sleet_node_encode(arguments, count),
                     .slot = key_at < count ? sleet_cluster_slot(arguments[key_at]) : 0};
    bool ok = dispatch(&added, cluster->pinned ? cluster->pinned : cluster->owners[added.slot], false, err);
    sleet_buf_append(&cluster->pipeline, &added, sizeof added);
    if (!ok)
        sleet_cluster_close(cluster);
    return ok;
}

static bool read_reply(request *each, sleet_error *err)
{
    if (each->asking) {
        redisReply *consent = sleet_node_accept(each->node, sleet_node_read(each->node, err), err);
        if (!consent)
            return false;
        freeReplyObject(consent);
    }
    each->reply = sleet_node_read(each->node, err);
    return each->reply != NULL;
}

static bool is_error(const redisReply *reply, const char *start)
{
    return reply->type == REDIS_REPLY_ERROR && strncmp(reply->str, start, strlen(start)) == 0;
}

/* The node that "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT" names. */
static sleet_redis_node *redirection(sleet_cluster *cluster, const request *each)
{
    char *host = strrchr(each->reply->str, ' ') + 1;
    char *colon = strrchr(host, ':');
    if (!colon)
        return NULL;
    *colon = '\0';
    return node_at(cluster, *host ? host : sleet_node_host(each->node), (int)strtol(colon + 1, NULL, 10));
}

/* Sends a command again if its reply says that it did not run, and leaves it without a reply. */
static bool follow(sleet_cluster *cluster, request *each, sleet_error *err)
{
    bool asking = is_error(each->reply, "ASK ");
    if (is_error(each->reply, "MOVED "))
        cluster->owners[each->slot] = redirection(cluster, each);
    else if (!asking && !is_error(each->reply, "TRYAGAIN"))
        return true;
    sleet_redis_node *node = asking ? redirection(cluster, each) : cluster->owners[each->slot];
    freeReplyObject(each->reply);
    each->reply = NULL;
    return dispatch(each, node, asking, err);
}

/* Reads every reply before it follows any, as a node that is to get a command again may still owe others. */
static bool settle(sleet_cluster *cluster, request *requests, size_t count, sleet_error *err)
{
    for (int round = 0;; round++) {
        for (size_t i = 0; i < count; i++)
            if (!requests[i].reply && !read_reply(&requests[i], err))
                return false;
        bool settled = true;
        for (size_t i = 0; round < ROUNDS_MAX && i < count; i++) {
            if (!follow(cluster, &requests[i], err))
                return false;
            settled &= requests[i].reply != NULL;
        }
        if (settled)
            return true;
        poll(NULL, 0, round);
    }
}

redisReply *sleet_cluster_receive(sleet_cluster *cluster, sleet_error *err)
{
    size_t count = 0;
    request *requests = requests_of(cluster, &count);
    if (count == 0) {
        sleet_fail(err, SLEET_ERR_RETRY, "Redis Cluster: the connection was lost");
        return NULL;
    }
    request *next = &requests[cluster->received];
    redisReply *reply = NULL;
    if (next->reply || settle(cluster, next, count - cluster->received, err)) {
        reply = sleet_node_accept(next->node, next->reply, err);
        next->reply = NULL;
    }
    if (!reply)
        sleet_cluster_close(cluster);
    else if (++cluster->received == count)
        clear_pipeline(cluster);
    return reply;
}

static bool is_master(const sleet_cluster *cluster, const sleet_redis_node *node)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (cluster->owners[slot] == node)
            return true;
    return false;
}

bool sleet_cluster_each_master(sleet_cluster *cluster, sleet_redis_visit_fn *visit, sleet_redis *redis,
                               void *context, sleet_error *err)
{
    /* An old map would miss a master that has joined since. */
    cluster->mapped = false;
    bool ok = ensure_map(cluster, err);
    for (size_t i = 0; ok && i < cluster->node_count; i++) {
        cluster->pinned = cluster->nodes[i];
        ok = !is_master(cluster, cluster->pinned) || visit(redis, context, err);
    }
    cluster->pinned = NULL;
    return ok;
}
