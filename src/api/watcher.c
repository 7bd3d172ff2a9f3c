#include "api/watcher.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/wait.h"
#include "redis/follower.h"
#include "temperature/bolts.h"
#include "temperature/rulebook.h"

#define WATCHED_FOR_MS 30000
#define WATCHED_EVERY_MS 500
#define UNWATCHED_EVERY_MS 2000
#define REST_MS_MAX 10000
#define UNWATCHED_DEVICES_MAX 300000
#define BACKLOG_RECORDS 20000
#define RUSH_RECORDS 200000 /* Between two turns. */

/* How long a request waits for a view that is merely not the newest, and for one that is of no use. */
#define WAIT_MS 10
#define COLD_WAIT_MS 3000

#define STALE_AFTER_MS 30000
#define STALE_LAG_SECONDS 10
#define LEAVE_WITHIN_MS 200
#define NICENESS 5

/* The thread frees it, since it may outlive the service while Redis hangs. */
struct sleet_watcher {
    char *name;
    char *bolts[SOURCE_COUNT];
    sleet_redis *redis;
    sleet_follower *follower;
    pthread_t thread;
    int32_t shard;   /* The one being read. */
    bool overflowed; /* There are too many devices to hold for nobody. */
    uint64_t records_seen;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t wake;
    pthread_cond_t passed;
    const sleet_topology *topology;
    sleet_runtime *runtime; /* NULL once stopped, when the topology may be gone too. */
    struct rulebook book;
    struct view view;
    int64_t watched_until_ms;
    int64_t refreshed_ms; /* When a pass last ended, whatever came of it. */
    bool cold;            /* A pass was left out. */
    bool failing;
    sleet_error problem;
};

void sleet_give_way(void)
{
    int usual = getpriority(PRIO_PROCESS, (id_t)getpid());
    setpriority(PRIO_PROCESS, (id_t)gettid(), usual + NICENESS);
}

static bool is_watched(const sleet_watcher *self)
{
    return sleet_steady_ms() < self->watched_until_ms;
}

static bool is_too_large(const sleet_watcher *self)
{
    return self->view.mirror.rows.count > UNWATCHED_DEVICES_MAX && !is_watched(self);
}

/* A damaged state is left out: the replica that owns it stops, and says why. */
static void on_key(void *context, const sleet_stored_key *key)
{
    sleet_watcher *self = context;
    for (enum source source = 0; source < SOURCE_COUNT && !self->overflowed; source++) {
        if (!self->bolts[source] || !sleet_str_equal(key->bolt, sleet_str_of(self->bolts[source])))
            continue;
        pthread_mutex_lock(&self->lock);
        sleet_mirror_take(&self->view.mirror, source, self->shard, key->key, key->state);
        self->overflowed = is_too_large(self);
        pthread_mutex_unlock(&self->lock);
    }
}

static bool follow_shards(sleet_watcher *self, int64_t *as_of_ms, sleet_error *err)
{
    int32_t count = 0;
    if (!sleet_follower_count_shards(self->follower, &count, err))
        return false;
    bool *whole = sleet_alloc((size_t)count, sizeof *whole);
    bool ok = true;
    *as_of_ms = count ? *as_of_ms : 0;
    for (self->shard = 0; ok && !self->overflowed && self->shard < count; self->shard++) {
        sleet_followed result;
        ok = sleet_follower_poll(self->follower, self->shard, on_key, self, &result, err);
        whole[self->shard] = ok && result.whole;
        *as_of_ms = sleet_earlier(*as_of_ms, result.checkpoint_ms);
    }
    if (count == 0)
        sleet_follower_rewind(self->follower);
    pthread_mutex_lock(&self->lock);
    sleet_mirror_end_pass(&self->view.mirror, whole, count);
    pthread_mutex_unlock(&self->lock);
    free(whole);
    return ok;
}

static void take_figures(sleet_watcher *self, const sleet_control_facts *group, sleet_str packed)
{
    struct view *view = &self->view;
    view->group = *group;
    sleet_tally_add_up(&self->topology->graph, packed, view->figures);
    view->lag = -1;
    for (size_t node = 0; node < self->topology->graph.node_count; node++)
        if (view->figures[node].sum.lag >= 0)
            view->lag = sleet_later(view->lag, 0) + view->figures[node].sum.lag;
}

