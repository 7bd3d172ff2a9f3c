#include "shell/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

#define READ_BYTES 65536
#define ERROR_LINE_BYTES_MAX 1500
#define EXIT_CANNOT_RUN 127

static const char terminator[] = "\nend\n";
#define TERMINATOR_LEN (sizeof terminator - 1)

static _Noreturn void give_up(const char *what, const char *name)
{
    const char *parts[] = {what, name, ": ", strerrordesc_np(errno), "\n"};
    for (size_t i = 0; i < SLEET_COUNT(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    _exit(EXIT_CANNOT_RUN);
}

/* Runs after a fork in a threaded program, so it must not allocate or lock. posix_spawn would not do, as it
 * cannot make the child die with its parent. */
static _Noreturn void become(const shell_command *command, const int ends[SHELL_PIPES], pid_t parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_CANNOT_RUN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);

    for (int i = 0; i < SHELL_PIPES; i++) {
        dup2(ends[i], i);
        fcntl(i, F_SETFD, 0); /* For an end that had this number already. */
    }
    closefrom(SHELL_PIPES);
    if (chdir(command->directory) != 0)
        give_up("cannot enter ", command->directory);
    execvpe(command->arguments[0], (char *const *)command->arguments, (char *const *)command->environment);
    give_up("cannot run ", command->arguments[0]);
}

static void close_pipe(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool shell_process_start(shell_process *process, const char *name, const shell_command *command,
                         sleet_error *err)
{
    /* The input is a socket, which can be written without the risk of SIGPIPE. */
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    bool piped = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) == 0 &&
                 pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
    int ends[SHELL_PIPES] = {input[0], output[1], errors[1]};
    pid_t parent = getpid();
    pid_t pid = piped ? fork() : -1;
    if (pid == 0)
        become(command, ends, parent);
    if (pid < 0)
        sleet_fail(err, SLEET_ERR_RETRY, "cannot make a process: %s", strerror(errno));

    *process =
        (shell_process){.name = name, .pid = pid < 0 ? 0 : pid, .pipes = {input[1], output[0], errors[0]}};
    for (int i = 0; i < SHELL_PIPES; i++) {
        close_pipe(&ends[i]);
        if (pid < 0)
            close_pipe(&process->pipes[i]);
        else
            fcntl(process->pipes[i], F_SETFL, O_NONBLOCK);
    }
    return pid > 0;
}

static void read_some(int *descriptor, sleet_buf *into)
{
    if (*descriptor < 0)
        return;
    ssize_t got = read(*descriptor, sleet_buf_reserve(into, READ_BYTES), READ_BYTES);
    if (got > 0)
        into->len += (size_t)got;
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        close_pipe(descriptor);
}

static void drop_front(sleet_buf *buf, size_t len)
{
    if (len)
        memmove(buf->data, buf->data + len, buf->len -= len);
}

/* A long line is logged in pieces. */
static void log_errors(shell_process *process)
{
    sleet_buf *text = &process->error_line;
    read_some(&process->pipes[STDERR_FILENO], text);
    size_t at = 0;
    while (at < text->len) {
        const char *line = text->data + at;
        size_t len = text->len - at < ERROR_LINE_BYTES_MAX ? text->len - at : ERROR_LINE_BYTES_MAX;
        const char *end = memchr(line, '\n', len);
        if (end)
            len = (size_t)(end - line);
        else if (len < ERROR_LINE_BYTES_MAX && process->pipes[STDERR_FILENO] >= 0)
            break;
        if (len) {
            sleet_log(SLEET_LOG_WARN, "%s: %.*s", process->name, (int)len, line);
            snprintf(process->last_error_line, sizeof process->last_error_line, "%.*s", (int)len, line);
        }
        at += len + (end != NULL);
    }
    drop_front(text, at);
}

static void write_some(shell_process *process)
{
    sleet_buf *unsent = &process->unsent;
    if (process->sent == unsent->len)
        return;
    ssize_t wrote = send(process->pipes[STDIN_FILENO], unsent->data + process->sent,
                         unsent->len - process->sent, MSG_NOSIGNAL);
    if (wrote >= 0)
        process->sent += (size_t)wrote;
    else if (errno != EAGAIN && errno != EINTR)
        process->sent = unsent->len; /* It closed its input, so it will end or be found to hang. */
    if (process->sent == unsent->len)
        process->sent = unsent->len = 0;
}

void shell_process_queue(shell_process *process, sleet_str json)
{
    sleet_buf_append(&process->unsent, json.data, json.len);
    sleet_buf_append_text(&process->unsent, terminator);
}

/* Returns whether standard error has news, which is seldom. */
static bool await_pipes(const shell_process *process, int64_t wait_ms)
{
    struct pollfd watched[SHELL_PIPES] = {
        {.fd = process->unsent.len ? process->pipes[STDIN_FILENO] : -1, .events = POLLOUT},
        {.fd = process->pipes[STDOUT_FILENO], .events = POLLIN},
        {.fd = process->pipes[STDERR_FILENO], .events = POLLIN},
    };
    return poll(watched, SHELL_PIPES, (int)wait_ms) > 0 && watched[STDERR_FILENO].revents;
}

bool shell_process_transfer(shell_process *process, int64_t wait_ms)
{
    drop_front(&process->received, process->taken);
    process->searched -= process->taken;
    process->taken = 0;

    write_some(process);
    if (await_pipes(process, wait_ms))
        log_errors(process);
    read_some(&process->pipes[STDOUT_FILENO], &process->received);
    return process->pipes[STDOUT_FILENO] >= 0;
}

bool shell_process_take(shell_process *process, sleet_str *json)
{
    const sleet_buf *text = &process->received;
    if (text->len < process->searched + TERMINATOR_LEN)
        return false;
    const char *end =
        memmem(text->data + process->searched, text->len - process->searched, terminator, TERMINATOR_LEN);
    if (!end) {
        process->searched = text->len - (TERMINATOR_LEN - 1);
        return false;
    }
    const char *start = text->data + process->taken;
    *json = (sleet_str){start, (size_t)(end - start)};
    process->searched = process->taken += json->len + TERMINATOR_LEN;
    return true;
}

/* Until the child has closed both outputs. Its messages are of no more use. */
static void drain(shell_process *process, int64_t grace_ms)
{
    int64_t deadline_ms = sleet_steady_ms() + grace_ms;
    for (int64_t left_ms = grace_ms; left_ms >= 0; left_ms = deadline_ms - sleet_steady_ms()) {
        if (process->pipes[STDOUT_FILENO] < 0 && process->pipes[STDERR_FILENO] < 0)
            return;
        if (await_pipes(process, left_ms))
            log_errors(process);
        process->received.len = 0;
        read_some(&process->pipes[STDOUT_FILENO], &process->received);
    }
}

int shell_process_stop(shell_process *process, int64_t grace_ms)
{
    if (!process->pid)
        return 0;
    close_pipe(&process->pipes[STDIN_FILENO]);
    drain(process, grace_ms);
    kill(process->pid, SIGKILL); /* It may have left its group, or not have made it yet. */
    kill(-process->pid, SIGKILL);
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        ;
    process->pid = 0;
    close_pipe(&process->pipes[STDOUT_FILENO]);
    close_pipe(&process->pipes[STDERR_FILENO]);
    sleet_buf_free(&process->unsent);
    sleet_buf_free(&process->received);
    sleet_buf_free(&process->error_line);
    return status;
}
