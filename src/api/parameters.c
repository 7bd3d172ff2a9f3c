/* Reads and checks a request's query and body. Errors quote no value, in case it is a token. */
#include <inttypes.h>
#include <jansson.h>
#include <openssl/crypto.h>

#include "api/call.h"
#include "codec/members.h"

#define LIMIT_DEFAULT 100

static const sleet_http_parameter *parameters_of(const struct call *call, size_t *count)
{
    *count = call->exchange->parameters.len / sizeof(sleet_http_parameter);
    return (const sleet_http_parameter *)call->exchange->parameters.data;
}

sleet_str sleet_parameter(const struct call *call, const char *name)
{
    size_t count = 0;
    const sleet_http_parameter *given = parameters_of(call, &count);
    for (size_t i = 0; i < count; i++)
        if (sleet_str_equal(given[i].name, sleet_str_of(name)))
            return given[i].value;
    return (sleet_str){0};
}

static bool is_listed(sleet_str name, const char *names)
{
    for (size_t len = 0; *names; names += len + strspn(names + len, ", ")) {
        len = strcspn(names, ",");
        if (sleet_str_equal(name, (sleet_str){names, len}))
            return true;
    }
    return false;
}

bool sleet_check_parameters(struct call *call, const char *known_names)
{
    size_t count = 0;
    const sleet_http_parameter *given = parameters_of(call, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = given[i].name.data;
        if (!is_listed(given[i].name, known_names))
            return sleet_fail(&call->err, SLEET_ERR_CONFIG, "unknown parameter; this takes %s",
                              *known_names ? known_names : "none");
        if (sleet_parameter(call, name).data != given[i].value.data)
            return sleet_fail(&call->err, SLEET_ERR_CONFIG, "%s is given twice", name);
        if (strlen(given[i].value.data) != given[i].value.len && strcmp(name, "id") != 0)
            return sleet_fail(&call->err, SLEET_ERR_CONFIG, "%s holds a zero byte", name);
    }
    return true;
}

bool sleet_parameter_integer(struct call *call, const char *name, int64_t least, int64_t most, int64_t *value)
{
    sleet_str text = sleet_parameter(call, name);
    sleet_json_value number;
    if (!text.data)
        return true;
    if (!sleet_json_parse_number(text, &number) || number.kind != SLEET_JSON_I64 || number.i64 < least ||
        number.i64 > most)
        return sleet_fail(&call->err, SLEET_ERR_CONFIG,
                          "%s must be a whole number from %" PRId64 " to %" PRId64, name, least, most);
    *value = number.i64;
    return true;
}

bool sleet_parameter_limit(struct call *call, size_t *limit)
{
    int64_t value = LIMIT_DEFAULT;
    bool ok = sleet_parameter_integer(call, "limit", 1, API_LIMIT_MAX, &value);
    *limit = (size_t)value;
    return ok;
}

bool sleet_parameter_period(struct call *call, int64_t *from_ms, int64_t *to_ms)
{
    *from_ms = TIMESTAMP_MIN_MS;
    *to_ms = TIMESTAMP_MAX_MS;
    return sleet_parameter_integer(call, "from", TIMESTAMP_MIN_MS, TIMESTAMP_MAX_MS, from_ms) &&
           sleet_parameter_integer(call, "to", TIMESTAMP_MIN_MS, TIMESTAMP_MAX_MS, to_ms) &&
           (*from_ms < *to_ms || sleet_fail(&call->err, SLEET_ERR_CONFIG, "from must be before to"));
}

static bool refuse_all_but(struct call *call, const char *subject, const char *const *words)
{
    sleet_buf list = {0};
    for (; *words; words++)
        sleet_buf_printf(&list, "%s%s", list.len ? ", " : "", *words);
    sleet_fail(&call->err, SLEET_ERR_CONFIG, "%s takes only %s", subject, sleet_buf_text(&list));
    sleet_buf_free(&list);
    return false;
}

static size_t position_of(sleet_str word, const char *const *words)
{
    size_t at = 0;
    while (words[at] && !sleet_str_equal(word, sleet_str_of(words[at])))
        at++;
    return at;
}

bool sleet_parameter_choices(struct call *call, const char *name, const char *const *words, unsigned *chosen)
{
    const char *text = sleet_parameter(call, name).data;
    if (!text)
        return true;
    *chosen = 0;
    do {
        sleet_str word = {text, strcspn(text, ",")};
        size_t at = position_of(word, words);
        if (!words[at])
            return refuse_all_but(call, name, words);
        *chosen |= 1U << at;
        text += word.len;
    } while (*text++);
    return true;
}

bool sleet_parameter_cursor(struct call *call, struct cursor *cursor, sleet_buf *storage)
{
    sleet_str text = sleet_parameter(call, "cursor");
    if (!text.data)
        return true;
    unsigned char *bytes = (unsigned char *)sleet_buf_reserve(storage, text.len);
    bool is_hex = OPENSSL_hexstr2buf_ex(bytes, text.len, &storage->len, text.data, '\0');
    wire_reader reader = wire_read(sleet_buf_str(storage));
    cursor->number = wire_get_signed(&reader);
    cursor->first = wire_get_str(&reader);
    cursor->second = wire_get_str(&reader);
    return (is_hex && wire_finished(&reader)) ||
           sleet_fail(&call->err, SLEET_ERR_CONFIG, "cursor must be the `next` of an earlier page");
}

void sleet_put_next(sleet_buf *out, const struct cursor *cursor)
{
    sleet_buf bytes = {0};
    sleet_buf hex = {0};
    if (cursor) {
        wire_put_signed(&bytes, cursor->number);
        wire_put_str(&bytes, cursor->first);
        wire_put_str(&bytes, cursor->second);
    }
    for (size_t i = 0; i < bytes.len; i++)
        sleet_buf_printf(&hex, "%02x", (unsigned char)bytes.data[i]);
    put_text(out, "next", cursor ? sleet_buf_text(&hex) : NULL);
    sleet_buf_free(&hex);
    sleet_buf_free(&bytes);
}

bool sleet_read_body(struct call *call, const char *const *names, const char **texts, sleet_arena *storage)
{
    sleet_buf *body = &call->exchange->body;
    json_t *object = json_loadb(sleet_buf_text(body), body->len, JSON_REJECT_DUPLICATES, NULL);
    bool ok = json_is_object(object) ||
              sleet_fail(&call->err, SLEET_ERR_CONFIG, "the body must be one JSON object");
    for (void *member = json_object_iter(object); ok && member;
         member = json_object_iter_next(object, member)) {
        size_t at = position_of(sleet_str_of(json_object_iter_key(member)), names);
        const char *text = json_string_value(json_object_iter_value(member));
        if (!names[at])
            ok = refuse_all_but(call, "the body", names);
        else if (!text)
            ok = sleet_fail(&call->err, SLEET_ERR_CONFIG, "%s must be a string", names[at]);
        else
            texts[at] = sleet_arena_copy(storage, (sleet_str){text, strlen(text) + 1});
    }
    json_decref(object);
    return ok;
}

bool sleet_check_signed(struct call *call, const char *by)
{
    return (by && !sleet_str_is_blank(sleet_str_of(by))) ||
           sleet_fail(&call->err, SLEET_ERR_CONFIG, "by must name a person");
}
