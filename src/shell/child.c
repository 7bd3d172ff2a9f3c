#include "shell/child.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sleet/state.h>

#include "base/clock.h"
#include "base/log.h"
#include "shell/commands.h"
#include "shell/context.h"

#define HEARTBEAT_MS 1000
#define GRACE_MS 1000

shell_child *shell_child_new(const shell_settings *settings, size_t index)
{
    const char *id = settings->setup.id;
    shell_child *child = sleet_alloc(1, sizeof *child);
    *child = (shell_child){
        .settings = settings,
        .index = index,
        .name = settings->child_count > 1 ? sleet_format("%s[%zu]", id, index) : sleet_format("%s", id),
        .metrics = json_object(),
        .metrics_logged_ms = sleet_steady_ms(),
    };
    return child;
}

/* The protocol has the child leave a file there. Sleet knows the pid anyway. */
static void remove_pid_directory(shell_child *child)
{
    if (!child->pid_directory)
        return;
    DIR *directory = opendir(child->pid_directory);
    if (directory) {
        for (const struct dirent *entry; (entry = readdir(directory));)
            unlinkat(dirfd(directory), entry->d_name, 0);
        closedir(directory);
    }
    rmdir(child->pid_directory);
    free(child->pid_directory);
    child->pid_directory = NULL;
}

static int stop(shell_child *child, int64_t grace_ms)
{
    int status = shell_process_stop(&child->process, grace_ms);
    remove_pid_directory(child);
    child->ready = child->beat_out = child->unconfirmed = false;
    return status;
}

void shell_child_free(shell_child *child)
{
    stop(child, GRACE_MS);
    shell_log_metrics(child);
    json_decref(child->metrics);
    shell_pending_free(&child->pending);
    free(child->name);
    free(child);
}

static void send_system_tuple(shell_child *child, const char *stream, json_t *values)
{
    shell_send(child,
               json_pack("{so ss ss si so}", "id", json_sprintf("%lld", (long long)--child->system_ids),
                         "comp", "__system", "stream", stream, "task", -1, "tuple", values));
}

static void send_heartbeat(shell_child *child)
{
    send_system_tuple(child, "__heartbeat", json_array());
    child->beat_out = child->beat_confirms = true;
    child->heard_ms = sleet_steady_ms();
}

static bool launch(shell_child *child, sleet_error *err)
{
    const char *temporary = secure_getenv("TMPDIR");
    child->pid_directory =
        sleet_format("%s/sleet-shell-XXXXXX", temporary && temporary[0] == '/' ? temporary : "/tmp");
    bool ok = mkdtemp(child->pid_directory) ||
              sleet_fail(err, SLEET_ERR_FATAL, "cannot make %s: %s; set TMPDIR to a writable folder",
                         child->pid_directory, strerror(errno));
    if (!ok || !shell_process_start(&child->process, child->name, &child->settings->command, err)) {
        remove_pid_directory(child);
        return false;
    }
    shell_send(child, shell_handshake(child->settings, child->index, child->pid_directory));
    send_heartbeat(child);
    child->unconfirmed = true;
    return true;
}

static bool speak(shell_child *child, sleet_error *err)
{
    if (!child->process.pid)
        return launch(child, err);
    if (!child->ready)
        return true;

    for (sleet_str json; shell_pending_next(&child->pending, &json);)
        shell_process_queue(&child->process, json);
    /* One at a time, or ticks would pile up before a slow child, and no heartbeat could confirm its acks. */
    if (child->tick_due && !child->beat_out) {
        send_system_tuple(child, "__tick",
                          json_pack("[I]", (json_int_t)(child->settings->setup.tick_ms / 1000)));
        send_heartbeat(child);
        child->tick_due = false;
        child->unconfirmed = true;
    }
    bool only_confirmation_left = child->unconfirmed && !child->pending.counts[SHELL_SENT];
    int64_t interval_ms = sleet_earlier(HEARTBEAT_MS, child->settings->timeout_ms / 4);
    if (!child->beat_out && (only_confirmation_left || sleet_steady_ms() - child->heard_ms >= interval_ms))
        send_heartbeat(child);
    return true;
}

/* `what` completes "the child ...", or is NULL if it ended by itself. */
static bool recover(shell_child *child, const char *what, sleet_collector *out, sleet_error *err)
{
    bool started = child->ready;
    int status = stop(child, what ? 0 : GRACE_MS);

    sleet_buf story = {0};
    if (what)
        sleet_buf_append_text(&story, what);
    else if (WIFSIGNALED(status))
        sleet_buf_printf(&story, "was killed by signal %d", WTERMSIG(status));
    else
        sleet_buf_printf(&story, "exited with status %d", WEXITSTATUS(status));
    const char *last_words =
        child->pending.complaint[0] ? child->pending.complaint : child->process.last_error_line;
    if (last_words[0])
        sleet_buf_printf(&story, " (%s)", last_words);

    if (started) {
        sleet_log(SLEET_LOG_WARN, "%s: the child %s; it will be restarted", child->name,
                  sleet_buf_text(&story));
        sleet_error why;
        sleet_reject(&why, "crashed", "the child %s", sleet_buf_text(&story));
        shell_pending_take_back(&child->pending, out, child->settings->attempts, &why);
    } else {
        sleet_fail(err, child->was_ready ? SLEET_ERR_RETRY : SLEET_ERR_FATAL,
                   "%s: the command %s could not start: it %s", child->name,
                   child->settings->command.arguments[0], sleet_buf_text(&story));
    }
    sleet_buf_free(&story);
    return started;
}

bool shell_child_exchange(shell_child *child, int64_t wait_ms, sleet_collector *out, sleet_error *err)
{
    if (!speak(child, err))
        return false;
    shell_process *process = &child->process;
    bool alive = shell_process_transfer(process, wait_ms);
    for (sleet_str message; shell_process_take(process, &message);) {
        sleet_error fault;
        if (shell_obey(child, message, out, &fault))
            continue;
        if (fault.kind == SLEET_ERR_INPUT)
            return recover(child, fault.message, out, err);
        *err = fault;
        return false;
    }
    if (child->ready) {
        child->was_ready = true;
        remove_pid_directory(child);
    } else {
        shell_pending_keep_alive(&child->pending, out);
    }

    if (!alive)
        return recover(child, NULL, out, err);
    if (process->received.len - process->taken > SHELL_MESSAGE_BYTES_MAX)
        return recover(child, "wrote a message of over 16 MiB", out, err);
    int64_t patience_ms = child->ready ? child->settings->timeout_ms : child->settings->start_timeout_ms;
    if (child->beat_out && sleet_steady_ms() - child->heard_ms > patience_ms)
        return recover(child, child->ready ? "hung" : "answered no heartbeat within `start_timeout`", out,
                       err);
    return true;
}
