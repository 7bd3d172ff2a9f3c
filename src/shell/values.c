#include "shell/values.h"

#include <stdlib.h>

#include "components/value.h"

static void write_value(sleet_buf *out, const sleet_value *value)
{
    if (value->type == SLEET_STRING || value->type == SLEET_BYTES)
        sleet_json_write_string(out, (sleet_str){value->data, value->len});
    else
        sleet_value_write(out, value);
}

void shell_write_tuple(sleet_buf *out, int64_t id, const sleet_tuple *tuple, int64_t source_task)
{
    sleet_buf_append_text(out, "{\"id\":\"");
    sleet_json_write_i64(out, id);
    sleet_buf_append_text(out, "\",\"comp\":");
    sleet_json_write_string(out, sleet_str_of(tuple->source));
    sleet_buf_append_text(out, ",\"stream\":");
    sleet_json_write_string(out, sleet_str_of(tuple->stream));
    sleet_buf_append_text(out, ",\"task\":");
    sleet_json_write_i64(out, source_task);
    sleet_buf_append_text(out, ",\"tuple\":[");
    for (size_t i = 0; i < tuple->count; i++) {
        sleet_buf_append_text(out, i ? "," : "");
        write_value(out, &tuple->values[i]);
    }
    sleet_buf_append_text(out, "]}");
}

static const json_t *as_text(json_t *array, size_t index)
{
    if (!json_is_string(json_array_get(array, index))) {
        char *text = json_dumps(json_array_get(array, index), JSON_ENCODE_ANY | JSON_COMPACT);
        json_array_set_new(array, index, json_string(text));
        free(text);
    }
    return json_array_get(array, index);
}

static bool read_value(json_t *array, size_t index, sleet_type type, sleet_value *value)
{
    const json_t *item = json_array_get(array, index);
    sleet_json_value json = {.kind = SLEET_JSON_NULL};
    if (json_is_string(item) || (!json_is_null(item) && (type == SLEET_STRING || type == SLEET_BYTES))) {
        item = as_text(array, index);
        json = (sleet_json_value){SLEET_JSON_STRING,
                                  .text = {json_string_value(item), json_string_length(item)}};
    } else if (json_is_boolean(item)) {
        json = (sleet_json_value){SLEET_JSON_BOOL, .i64 = json_is_true(item)};
    } else if (json_is_integer(item)) {
        json = (sleet_json_value){SLEET_JSON_I64, .i64 = json_integer_value(item)};
    } else if (json_is_real(item)) {
        json = (sleet_json_value){SLEET_JSON_F64, .f64 = json_real_value(item)};
    }
    return sleet_value_from_json(&json, type, NULL, value);
}

bool shell_read_values(json_t *array, const sleet_field *fields, sleet_value *values, sleet_error *err)
{
    size_t count = 0;
    while (fields[count].name)
        count++;
    if (json_array_size(array) != count)
        return sleet_reject(err, "bad_emit", "the child emitted %zu values for a stream of %zu fields",
                            json_array_size(array), count);
    for (size_t i = 0; i < count; i++)
        if (!read_value(array, i, fields[i].type, &values[i]))
            return sleet_reject(err, "bad_emit", "the child emitted %.60s for field \"%s\", whose type is %s",
                                json_string_value(as_text(array, i)), fields[i].name,
                                sleet_type_name(fields[i].type));
    return true;
}