/* Lets go of the lock while it waits for Redis. */
static void refresh(sleet_watcher *self)
{
    sleet_control_facts group;
    sleet_buf packed = {0};
    sleet_error err;
    int64_t as_of_ms = sleet_wall_ms();
    self->overflowed = false;
    pthread_mutex_unlock(&self->lock);
    /* In this order, the devices hold all that the lag says is done. */
    bool ok = sleet_control_describe_figures(self->redis, self->name, &group, &packed, &err) &&
              (!self->bolts[SOURCE_DEVICE] || follow_shards(self, &as_of_ms, &err));
    pthread_mutex_lock(&self->lock);

    if (ok && self->runtime) {
        take_figures(self, &group, sleet_buf_str(&packed));
        self->view.as_of_ms = as_of_ms;
        self->view.loaded = true;
    } else if (!ok) {
        sleet_error_prefix(&err, "cannot read the group's state");
        self->problem = err;
    }
    sleet_buf_free(&packed);
    self->failing = !ok;
    self->cold = false;
    self->refreshed_ms = sleet_steady_ms();
    pthread_cond_broadcast(&self->passed);
}

/* Lag is known only every few seconds, and not at all in a recovery, so a rush of records counts too. */
static bool has_backlog(sleet_watcher *self)
{
    const sleet_graph *graph = &self->topology->graph;
    sleet_figures *figures = sleet_alloc(graph->node_count, sizeof *figures);
    sleet_runtime_figures(self->runtime, figures);
    uint64_t records = 0;
    int64_t lag = 0;
    for (size_t node = 0; node < graph->node_count && graph->nodes[node].spout; node++) {
        records += figures[node].counts[SLEET_COUNTER_EXECUTED];
        lag += figures[node].lag;
    }
    free(figures);
    bool rushed = records - self->records_seen > RUSH_RECORDS;
    self->records_seen = records;
    sleet_buf why = {0};
    bool recovering = !sleet_runtime_ready(self->runtime, &why);
    sleet_buf_free(&why);
    return recovering || rushed || lag > BACKLOG_RECORDS;
}

static void take_turn(sleet_watcher *self)
{
    if (self->bolts[SOURCE_DEVICE] && sleet_rulebook_reload(&self->book, "API's limits"))
        sleet_mirror_apply_rules(&self->view.mirror);
    bool busy = has_backlog(self);
    if (is_watched(self) || (self->bolts[SOURCE_DEVICE] && !busy && !self->overflowed))
        refresh(self);
    else
        self->cold = true;

    if (self->overflowed || is_too_large(self)) {
        sleet_mirror_clear(&self->view.mirror);
        sleet_follower_rewind(self->follower);
        self->overflowed = self->cold = true;
        self->view.loaded = false;
    }
}

/* It spends up to a tenth of a core for clients, and a hundredth for nobody. */
static int64_t rest_ms(const sleet_watcher *self, int64_t cost_ms)
{
    if (!is_watched(self))
        return sleet_earlier(sleet_later(UNWATCHED_EVERY_MS, 100 * cost_ms), REST_MS_MAX);
    return self->cold ? 0 : sleet_later(WATCHED_EVERY_MS, 10 * cost_ms);
}

static void destroy(sleet_watcher *self)
{
    sleet_mirror_clear(&self->view.mirror);
    sleet_rulebook_release(&self->book);
    sleet_follower_free(self->follower);
    sleet_redis_free(self->redis);
    pthread_cond_destroy(&self->passed);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        free(self->bolts[source]);
    free(self->view.figures);
    free(self->name);
    free(self);
}

static void *watch(void *argument)
{
    sleet_watcher *self = argument;
    sleet_give_way();
    pthread_mutex_lock(&self->lock);
    for (int64_t cost_ms = 0;;) {
        int64_t rested_ms = sleet_steady_ms();
        while (self->runtime &&
               sleet_wait_until(&self->wake, &self->lock, rested_ms + rest_ms(self, cost_ms)))
            continue;
        if (!self->runtime)
            break;
        int64_t before_ns = sleet_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        take_turn(self);
        cost_ms = (sleet_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) / 1000000;
    }
    pthread_mutex_unlock(&self->lock);
    destroy(self);
    return NULL;
}

