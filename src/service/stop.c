#include "service/stop.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

/* Within Kubernetes' default grace period. */
#define STOP_SECONDS 25
#define LAST_WORDS "stopping without waiting; unfinished work is read again next time"

_Atomic bool sleet_stopping;
static sleet_broker *_Atomic sleeper;
static _Atomic int waking;
static _Atomic bool owns_signals;

void sleet_stop_wakes(sleet_broker *broker)
{
    sleeper = broker;
    while (waking)
        sched_yield();
}

void sleet_stop(void)
{
    sleet_stopping = true;
    if (owns_signals)
        alarm(STOP_SECONDS);
    waking++;
    sleet_broker *broker = sleeper;
    if (broker)
        broker->wake(broker);
    waking--;
}

static void on_signal(int number)
{
    if (number == SIGALRM || (sleet_stopping && number == SIGINT)) {
        const char *line = sleet_log_is_json() ? "{\"level\":\"error\",\"message\":\"" LAST_WORDS "\"}\n"
                                               : "sleet: " LAST_WORDS "\n";
        (void)!write(STDERR_FILENO, line, strlen(line));
        _exit(1);
    }
    int saved = errno;
    if (!sleet_stopping)
        sleet_stop();
    errno = saved;
}

void sleet_stop_on_signals(void)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    owns_signals = true;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
}
