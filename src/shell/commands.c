#include "shell/commands.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "shell/context.h"
#include "shell/values.h"

#define METRICS_MAX 100
#define METRICS_EVERY_MS 60000
#define SUMMARY_BYTES_MAX 400

enum storm_log_level {
    STORM_INFO = 2,
    STORM_WARN,
    STORM_ERROR,
};

void shell_send(shell_child *child, json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    shell_process_queue(&child->process, sleet_str_of(text ? text : "null"));
    free(text);
    json_decref(message);
}

static const char *text_of(const json_t *message, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(message, key));
    return text ? text : otherwise;
}

/* Above 0 for a tuple of the topology's. */
static int64_t id_of(const json_t *id)
{
    return json_is_string(id) ? strtoll(json_string_value(id), NULL, 10) : json_integer_value(id);
}

/* Returns false if the emit is for tuples that are settled. Otherwise `*anchor` is the tuple whose fate the
 * emit shares, if there is one. */
static bool choose_anchor(shell_pending *pending, sleet_collector *out, const json_t *ids,
                          shell_tuple **anchor)
{
    bool anchored = false;
    *anchor = NULL;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        int64_t id = id_of(json_array_get(ids, i));
        shell_tuple *tuple = shell_pending_find(pending, id);
        anchored |= id > 0;
        if (tuple && (!*anchor || (*anchor)->stage != SHELL_SENT))
            *anchor = tuple;
        else if (tuple && tuple->stage == SHELL_SENT)
            shell_pending_share(pending, out, *anchor, tuple);
    }
    if (!anchored)
        *anchor = shell_pending_current(pending);
    return *anchor || !anchored;
}

static const sleet_field *find_stream(const sleet_setup *setup, const char *name, size_t *position,
                                      sleet_error *err)
{
    *position = SLEET_DEFAULT_STREAM;
    if (setup->outputs && strcmp(name, "default") == 0)
        return setup->outputs;
    for (*position = 0; setup->streams && setup->streams[*position].name; ++*position)
        if (strcmp(setup->streams[*position].name, name) == 0)
            return setup->streams[*position].fields;
    sleet_reject(err, "bad_emit",
                 "the child emitted on stream \"%.60s\", which `outputs` and `streams` do not declare", name);
    return NULL;
}

static bool pass_on(const shell_child *child, const json_t *message, const char *stream, sleet_collector *out,
                    sleet_error *err)
{
    size_t position = 0;
    sleet_value values[SLEET_FIELDS_MAX];
    json_t *array = json_object_get(message, "tuple");
    const sleet_field *fields = find_stream(&child->settings->setup, stream, &position, err);
    if (!fields || !shell_read_values(array, fields, values, err))
        return false;
    size_t count = json_array_size(array);
    const json_t *task = json_object_get(message, "task");
    if (task && !json_is_null(task))
        return sleet_emit_direct(out, position, (uint32_t)id_of(task), values, count, err);
    return position == SLEET_DEFAULT_STREAM ? sleet_emit(out, values, count, err)
                                            : sleet_emit_to(out, position, values, count, err);
}

static bool emit(shell_child *child, const json_t *message, sleet_collector *out, sleet_error *err)
{
    const char *stream = text_of(message, "stream", "default");
    const json_t *task = json_object_get(message, "task");
    if ((!task || json_is_null(task)) && !json_is_false(json_object_get(message, "need_task_ids")))
        shell_send(child, shell_receivers(child->settings, stream));

    shell_tuple *anchor = NULL;
    if (!choose_anchor(&child->pending, out, json_object_get(message, "anchors"), &anchor) ||
        !(anchor ? sleet_resume(out, anchor->ticket) : child->in_tick)) {
        sleet_log(SLEET_LOG_WARN, "%s: dropped an emit that belongs to no open tuple and to no tick",
                  child->name);
        return true;
    }
    if (pass_on(child, message, stream, out, err))
        return true;
    if (err->kind != SLEET_ERR_INPUT)
        return false;
    if (anchor)
        shell_tuple_spoil(anchor, err);
    else
        sleet_log(SLEET_LOG_ERROR, "%s: at a tick, %s", child->name, err->message);
    return true;
}