/* The first bolt of each type counts. The rules are a copy of our own, since the bolt's may change under us.
 */
static bool find_bolts(sleet_watcher *self, sleet_error *err)
{
    const sleet_bolt_type *const types[] = {&sleet_temperature_alert_bolt, &sleet_temperature_average_bolt};
    const sleet_graph *graph = &self->topology->graph;
    for (const sleet_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (enum source source = 0; source < SOURCE_COUNT; source++) {
            if (node->bolt != types[source] || self->bolts[source])
                continue;
            self->view.bolts[source] = self->bolts[source] = sleet_format("%s", node->id);
            if (source == SOURCE_DEVICE)
                memcpy((void *)&self->book.path,
                       (const char *)node->config + node->component->options[0].offset,
                       sizeof self->book.path);
        }
    }
    return sleet_rulebook_open(&self->book, err);
}

sleet_watcher *sleet_watcher_start(const sleet_topology *topology, sleet_runtime *runtime, sleet_error *err)
{
    sleet_watcher *self = sleet_alloc(1, sizeof *self);
    self->name = sleet_format("%s", topology->name);
    self->topology = topology;
    self->runtime = runtime;
    self->cold = true;
    self->view.mirror.rules = &self->book.rules;
    self->view.figures = sleet_alloc(topology->graph.node_count, sizeof *self->view.figures);
    take_figures(self, &(sleet_control_facts){.active = true}, (sleet_str){0});
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->wake, NULL);
    pthread_cond_init(&self->passed, NULL);
    self->redis = sleet_redis_new(topology->redis_url, err);
    self->follower = self->redis ? sleet_follower_new(topology->redis_url, topology->name, err) : NULL;
    if (self->follower && find_bolts(self, err) &&
        (pthread_create(&self->thread, NULL, watch, self) == 0 ||
         sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread")))
        return self;
    destroy(self);
    return NULL;
}

void sleet_watcher_stop(sleet_watcher *self)
{
    if (!self)
        return;
    pthread_t thread = self->thread;
    pthread_mutex_lock(&self->lock);
    self->runtime = NULL;
    pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->lock);
    sleet_join_by(thread, sleet_steady_ms() + LEAVE_WITHIN_MS);
}

static const char *why_stale(const sleet_watcher *self)
{
    const struct view *view = &self->view;
    if (self->failing)
        return self->problem.message;
    if (!view->loaded || self->cold)
        return "this replica is still reading the group's state";
    if (!view->group.active)
        return "the topology is inactive";
    if (view->as_of_ms == 0)
        return "the group has not saved its state yet";
    if (sleet_wall_ms() - view->as_of_ms > STALE_AFTER_MS + self->topology->checkpoint_interval_ms)
        return "some of the input is not being processed";
    double per_second = 0;
    for (size_t node = 0; node < self->topology->graph.node_count && self->topology->graph.nodes[node].spout;
         node++)
        per_second += view->figures[node].per_second[SLEET_COUNTER_EXECUTED];
    if (view->lag > BACKLOG_RECORDS && (double)view->lag > STALE_LAG_SECONDS * per_second)
        return "the group is working through a backlog";
    return NULL;
}

const struct view *sleet_watcher_look(sleet_watcher *self)
{
    pthread_mutex_lock(&self->lock);
    int64_t now_ms = sleet_steady_ms();
    bool was_watched = is_watched(self);
    self->watched_until_ms = now_ms + WATCHED_FOR_MS;
    if (!was_watched)
        pthread_cond_signal(&self->wake);
    int64_t seen_ms = self->refreshed_ms;
    if (self->cold || (!was_watched && now_ms - seen_ms > WATCHED_EVERY_MS))
        while (self->refreshed_ms == seen_ms &&
               sleet_wait_until(&self->passed, &self->lock, now_ms + (self->cold ? COLD_WAIT_MS : WAIT_MS)))
            continue;
    self->view.why_stale = why_stale(self);
    return &self->view;
}

void sleet_watcher_release(sleet_watcher *self)
{
    pthread_mutex_unlock(&self->lock);
}
