#include "parts_rig.h"

#include <stdlib.h>

#include "components/registry.h"

static sleet_topology *parse(const char *spout, const char *bolts, sleet_error *err)
{
    char *text = sleet_format("name: parts\nworkers: 1\nspouts: [%s]\nbolts:\n%smax_record_bytes: 100000\n",
                              spout ? spout : "{id: in, type: kafka, topic: input}", bolts);
    sleet_topology *topology =
        sleet_topology_parse("parts.yaml", sleet_str_of(text), &sleet_builtin_registry, NULL, 0, err);
    free(text);
    return topology;
}

static void replace(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

static void note_output(void *context, const sleet_output *output)
{
    sleet_buf *published = context;
    bool rejected = strcmp(output->topic, "parts-rejects") == 0;
    sleet_str text = rejected ? output->headers[0].value : output->value;
    sleet_buf_printf(published, "%s%s%.*s", published->len ? " " : "", rejected ? "!" : "", (int)text.len,
                     text.data);
}

void parts_open(parts_rig *rig, const char *spout, const char *bolts)
{
    sleet_error err;
    rig->topology = parse(spout, bolts, &err);
    if (!rig->topology)
        fail_msg("%s", err.message);
    rig->local = sleet_local_open(rig->topology, &(sleet_local_options){.source = "test",
                                                                        .on_output = note_output,
                                                                        .context = &rig->published,
                                                                        .shared = rig->shared});
}

void parts_close(parts_rig *rig)
{
    sleet_local_free(rig->local);
    sleet_topology_free(rig->topology);
    sleet_buf_free(&rig->published);
    *rig = (parts_rig){0};
}

void parts_assert_refused(const char *spout, const char *bolts, int line, const char *cause)
{
    sleet_error err;
    if (parse(spout, bolts, &err))
        fail_msg("accepted, instead of: %s", cause);
    char *place = sleet_format("parts.yaml:%d: ", line);
    assert_contains(err.message, cause);
    assert_contains(err.message, place);
    free(place);
}

void parts_feed_bytes(parts_rig *rig, sleet_str value)
{
    sleet_error err;
    sleet_record record = {.key = sleet_str_of("k"), .value = value, .offset = ++rig->offset};
    if (!sleet_local_feed(rig->local, &record, 1, rig->now_ms, &err))
        fail_msg("%s", err.message);
}

void parts_feed(parts_rig *rig, const char *value)
{
    parts_feed_bytes(rig, sleet_str_of(value));
}

void parts_assert_published(parts_rig *rig, const char *expected)
{
    sleet_buf_text(&rig->published);
    replace(rig->published.data, '"', '\'');
    assert_string_equal(rig->published.data, expected);
    rig->published.len = 0;
}

void parts_assert_gives(parts_rig *rig, const char *json, const char *expected)
{
    char *text = sleet_format("%s", json);
    replace(text, '\'', '"');
    parts_feed(rig, text);
    free(text);
    parts_assert_published(rig, expected);
}
