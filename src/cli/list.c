#include <inttypes.h>
#include <stdlib.h>

#include <sleet/json.h>

#include "base/log.h"
#include "cli/command.h"
#include "redis/control.h"
#include "topology/substitute.h"

enum {
    FORMAT
};

static void write_row(sleet_buf *text, char *name, const sleet_control_facts *facts, bool json)
{
    const char *status = facts->replicas ? "ACTIVE" : "STOPPED";
    if (!facts->active)
        status = "INACTIVE";
    if (json) {
        sleet_buf_append_text(text, "{\"name\":");
        sleet_json_write_string(text, sleet_str_of(name));
        sleet_buf_printf(text, ",\"status\":\"%s\",\"replicas\":%" PRId64 ",\"uptimeSeconds\":%" PRId64 "}\n",
                         status, facts->replicas, facts->uptime_ms / 1000);
        return;
    }
    sleet_make_printable(name);
    sleet_buf_printf(text, "%-8s  %8" PRId64 "  %9" PRId64 "s  %s\n", status, facts->replicas,
                     facts->uptime_ms / 1000, name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool write_rows(sleet_redis *redis, const sleet_buf *names, bool json, sleet_buf *text,
                       sleet_error *err)
{
    char **sorted = sleet_alloc(names->len + 1, sizeof *sorted);
    size_t count = 0;
    for (size_t at = 0; at < names->len; at += strlen(names->data + at) + 1)
        sorted[count++] = names->data + at;
    qsort(sorted, count, sizeof *sorted, compare_names);

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        sleet_control_facts facts;
        if (i + 1 < count && strcmp(sorted[i], sorted[i + 1]) == 0)
            continue;
        ok = sleet_control_describe(redis, sorted[i], &facts, err);
        if (ok)
            write_row(text, sorted[i], &facts, json);
    }
    free(sorted);
    return ok;
}

static sleet_redis *redis_of_environment(sleet_error *err)
{
    sleet_buf url = {0};
    bool ok = sleet_substitute("${SLEET_REDIS_URL:-" SLEET_DEFAULT_REDIS_URL "}", &url, err);
    sleet_redis *redis = ok ? sleet_redis_new(sleet_buf_text(&url), err) : NULL;
    sleet_buf_free(&url);
    return redis;
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    bool json = false;
    if (!cli_wants_json(arguments, FORMAT, &json, err))
        return false;
    sleet_redis *redis = topology ? sleet_redis_new(topology->redis_url, err) : redis_of_environment(err);
    sleet_buf names = {0};
    sleet_buf text = {0};
    if (topology)
        sleet_buf_append(&names, topology->name, strlen(topology->name) + 1);
    if (!json)
        sleet_buf_printf(&text, "%-8s  %8s  %10s  %s\n", "STATUS", "REPLICAS", "UPTIME", "NAME");
    bool ok = redis && (topology || sleet_control_list(redis, &names, err)) &&
              write_rows(redis, &names, json, &text, err) && cli_write_stdout(&text, err);
    sleet_buf_free(&names);
    sleet_buf_free(&text);
    sleet_redis_free(redis);
    return ok;
}

const cli_command cli_list = {
    .name = "list",
    .operands = {"[TOPOLOGY]"},
    .summary = "List topologies, with their status and replicas",
    .details = "Shows the one topology given, or else all that keep state in the Redis at SLEET_REDIS_URL.",
    .flags = {[FORMAT] = CLI_FORMAT_FLAG},
    .run = run,
};
