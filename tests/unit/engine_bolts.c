#include "engine_bolts.h"

#include <inttypes.h>
#include <stdlib.h>

#include <sleet/json.h>

#include "components/registry.h"

enum {
    NAME,
    NUMBER,
    VERB
};

const sleet_field engine_test_fields[] = {
    {"name", SLEET_STRING},
    {"number", SLEET_I64},
    {"verb", SLEET_STRING},
    {0},
};

static const sleet_stream streams[] = {{"odd", engine_test_fields}, {"aside", engine_test_fields, true}, {0}};

struct config {
    const char *label;
    sleet_topic_ref topic;
    const char *listed; /* Keys of one letter, with spaces between. */
    bool counts_only;
};

static const sleet_option options[] = {
    {.name = "label",
     .type = SLEET_OPTION_STRING,
     .required = true,
     .offset = offsetof(struct config, label)},
    {.name = "topic",
     .type = SLEET_OPTION_TOPIC,
     .default_text = "out",
     .offset = offsetof(struct config, topic)},
    {.name = "listed", .type = SLEET_OPTION_STRING, .offset = offsetof(struct config, listed)},
    {.name = "counts_only", .type = SLEET_OPTION_BOOL, .offset = offsetof(struct config, counts_only)},
    {0},
};

static sleet_str next_word(sleet_str *text)
{
    const char *space = text->len ? memchr(text->data, ' ', text->len) : NULL;
    sleet_str word = {text->data, space ? (size_t)(space - text->data) : text->len};
    *text = (sleet_str){text->data + word.len + (space != NULL), text->len - word.len - (space != NULL)};
    return word;
}

static bool parse(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    (void)self;
    sleet_str rest = sleet_tuple_str(in, 1);
    sleet_str name = next_word(&rest);
    sleet_json_value number;
    if (!sleet_json_parse_number(next_word(&rest), &number))
        return sleet_reject(err, "malformed", "no number");
    sleet_value row[] = {sleet_string(name), sleet_i64(number.i64), sleet_string(rest)};
    if (sleet_str_equal(rest, sleet_str_of("direct")))
        return sleet_emit_direct(out, SLEET_DEFAULT_STREAM, (uint32_t)number.i64, row, SLEET_COUNT(row), err);
    return sleet_emit(out, row, SLEET_COUNT(row), err) &&
           (number.i64 % 2 == 0 || sleet_emit_to(out, 0, row, SLEET_COUNT(row), err));
}

/* Frees `text`. */
static bool say(const struct config *config, sleet_collector *out, sleet_str name, char *text,
                sleet_error *err)
{
    char *line = sleet_format("%s %.*s %s", config->label, (int)name.len, name.len ? name.data : "", text);
    bool ok = sleet_publish(out, config->topic, name, sleet_str_of(line), false, err);
    free(line);
    free(text);
    return ok;
}

static bool echo(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    return say(self, out, sleet_tuple_str(in, NAME), sleet_format("%" PRId64, sleet_tuple_i64(in, NUMBER)),
               err);
}

struct tally {
    int64_t count;
    int64_t sum;
};

static bool verb_is(const sleet_tuple *in, const char *verb)
{
    return sleet_str_equal(sleet_tuple_str(in, VERB), sleet_str_of(verb));
}

static bool tell_archived(void *self, int64_t index, sleet_collector *out, sleet_error *err)
{
    sleet_str value;
    return sleet_archive_get(out, index, &value, err) &&
           say(self, out, sleet_key(out), sleet_format("[%.*s]", (int)value.len, value.len ? value.data : ""),
               err);
}

static bool tally(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    int64_t number = sleet_tuple_i64(in, NUMBER);
    if (verb_is(in, "get"))
        return tell_archived(self, number, out, err);
    if (verb_is(in, "put"))
        sleet_archive_put(out, number, sleet_str_of("kept"));
    if (verb_is(in, "drop"))
        sleet_archive_drop(out, number);
    if (verb_is(in, "timer"))
        sleet_timer_set(out, number);
    if (verb_is(in, "grow"))
        sleet_state_resize(out, (size_t)number);
    if (verb_is(in, "shout"))
        return say(self, out, sleet_key(out), sleet_format("%*s", (int)number, ""), err);
    if (verb_is(in, "misemit"))
        return sleet_emit(out, in->values, 1, err);

    struct tally *state = sleet_state(out, NULL);
    state->count++;
    state->sum += number;
    if (verb_is(in, "fail"))
        return sleet_reject(err, "told_to", "failed on request");
    sleet_value row[] = {verb_is(in, "rename") ? sleet_string(sleet_str_of("other")) : in->values[NAME],
                         in->values[NUMBER], sleet_string(sleet_str_of(""))};
    return say(self, out, sleet_tuple_str(in, NAME),
               sleet_format("%" PRId64 " %" PRId64, state->count, state->sum), err) &&
           sleet_emit(out, row, SLEET_COUNT(row), err);
}