static void answer(shell_child *child, const json_t *message, bool acked, sleet_collector *out)
{
    child->heard_ms = sleet_steady_ms();
    shell_tuple *tuple = shell_pending_find(&child->pending, id_of(json_object_get(message, "id")));
    if (!tuple)
        return;
    shell_pending_answer(&child->pending, out, tuple, acked);
    child->unconfirmed = true;
    child->beat_confirms = false;
}

static void confirm(shell_child *child, sleet_collector *out)
{
    child->heard_ms = sleet_steady_ms();
    child->ready = true;
    if (child->beat_out && child->beat_confirms) {
        child->unconfirmed = false;
        shell_pending_settle(&child->pending, out);
    }
    child->beat_out = false;
}

/* Returns the last line that is not empty: of a Python traceback, the exception. */
static sleet_str log_lines(const shell_child *child, sleet_log_level level, const char *text)
{
    sleet_str line = {"", 0};
    for (; *(text += strspn(text, "\n")); text += line.len) {
        line = (sleet_str){text, strcspn(text, "\n")};
        sleet_log(level, "%s: %.*s", child->name, (int)line.len, line.data);
    }
    return line;
}

static void log_message(const shell_child *child, const json_t *message)
{
    const json_t *given = json_object_get(message, "level");
    json_int_t level = json_is_integer(given) ? json_integer_value(given) : STORM_INFO;
    if (level >= STORM_INFO)
        log_lines(child,
                  level >= STORM_ERROR  ? SLEET_LOG_ERROR
                  : level == STORM_WARN ? SLEET_LOG_WARN
                                        : SLEET_LOG_INFO,
                  text_of(message, "msg", ""));
}

static void note_error(shell_child *child, const json_t *message, sleet_collector *out)
{
    sleet_str last = log_lines(child, SLEET_LOG_ERROR, text_of(message, "msg", ""));
    char *summary =
        sleet_format("the child reported: %.*s",
                     (int)(last.len < SUMMARY_BYTES_MAX ? last.len : SUMMARY_BYTES_MAX), last.data);
    shell_pending_complain(&child->pending, out, summary);
    free(summary);
}

void shell_log_metrics(shell_child *child)
{
    if (!json_object_size(child->metrics))
        return;
    char *text = json_dumps(child->metrics, JSON_SORT_KEYS);
    sleet_log(SLEET_LOG_INFO, "%s: metrics %s", child->name, text);
    free(text);
    json_object_clear(child->metrics);
    child->metrics_logged_ms = sleet_steady_ms();
}

static void note_metric(shell_child *child, const json_t *message)
{
    json_object_set(child->metrics, text_of(message, "name", ""), json_object_get(message, "params"));
    if (json_object_size(child->metrics) == METRICS_MAX ||
        sleet_steady_ms() - child->metrics_logged_ms >= METRICS_EVERY_MS)
        shell_log_metrics(child);
}

static bool dispatch(shell_child *child, const json_t *message, sleet_collector *out, sleet_error *err)
{
    const char *command = text_of(message, "command", "");
    if (strcmp(command, "emit") == 0)
        return emit(child, message, out, err);
    if (strcmp(command, "ack") == 0 || strcmp(command, "fail") == 0)
        answer(child, message, command[0] == 'a', out);
    else if (strcmp(command, "sync") == 0)
        confirm(child, out);
    else if (strcmp(command, "log") == 0)
        log_message(child, message);
    else if (strcmp(command, "error") == 0)
        note_error(child, message, out);
    else if (strcmp(command, "metrics") == 0)
        note_metric(child, message);
    else if (!json_object_get(message, "pid"))
        return sleet_reject(err, "crashed", "sent the unknown command \"%.40s\"", command);
    return true;
}

bool shell_obey(shell_child *child, sleet_str message, sleet_collector *out, sleet_error *err)
{
    json_error_t problem;
    json_t *parsed = json_loadb(message.data, message.len, JSON_ALLOW_NUL, &problem);
    if (!parsed)
        return sleet_reject(err, "crashed", "wrote to standard output what is not a multilang message: %s",
                            problem.text);
    bool ok = dispatch(child, parsed, out, err);
    json_decref(parsed);
    return ok;
}
