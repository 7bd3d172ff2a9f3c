#include "components/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

/* From here on a double may be the rounding of another integer. */
#define EXACT_DOUBLE_LIMIT 0x1p53

static bool to_i64(const sleet_json_value *json, sleet_value *value)
{
    bool whole =
        json->kind == SLEET_JSON_F64 && fabs(json->f64) < EXACT_DOUBLE_LIMIT && json->f64 == trunc(json->f64);
    if (!whole && json->kind != SLEET_JSON_I64)
        return false;
    *value = sleet_i64(whole ? (int64_t)json->f64 : json->i64);
    return true;
}

static bool to_f64(const sleet_json_value *json, sleet_value *value)
{
    if (json->kind == SLEET_JSON_F64)
        *value = sleet_f64(json->f64);
    else if (json->kind == SLEET_JSON_I64)
        *value = sleet_f64((double)json->i64);
    else if (json->kind == SLEET_JSON_U64)
        *value = sleet_f64((double)json->u64);
    else
        return false;
    return true;
}

/* A fraction is refused, as its digits are gone: 1.10 would become "1.1". */
static bool to_string(const sleet_json_value *json, sleet_digits *digits, sleet_value *value)
{
    if (json->kind == SLEET_JSON_I64)
        snprintf(digits->text, sizeof digits->text, "%" PRId64, json->i64);
    else if (json->kind == SLEET_JSON_U64)
        snprintf(digits->text, sizeof digits->text, "%" PRIu64, json->u64);
    else if (json->kind == SLEET_JSON_BOOL)
        snprintf(digits->text, sizeof digits->text, "%s", json->i64 ? "true" : "false");
    else
        return false;
    *value = sleet_string(sleet_str_of(digits->text));
    return true;
}

bool sleet_value_from_json(const sleet_json_value *json, sleet_type type, sleet_digits *digits,
                           sleet_value *value)
{
    if (json->kind == SLEET_JSON_STRING && type == SLEET_STRING) {
        *value = sleet_string(json->text);
        return true;
    }
    if (json->kind == SLEET_JSON_STRING)
        return sleet_value_from_text(json->text, type, value);
    if (type == SLEET_I64)
        return to_i64(json, value);
    if (type == SLEET_F64)
        return to_f64(json, value);
    if (type == SLEET_STRING)
        return to_string(json, digits, value);
    if (type != SLEET_BOOL || json->kind != SLEET_JSON_BOOL)
        return false;
    *value = sleet_bool(json->i64 != 0);
    return true;
}

bool sleet_value_from_text(sleet_str text, sleet_type type, sleet_value *value)
{
    if (type >= SLEET_STRING) {
        *value = type == SLEET_STRING ? sleet_string(text) : sleet_bytes(text);
        return type == SLEET_BYTES || sleet_is_utf8(text);
    }
    text = trim(text);
    if (type == SLEET_BOOL) {
        *value = sleet_bool(spells(text, "true"));
        return value->i64 || spells(text, "false");
    }
    sleet_json_value number;
    return sleet_json_parse_number(text, &number) &&
           (type == SLEET_I64 ? to_i64(&number, value) : to_f64(&number, value));
}

bool sleet_value_from_config(const sleet_config *node, const sleet_field *field, sleet_value *value,
                             sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    return sleet_value_from_text(sleet_str_of(node->text), field->type, value) ||
           sleet_config_fail(node, err, "\"%s\" is of type %s, so this must be %s, not \"%.40s\"",
                             field->name, sleet_type_name(field->type), sleet_type_expectation(field->type),
                             node->text);
}

void sleet_value_write(sleet_buf *out, const sleet_value *value)
{
    if (value->type == SLEET_BOOL)
        sleet_buf_append_text(out, value->i64 ? "true" : "false");
    else if (value->type == SLEET_I64)
        sleet_json_write_i64(out, value->i64);
    else if (value->type == SLEET_F64)
        sleet_json_write_f64(out, value->f64);
    else
        sleet_buf_append(out, value->data, value->len);
}

const char *sleet_type_expectation(sleet_type type)
{
    static const char *const texts[] = {
        [SLEET_BOOL] = "true or false", [SLEET_I64] = "a whole number that fits 64 bits",
        [SLEET_F64] = "a number",       [SLEET_STRING] = "UTF-8 text",
        [SLEET_BYTES] = "bytes",
    };
    return texts[type];
}
