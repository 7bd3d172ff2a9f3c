#include "components/http_template.h"

#include <stdlib.h>

#include "base/url.h"
#include "components/value.h"

enum escape {
    ESCAPE_NONE,
    ESCAPE_JSON_VALUE,
    ESCAPE_JSON_STRING,
    ESCAPE_PERCENT,
    ESCAPE_PATH,
};

struct slot {
    size_t at;
    sleet_field_ref field;
    const char *name;
    enum escape escape;
};

static struct slot *slots_of(const sleet_template *self, size_t *count)
{
    *count = self->slots.len / sizeof(struct slot);
    return (struct slot *)self->slots.data;
}

static bool add_slot(sleet_template *self, const sleet_setup *setup, const sleet_config *node, sleet_str name,
                     enum escape escape, sleet_error *err)
{
    while (name.len && name.data[0] == ' ')
        name = (sleet_str){name.data + 1, name.len - 1};
    while (name.len && name.data[name.len - 1] == ' ')
        name.len--;
    char *text = sleet_format("%.*s", (int)name.len, name.data);
    sleet_config reference = *node;
    reference.text = text;
    struct slot slot = {.at = self->text.len, .escape = escape};
    bool found = sleet_setup_field(setup, &reference, &slot.field, err);
    free(text);
    if (!found)
        return false;
    slot.name = setup->inputs[0].fields[slot.field].name;
    self->fields |= UINT64_C(1) << slot.field;
    sleet_buf_append(&self->slots, &slot, sizeof slot);
    return true;
}

static bool parse(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                  enum escape escape, sleet_error *err)
{
    if (!sleet_config_expect(node, SLEET_CONFIG_TEXT, err))
        return false;
    for (const char *at = node->text;;) {
        const char *open = strstr(at, "{{");
        sleet_str literal = {at, open ? (size_t)(open - at) : strlen(at)};
        if (escape == ESCAPE_PERCENT)
            sleet_append_percent_encoded(&self->text, literal);
        else
            sleet_buf_append(&self->text, literal.data, literal.len);
        if (!open)
            return true;

        sleet_str name = {open + 2, strcspn(open + 2, "{}\"/&")};
        if (strncmp(name.data + name.len, "}}", 2) != 0)
            return sleet_config_fail(node, err, "%s has a {{ with no }} after the field's name", node->name);
        if (!add_slot(self, setup, node, name, escape, err))
            return false;
        at = name.data + name.len + 2;
    }
}

/* The text with stand-ins for the placeholders, to check its syntax. */
static const char *sample(const sleet_template *self, sleet_buf *out)
{
    size_t count = 0, done = 0;
    const struct slot *slots = slots_of(self, &count);
    for (size_t i = 0; i < count; done = slots[i++].at) {
        sleet_buf_append(out, self->text.data + done, slots[i].at - done);
        /* Neither can continue a number or an escape. */
        sleet_buf_append_text(out, slots[i].escape == ESCAPE_JSON_VALUE ? "null" : "x");
    }
    sleet_buf_append(out, self->text.data + done, self->text.len - done);
    return sleet_buf_text(out);
}

bool sleet_template_text(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err)
{
    return parse(self, setup, node, ESCAPE_NONE, err);
}

bool sleet_template_json(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err)
{
    if (node->kind != SLEET_CONFIG_TEXT)
        return sleet_config_fail(node, err,
                                 "json is the body's text: put it in single quotes, or after `json: |`");
    if (!parse(self, setup, node, ESCAPE_JSON_VALUE, err))
        return false;
    size_t count = 0, at = 0;
    struct slot *slots = slots_of(self, &count);
    bool in_string = false;
    for (size_t i = 0; i < count; i++) {
        for (; at < slots[i].at; at += self->text.data[at] == '\\' ? 2 : 1)
            in_string ^= self->text.data[at] == '"';
        if (in_string)
            slots[i].escape = ESCAPE_JSON_STRING;
    }

    sleet_buf text = {0};
    sleet_json_reader *reader = sleet_json_reader_new(NULL, 0);
    bool valid = sleet_json_is_valid(reader, sleet_str_of(sample(self, &text)));
    sleet_json_reader_free(reader);
    sleet_buf_free(&text);
    return valid ||
           sleet_config_fail(node, err,
                             "json is not valid JSON; a {{field}} may be a whole value or part of a string");
}

