#include "redis/sentinel.h"

#include "redis/command.h"

static sleet_redis_node *ask_preferred(const sleet_sentinels *sentinels, const sleet_redis_url *url,
                                       sleet_error *err)
{
    size_t at = sentinels->preferred;
    sleet_redis_node *sentinel =
        sleet_node_new(url, &url->sentinel_login, url->hosts[at].name, url->hosts[at].port);
    redisReply *reply = sleet_node_ask(
        sentinel, (const char *[]){"SENTINEL", "get-master-addr-by-name", url->master, NULL}, err);
    sleet_redis_node *master = NULL;
    if (reply && reply->elements == 2 && sleet_reply_str(reply->element[0]).len &&
        sleet_reply_number(reply->element[1]))
        master = sleet_node_new(url, &url->login, reply->element[0]->str,
                                (int)sleet_reply_number(reply->element[1]));
    else if (reply) /* A Sentinel that was set up afresh must not end a running service. */
        sleet_node_fail(sentinel, sentinels->answered ? SLEET_ERR_RETRY : SLEET_ERR_CONFIG,
                        "it watches no master of the name in the URL", err);
    freeReplyObject(reply);
    sleet_node_free(sentinel);
    return master;
}

static bool confirm_master(sleet_redis_node *node, sleet_error *err)
{
    redisReply *reply = sleet_node_ask(node, (const char *[]){"ROLE", NULL}, err);
    if (!reply)
        return false;
    bool ok = reply->elements && sleet_str_equal(sleet_reply_str(reply->element[0]), sleet_str_of("master"));
    freeReplyObject(reply);
    return ok || sleet_node_fail(node, SLEET_ERR_RETRY, "Sentinel names it, but it is no master now", err);
}

sleet_redis_node *sleet_sentinel_find(sleet_sentinels *sentinels, const sleet_redis_url *url,
                                      sleet_error *err)
{
    for (size_t asked = 0; asked < url->host_count; asked++) {
        sleet_redis_node *master = ask_preferred(sentinels, url, err);
        bool named = master != NULL;
        sentinels->answered |= named;
        if (named && confirm_master(master, err))
            return master;
        sleet_node_free(master);
        sentinels->preferred = (sentinels->preferred + 1) % url->host_count;
        /* The others most likely name the same master, and waiting for it once is enough. */
        if (named || err->kind == SLEET_ERR_CONFIG)
            break;
    }
    return NULL;
}