static bool ring(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    return say(self, out, sleet_key(out), sleet_format("rings at %" PRId64, clock_ms), err);
}

static bool total(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    size_t size = 0;
    const struct tally *state = sleet_state(out, &size);
    return say(self, out, sleet_key(out),
               sleet_format("totals %" PRId64 " %" PRId64 " in %zu", state->count, state->sum, size), err);
}

static bool tell_count(void *self, const char *verb, sleet_collector *out, sleet_error *err)
{
    const int64_t *count = sleet_state(out, NULL);
    return say(self, out, sleet_key(out), sleet_format("task %u %s %" PRId64, sleet_task(out), verb, *count),
               err);
}

static bool count_in_task(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    *(uint64_t *)sleet_state(out, NULL) += sleet_tuple_count(out);
    if (verb_is(in, "forget"))
        sleet_state_forget(out);
    return tell_count(self, "has", out, err);
}

static bool total_task(void *self, int64_t clock_ms, sleet_collector *out, sleet_error *err)
{
    return tell_count(self, "totals", out, err);
}

static bool tick(void *self, sleet_collector *out, sleet_error *err)
{
    return say(self, out, sleet_key(out), sleet_format("ticks"), err);
}

static bool refresh(void *self, sleet_collector *out, sleet_error *err)
{
    return !((struct config *)self)->listed || say(self, out, sleet_key(out), sleet_format("is fresh"), err);
}

static bool listed_key(const void *config, size_t index, sleet_str *key)
{
    const char *listed = ((const struct config *)config)->listed;
    if (!listed || 2 * index >= strlen(listed))
        return false;
    *key = (sleet_str){listed + 2 * index, 1};
    return true;
}

bool engine_test_reloads;

static bool reload(void *config)
{
    return engine_test_reloads;
}

static bool declare_tasks(void *config, sleet_setup *setup, sleet_error *err)
{
    setup->counts_only = ((struct config *)config)->counts_only;
    setup->state_meaning = ((struct config *)config)->listed;
    return true;
}

static const sleet_bolt_type tasks_bolt = {
    .component = {.name = "tasks",
                  .config_size = sizeof(struct config),
                  .options = options,
                  .declare = declare_tasks,
                  .reload = reload},
    .execute = count_in_task,
    .state_size = sizeof(int64_t),
    .state_version = 3,
    .oldest_state_version = 2,
    .any_grouping = true,
    .flush = total_task,
    .on_tick = tick,
    .on_refresh = refresh,
    .listed_key = listed_key,
};

struct meter {
    struct config config;
    int count;
};

static void *open_meter(const void *config)
{
    return memcpy(sleet_alloc(1, sizeof(struct meter)), config, sizeof(struct config));
}

static bool meter_tuple(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    ((struct meter *)self)->count++;
    return true;
}

static bool read_meter(void *self, sleet_collector *out, sleet_error *err)
{
    return say(self, out, sleet_str_of("met"), sleet_format("%d", ((struct meter *)self)->count), err);
}

static const sleet_bolt_type meter_bolt = {
    .component = {.name = "meter",
                  .config_size = sizeof(struct config),
                  .options = options,
                  .open = open_meter,
                  .close = free},
    .execute = meter_tuple,
    .on_tick = read_meter,
};

static const sleet_bolt_type parse_bolt = {
    .component = {.name = "parse", .outputs = engine_test_fields, .streams = streams, .emits_direct = true},
    .execute = parse,
};

static const sleet_bolt_type echo_bolt = {
    .component = {.name = "echo", .config_size = sizeof(struct config), .options = options},
    .execute = echo,
    .on_tick = tick,
};

static const sleet_bolt_type tally_bolt = {
    .component = {.name = "tally",
                  .outputs = engine_test_fields,
                  .config_size = sizeof(struct config),
                  .options = options},
    .execute = tally,
    .state_size = sizeof(struct tally),
    .state_version = 1,
    .on_timer = ring,
    .flush = total,
};

const sleet_registry engine_test_registry = {
    (const sleet_spout_type *const[]){&sleet_kafka_spout, NULL},
    (const sleet_bolt_type *const[]){&parse_bolt, &echo_bolt, &tally_bolt, &tasks_bolt, &meter_bolt,
                                     &engine_dawdle_bolt, NULL},
};
