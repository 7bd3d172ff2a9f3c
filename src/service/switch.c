#include "service/switch.h"

#include <stdlib.h>

#include "api/tally.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/wait.h"
#include "redis/control.h"

#define SOON_MS 100
#define LEAVE_WITHIN_MS 500

/* The thread frees it, since it may outlive the service while Redis hangs. */
struct sleet_switch {
    char *name;
    uint64_t replica;
    sleet_redis *redis;
    pthread_t thread;
    bool started;
    _Atomic bool paused;
    struct tally tally;
    sleet_buf figures;

    pthread_mutex_t lock;
    pthread_cond_t stopping;
    sleet_runtime *runtime; /* NULL once stopped. */
    sleet_broker *broker;
    const sleet_graph *graph;
};

sleet_switch *sleet_switch_new(const sleet_topology *topology, sleet_error *err)
{
    sleet_redis *redis = sleet_redis_new(topology->redis_url, err);
    if (!redis)
        return NULL;
    sleet_switch *self = sleet_alloc(1, sizeof *self);
    self->name = sleet_format("%s", topology->name);
    self->replica = sleet_random();
    self->redis = redis;
    self->graph = &topology->graph;
    self->paused = true;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->stopping, NULL);
    return self;
}

const _Atomic bool *sleet_switch_paused(const sleet_switch *self)
{
    return &self->paused;
}

static void destroy(sleet_switch *self)
{
    pthread_cond_destroy(&self->stopping);
    pthread_mutex_destroy(&self->lock);
    sleet_redis_free(self->redis);
    sleet_tally_release(&self->tally);
    sleet_buf_free(&self->figures);
    free(self->name);
    free(self);
}

static void pack_figures(sleet_switch *self)
{
    sleet_figures *figures = sleet_alloc(self->graph->node_count, sizeof *figures);
    sleet_runtime_figures(self->runtime, figures);
    self->figures.len = 0;
    sleet_tally_pack(&self->tally, self->graph, figures, sleet_steady_ms(), &self->figures);
}

/* Outages are the runtime's to report. */
static void *follow(void *argument)
{
    sleet_switch *self = argument;
    sleet_error ignored;
    bool was_active = true;
    bool answered = false;
    for (bool going = true; going;) {
        bool active = true;
        answered = sleet_control_is_active(self->redis, self->name, &active, &ignored);
        if (answered && active != was_active)
            sleet_log(active ? SLEET_LOG_INFO : SLEET_LOG_WARN, "%s is %s", self->name,
                      active ? "active again" : "inactive: it reads no input until `sleet activate`");
        was_active = answered ? active : was_active;

        pthread_mutex_lock(&self->lock);
        if (self->runtime && answered && self->paused == active) {
            self->paused = !active;
            self->broker->wake(self->broker);
        }
        bool reading = self->runtime && sleet_runtime_reads_input(self->runtime);
        if (self->runtime)
            pack_figures(self);
        pthread_mutex_unlock(&self->lock);
        if (answered)
            sleet_control_report(self->redis, self->name, self->replica, reading || active,
                                 sleet_buf_str(&self->figures), &ignored);

        bool waited_for = self->paused && (reading || !answered);
        int64_t next_ms = sleet_steady_ms() + (waited_for ? SOON_MS : SLEET_REPORT_EVERY_MS);
        pthread_mutex_lock(&self->lock);
        while (self->runtime && sleet_wait_until(&self->stopping, &self->lock, next_ms))
            continue;
        going = self->runtime != NULL;
        pthread_mutex_unlock(&self->lock);
    }
    if (answered)
        sleet_control_leave(self->redis, self->name, self->replica, &ignored);
    destroy(self);
    return NULL;
}

bool sleet_switch_start(sleet_switch *self, sleet_runtime *runtime, sleet_broker *broker, sleet_error *err)
{
    self->runtime = runtime;
    self->broker = broker;
    pthread_mutex_lock(&self->lock);
    self->started = pthread_create(&self->thread, NULL, follow, self) == 0;
    pthread_mutex_unlock(&self->lock);
    return self->started || sleet_fail(err, SLEET_ERR_FATAL, "cannot start a thread");
}

void sleet_switch_free(sleet_switch *self)
{
    if (self && !self->started) {
        destroy(self);
    } else if (self) {
        pthread_t thread = self->thread;
        pthread_mutex_lock(&self->lock);
        self->runtime = NULL;
        pthread_cond_signal(&self->stopping);
        pthread_mutex_unlock(&self->lock);
        sleet_join_by(thread, sleet_steady_ms() + LEAVE_WITHIN_MS);
    }
}