bool sleet_template_form(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                         sleet_error *err)
{
    bool ok = sleet_config_expect(node, SLEET_CONFIG_MAP, err);
    for (size_t i = 0; ok && i < node->count; i++) {
        sleet_buf_append_text(&self->text, i ? "&" : "");
        sleet_append_percent_encoded(&self->text, sleet_str_of(node->items[i].name));
        sleet_buf_append_text(&self->text, "=");
        ok = parse(self, setup, &node->items[i], ESCAPE_PERCENT, err);
    }
    return ok;
}

bool sleet_template_url(sleet_template *self, const sleet_setup *setup, const sleet_config *node,
                        sleet_error *err)
{
    if (!parse(self, setup, node, ESCAPE_PATH, err))
        return false;
    const char *text = sleet_buf_text(&self->text);
    const char *scheme_end = strstr(text, "://");
    size_t host_end =
        scheme_end ? (size_t)(scheme_end + 3 - text) + strcspn(scheme_end + 3, "/?#") : SIZE_MAX;
    size_t query_at = strcspn(text, "?"), count = 0;
    struct slot *slots = slots_of(self, &count);
    for (size_t i = 0; i < count; i++) {
        if (slots[i].at <= host_end)
            return sleet_config_fail(node, err, "url: {{%s}} must come after the host and its '/'",
                                     slots[i].name);
        if (slots[i].at > 0 && (text[slots[i].at - 1] == '%' || text[slots[i].at - 2] == '%'))
            return sleet_config_fail(node, err, "url: {{%s}} cannot complete a %% escape", slots[i].name);
        if (slots[i].at > query_at)
            slots[i].escape = ESCAPE_PERCENT;
    }

    sleet_buf url = {0};
    bool valid = !strchr(text, '#') && sleet_is_http_url(sample(self, &url));
    sleet_buf_free(&url);
    return valid || sleet_config_fail(node, err, "url must be an http:// or https:// URL with no fragment");
}

void sleet_template_free(sleet_template *self)
{
    sleet_buf_free(&self->text);
    sleet_buf_free(&self->slots);
}

static void append_in_json_string(sleet_buf *out, sleet_str text)
{
    size_t start = out->len;
    sleet_json_write_string(out, text);
    out->len -= 2;
    memmove(out->data + start, out->data + start + 1, out->len - start);
}

static bool render_slot(const struct slot *slot, const sleet_value *value, sleet_buf *out, sleet_error *err)
{
    /* Of numbers and booleans, only an exponent's '+' needs escaping, and only in a URL or a form. */
    bool is_text = value->type == SLEET_STRING || value->type == SLEET_BYTES;
    if (slot->escape == ESCAPE_NONE || (!is_text && slot->escape < ESCAPE_PERCENT)) {
        sleet_value_write(out, value);
        return true;
    }
    if (!is_text) {
        sleet_buf digits = {0};
        sleet_value_write(&digits, value);
        sleet_append_percent_encoded(out, sleet_buf_str(&digits));
        sleet_buf_free(&digits);
        return true;
    }

    sleet_str text = {value->data, value->len};
    /* Servers resolve these however they are encoded. */
    if (slot->escape == ESCAPE_PATH && text.len <= 2 && sleet_str_equal(text, (sleet_str){"..", text.len}))
        return sleet_reject(err, "bad_url", "%s is empty, \".\" or \"..\", which would change the URL's path",
                            slot->name);
    if (slot->escape == ESCAPE_JSON_VALUE)
        sleet_json_write_string(out, text);
    else if (slot->escape == ESCAPE_JSON_STRING)
        append_in_json_string(out, text);
    else
        sleet_append_percent_encoded(out, text);
    return true;
}

bool sleet_template_render(const sleet_template *self, const sleet_value *values, sleet_buf *out,
                           sleet_error *err)
{
    size_t count = 0, done = 0;
    const struct slot *slots = slots_of(self, &count);
    for (size_t i = 0; i < count; done = slots[i++].at) {
        sleet_buf_append(out, self->text.data + done, slots[i].at - done);
        if (!render_slot(&slots[i], &values[slots[i].field], out, err))
            return false;
    }
    if (done < self->text.len)
        sleet_buf_append(out, self->text.data + done, self->text.len - done);
    return true;
}
