/* Runs a program that speaks Storm's multilang protocol. Each `self` is one child. */
#include "components/registry.h"
#include "shell/child.h"
#include "shell/context.h"

#define IDLE_WAIT_MS 50

static void *open_child(const void *config)
{
    const shell_settings *settings = config;
    return shell_child_new(settings, (*settings->opened)++ % settings->child_count);
}

static void close_child(void *self)
{
    shell_child_free(self);
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)err;
    shell_child *child = self;
    shell_pending_add(&child->pending, sleet_hold(out), in, shell_first_task(child->settings, in->source));
    return true;
}

static bool on_wait(void *self, int64_t wait_ms, sleet_collector *out, sleet_error *err)
{
    shell_child *child = self;
    shell_pending_drop_stale(&child->pending, out);
    int64_t tick_ms = child->settings->setup.tick_ms;
    return shell_child_exchange(child, tick_ms ? sleet_earlier(wait_ms, tick_ms) : wait_ms, out, err);
}

static bool exchange_until_idle(shell_child *child, sleet_collector *out, sleet_error *err)
{
    do {
        if (!shell_child_exchange(child, IDLE_WAIT_MS, out, err))
            return false;
    } while (child->tick_due || child->unconfirmed);
    return true;
}

static bool on_tick(void *self, sleet_collector *out, sleet_error *err)
{
    shell_child *child = self;
    child->tick_due = true;
    shell_pending_drop_stale(&child->pending, out);
    if (shell_pending_any(&child->pending))
        return true; /* `on_wait` sends it. */
    child->in_tick = true;
    bool ok = exchange_until_idle(child, out, err);
    child->in_tick = false;
    return ok;
}

/* A trial, so that a command that cannot start fails the replica before it takes any partition. */
static bool start(void *config, sleet_error *err)
{
    shell_child *child = shell_child_new(config, 0);
    bool ok = exchange_until_idle(child, NULL, err);
    shell_child_free(child);
    return ok;
}

const sleet_bolt_type sleet_shell_bolt = {
    .component =
        {
            .name = "shell",
            .help = "Runs a program that speaks Storm's multilang protocol, such as a pystorm bolt.",
            .config_size = sizeof(shell_settings),
            .options = shell_options,
            .declare = shell_declare,
            .start = start,
            .open = open_child,
            .close = close_child,
            .emits_direct = true,
        },
    .execute = execute,
    .mixed_inputs = true,
    .on_tick = on_tick,
    .on_wait = on_wait,
};
