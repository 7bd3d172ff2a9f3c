#include <stdlib.h>

#include "api/call.h"
#include "base/clock.h"
#include "base/text.h"
#include "codec/members.h"

static int compare_ids(const void *first, const void *second)
{
    return strcmp(((const sleet_silence *)first)->id, ((const sleet_silence *)second)->id);
}

static bool may_cover(const char *pattern_text, sleet_str text)
{
    if (!pattern_text || !text.data)
        return true;
    struct pattern pattern = sleet_pattern_compile(pattern_text);
    bool covers = sleet_pattern_matches(&pattern, text);
    sleet_pattern_release(&pattern);
    return covers;
}

static void put_page(struct call *call, struct cursor cursor, size_t limit)
{
    sleet_controls *controls = &call->desk->controls;
    if (controls->silence_count)
        qsort(controls->silences, controls->silence_count, sizeof *controls->silences, compare_ids);
    int64_t now_ms = sleet_wall_ms();
    size_t at = 0;
    put_open(call->out, "silences", "[");
    for (; at < controls->silence_count; at++) {
        const sleet_silence *silence = &controls->silences[at];
        if (silence->until_ms <= now_ms || compare_texts(sleet_str_of(silence->id), cursor.second) <= 0 ||
            !may_cover(silence->scope.device, sleet_parameter(call, "deviceId")) ||
            !may_cover(silence->scope.location, sleet_parameter(call, "location")))
            continue;
        if (limit-- == 0)
            break;
        sleet_silence_json(silence, call->out);
        put_comma(call->out);
        cursor.second = sleet_str_of(silence->id);
    }
    put_close(call->out, "]");
    sleet_put_next(call->out, at < controls->silence_count ? &cursor : NULL);
}

bool sleet_list_silences(struct call *call)
{
    struct cursor cursor = {0};
    sleet_buf storage = {0};
    size_t limit = 0;
    bool ok = sleet_parameter_limit(call, &limit) && sleet_parameter_cursor(call, &cursor, &storage) &&
              sleet_incidents_controls(call->desk->incidents, &call->desk->controls, &call->err);
    if (ok)
        put_page(call, cursor, limit);
    sleet_buf_free(&storage);
    return ok;
}

bool sleet_create_silence(struct call *call)
{
    enum {
        DEVICE,
        LOCATION,
        TYPE,
        DURATION,
        BY,
        REASON,
        MEMBERS
    };
    static const char *const names[MEMBERS + 1] = {"deviceId", "location", "type",
                                                   "duration", "by",       "reason"};
    const char *texts[MEMBERS] = {[DURATION] = ""};
    sleet_arena storage = {0};
    sleet_buf id = {0};
    int64_t length_ms = 0;
    bool ok = sleet_read_body(call, names, texts, &storage) && sleet_check_signed(call, texts[BY]) &&
              (sleet_parse_duration(texts[DURATION], &length_ms, &call->err) ||
               sleet_error_prefix(&call->err, "duration"));
    sleet_silence silence = {
        .scope = {.device = texts[DEVICE], .location = texts[LOCATION], .type = texts[TYPE]},
        .from_ms = sleet_wall_ms(),
        .by = texts[BY],
        .reason = texts[REASON]};
    silence.until_ms = silence.from_ms + sleet_earlier(length_ms, TIMESTAMP_MAX_MS);
    ok = ok && sleet_incidents_silence(call->desk->incidents, &silence, &id, &call->err);
    if (ok) {
        silence.id = sleet_buf_text(&id);
        put_name(call->out, "silence");
        sleet_silence_json(&silence, call->out);
        put_comma(call->out);
    }
    sleet_buf_free(&id);
    sleet_arena_free(&storage);
    return ok;
}

bool sleet_delete_silence(struct call *call)
{
    return sleet_incidents_unsilence(call->desk->incidents, call->id.data, &call->err);
}
