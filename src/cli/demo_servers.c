#include "cli/demo_servers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "kafka/client.h"

#define REDIS_START_MS 10000

static void become_redis(const char *folder, const char *socket_path)
{
    /* It must end with the demo, and Ctrl-C must not end it before the last checkpoint. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execlp("redis-server", "redis-server", "--port", "0", "--unixsocket", socket_path, "--dir", folder,
           "--save", "", (char *)NULL);
    _exit(127);
}

static bool start_redis(demo_servers *servers, sleet_error *err)
{
    servers->folder = sleet_format("/tmp/sleet-demo-XXXXXX");
    if (!mkdtemp(servers->folder))
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot make a folder in /tmp: %s", strerror(errno));
    servers->redis_url = sleet_format("unix://%s/redis.sock", servers->folder);
    const char *socket_path = servers->redis_url + strlen("unix://");

    pid_t pid = fork();
    if (pid == 0)
        become_redis(servers->folder, socket_path);
    if (pid < 0)
        return sleet_fail(err, SLEET_ERR_FATAL, "cannot start redis-server: %s", strerror(errno));
    for (int64_t deadline_ms = sleet_steady_ms() + REDIS_START_MS; access(socket_path, F_OK) != 0;
         poll(NULL, 0, 10)) {
        if (waitpid(pid, NULL, WNOHANG) == pid)
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "cannot start redis-server; is it installed and on the PATH?");
        if (sleet_steady_ms() > deadline_ms)
            break;
    }
    servers->redis_pid = pid;
    return true;
}

bool demo_servers_start(demo_servers *servers, sleet_error *err)
{
    if (!start_redis(servers, err))
        return false;
    const sleet_kafka_settings none = {.in_process = true};
    servers->host = sleet_kafka_open(
        RD_KAFKA_PRODUCER, sleet_kafka_conf(&none, RD_KAFKA_PRODUCER, "demo", NULL, NULL, err), err);
    if (!servers->host)
        return false;
    servers->cluster = rd_kafka_mock_cluster_new(servers->host, 1);
    return servers->cluster || sleet_fail(err, SLEET_ERR_FATAL, "cannot start the in-process broker");
}

bool demo_servers_put_rules(demo_servers *servers, const char *text, sleet_error *err)
{
    servers->rules_path = sleet_format("%s/rules.yaml", servers->folder);
    FILE *file = fopen(servers->rules_path, "we");
    bool written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           sleet_fail(err, SLEET_ERR_FATAL, "cannot write %s: %s", servers->rules_path, strerror(errno));
}

void demo_servers_create_topics(const demo_servers *servers, const sleet_graph *graph)
{
    rd_kafka_mock_topic_create(servers->cluster, graph->input_topic, DEMO_PARTITIONS, 1);
    rd_kafka_mock_topic_create(servers->cluster, graph->forward_topic, DEMO_PARTITIONS, 1);
    for (size_t i = 0; i < graph->output_topic_count; i++)
        rd_kafka_mock_topic_create(servers->cluster, graph->output_topics[i], 1, 1);
}

void demo_servers_stop(demo_servers *servers)
{
    if (servers->cluster)
        rd_kafka_mock_cluster_destroy(servers->cluster);
    sleet_kafka_close(servers->host);
    if (servers->redis_pid) {
        kill(servers->redis_pid, SIGKILL);
        waitpid(servers->redis_pid, NULL, 0);
    }
    if (servers->rules_path)
        unlink(servers->rules_path);
    if (servers->redis_url) {
        unlink(servers->redis_url + strlen("unix://"));
        rmdir(servers->folder);
    }
    free(servers->rules_path);
    free(servers->redis_url);
    free(servers->folder);
}
