/* Builds a sleet_config tree from libyaml's events. No error here quotes a value: it may be a secret. */
#include <ctype.h>
#include <stdlib.h>

#include <sleet/config.h>
#include <yaml.h>

#include "base/small_file.h"
#include "topology/document.h"
#include "topology/substitute.h"

#define TAG_DIRECTIVES_MAX 64
#define NO_BREAK_SPACE "\u00A0"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    sleet_str input;
    size_t input_used;
    const char *file;
    sleet_arena *arena;
    sleet_buf values;  /* Every value so far, so that one limit covers what variables add. */
    bool after_dollar; /* The last event was an unquoted scalar that ends in `$`. */
    sleet_error *err;
};

static bool fail_at(const struct reader *reader, size_t line, const char *message)
{
    return sleet_config_fail(&(sleet_config){.file = reader->file, .line = line}, reader->err, "%s", message);
}

static bool fail_here(const struct reader *reader, const char *message)
{
    return fail_at(reader, reader->event.start_mark.line + 1, message);
}

static bool has_too_many_directives(const yaml_parser_t *parser)
{
    return parser->tag_directives.top - parser->tag_directives.start > TAG_DIRECTIVES_MAX;
}

/* libyaml takes quadratic time over %TAG lines before it yields any event, so only its input can stop it. */
static int supply_input(void *context, unsigned char *buffer, size_t size, size_t *supplied)
{
    struct reader *reader = context;
    size_t left = reader->input.len - reader->input_used;
    *supplied = left < size ? left : size;
    if (*supplied)
        memcpy(buffer, reader->input.data + reader->input_used, *supplied);
    reader->input_used += *supplied;
    return !has_too_many_directives(&reader->parser);
}

static bool fail_syntax(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    sleet_config place = {.file = reader->file, .line = parser->problem_mark.line + 1};

    if (has_too_many_directives(parser))
        return fail_at(reader, parser->mark.line + 1, "there are too many %TAG directives");
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < reader->input.len; i++)
            place.line += reader->input.data[i] == '\n';
        return sleet_config_fail(&place, reader->err, "not valid text: %s; save the file as UTF-8", problem);
    }
    if (!parser->context)
        return sleet_config_fail(&place, reader->err, "not valid YAML: %s%s", problem,
                                 strstr(problem, "mapping values")
                                     ? "; check the indentation, put a plain space after each key's colon, "
                                       "and quote a value that holds \": \""
                                     : "");

    const char *hint = "";
    if (reader->after_dollar && strstr(parser->context, "flow"))
        hint = "; inside [...] or {...}, put a variable in quotes: \"${NAME:-default}\"";
    else if (strstr(problem, "cannot start any token") || strstr(parser->context, "an alias"))
        hint = "; indent with spaces, not tabs, and quote a value that starts with a symbol";
    return sleet_config_fail(&place, reader->err, "not valid YAML: %s (%s from line %zu)%s", problem,
                             parser->context, parser->context_mark.line + 1, hint);
}

static sleet_str scalar_text(const yaml_event_t *event)
{
    return (sleet_str){(const char *)event->data.scalar.value, event->data.scalar.length};
}

static bool is_unquoted(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

static bool is_word(const yaml_event_t *event, const char *word)
{
    return is_unquoted(event) && sleet_str_equal(scalar_text(event), sleet_str_of(word));
}

static bool is_null(const yaml_event_t *event)
{
    return is_word(event, "") || is_word(event, "~") || is_word(event, "null") || is_word(event, "Null") ||
           is_word(event, "NULL");
}

static bool has_anchor_or_tag(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return true;
    case YAML_SCALAR_EVENT:
        return event->data.scalar.anchor || event->data.scalar.tag;
    case YAML_SEQUENCE_START_EVENT:
        return event->data.sequence_start.anchor || event->data.sequence_start.tag;
    case YAML_MAPPING_START_EVENT:
        return event->data.mapping_start.anchor || event->data.mapping_start.tag;
    default:
        return false;
    }
}

static bool advance(struct reader *reader)
{
    yaml_event_t *event = &reader->event;
    sleet_str last = is_unquoted(event) ? scalar_text(event) : (sleet_str){0};
    reader->after_dollar = last.len > 0 && last.data[last.len - 1] == '$';

    yaml_event_delete(event);
    if (!yaml_parser_parse(&reader->parser, event))
        return fail_syntax(reader);
    if (has_anchor_or_tag(event))
        return fail_here(reader, "YAML anchors (&), aliases (*) and tags (!) are not supported: write the "
                                 "value out, in quotes if it starts with one of these");
    if (event->type == YAML_SCALAR_EVENT && strlen(scalar_text(event).data) != scalar_text(event).len)
        return fail_here(reader, "text cannot hold a zero character");
    return true;
}

static bool read_text(struct reader *reader, sleet_config *node)
{
    if (is_null(&reader->event))
        return true;
    sleet_buf *values = &reader->values;
    size_t start = values->len;
    if (!sleet_substitute(scalar_text(&reader->event).data, values, reader->err))
        return sleet_config_locate(node, reader->err);
    node->text = sleet_arena_copy(reader->arena, sleet_str_of(sleet_buf_text(values) + start));
    return true;
}

/* Leaves the reader at the key's value. */
static bool read_key(struct reader *reader, sleet_config *item)
{
    if (reader->event.type != YAML_SCALAR_EVENT)
        return fail_here(reader, "a key must be text, not a list or a mapping");
    if (is_word(&reader->event, "<<"))
        return fail_here(reader, "YAML merges (<<) are not supported: write the keys out");
    item->name = sleet_arena_copy(reader->arena, scalar_text(&reader->event));
    bool has_colon = is_unquoted(&reader->event) && strchr(item->name, ':');
    if (!advance(reader))
        return false;
    /* YAML reads {password:secret} as one key without a value. */
    if (has_colon && is_word(&reader->event, ""))
        return fail_at(reader, item->line, "put a space after the colon that ends a key");
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    const sleet_config *a = left;
    const sleet_config *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Reorders `items`. */
static bool check_unique_keys(sleet_config *items, size_t count, sleet_error *err)
{
    if (count > 1)
        qsort(items, count, sizeof *items, compare_keys);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(items[i - 1].name, items[i].name) == 0)
            return sleet_config_fail(&items[i], err, "duplicate key \"%.80s\" (first on line %zu)",
                                     items[i].name, items[i - 1].line);
    }
    return true;
}

sleet_pairs sleet_config_collect_pairs(sleet_arena *arena, const sleet_config *map)
{
    sleet_pair *pairs = sleet_arena_alloc(arena, map->count, sizeof *pairs);
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++) {
        if (map->items[i].text[0])
            pairs[count++] = (sleet_pair){map->items[i].name, map->items[i].text};
    }
    return (sleet_pairs){pairs, count};
}

static sleet_config node_here(const struct reader *reader)
{
    return (sleet_config){.file = reader->file, .line = reader->event.start_mark.line + 1, .text = ""};
}

/* Starts at the node's first event and ends at its last. The recursion is bounded by SLEET_CONFIG_DEPTH_MAX.
 */
static bool read_node(struct reader *reader, sleet_config *node, size_t depth)
{
    if (reader->event.type == YAML_SCALAR_EVENT)
        return read_text(reader, node);
    if (depth == SLEET_CONFIG_DEPTH_MAX)
        return sleet_config_fail(node, reader->err, "lists and mappings are nested more than %d deep",
                                 SLEET_CONFIG_DEPTH_MAX);

    bool is_map = reader->event.type == YAML_MAPPING_START_EVENT;
    yaml_event_type_t end = is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    sleet_buf items = {0};
    bool ok = advance(reader);
    while (ok && reader->event.type != end) {
        sleet_config item = node_here(reader);
        ok = (!is_map || read_key(reader, &item)) && read_node(reader, &item, depth + 1) && advance(reader);
        sleet_buf_append(&items, &item, sizeof item);
    }
    node->kind = is_map ? SLEET_CONFIG_MAP : SLEET_CONFIG_LIST;
    node->items = sleet_arena_copy(reader->arena, sleet_buf_str(&items));
    node->count = items.len / sizeof *node->items;
    if (ok && is_map) {
        node->pairs = sleet_config_collect_pairs(reader->arena, node);
        ok = check_unique_keys((void *)items.data, node->count, reader->err);
    }
    sleet_buf_free(&items);
    return ok;
}

/* Steps over the current event and the marker that follows it. */
static bool advance_past_marker(struct reader *reader)
{
    if (!advance(reader))
        return false;
    return reader->event.type == YAML_STREAM_END_EVENT || advance(reader);
}

static bool read_stream(struct reader *reader, sleet_config *root)
{
    *root = node_here(reader);
    root->kind = SLEET_CONFIG_MAP;
    if (!advance(reader) || !advance_past_marker(reader))
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return true;
    if (!is_null(&reader->event)) {
        *root = node_here(reader);
        if (!read_node(reader, root, 0))
            return false;
    }
    if (!advance_past_marker(reader))
        return false;
    return reader->event.type == YAML_STREAM_END_EVENT ||
           fail_here(reader, "a second YAML document starts here, and a file holds only one");
}

/* Text pasted from a page often has no-break spaces, which YAML takes for letters. Looks where one was surely
 * meant as a space: in a line's indentation, and on either side of the colon after its first word. */
static bool check_spaces(const struct reader *reader)
{
    const char *end = reader->input.data + reader->input.len;
    size_t line = 1;
    for (const char *at = reader->input.data; at < end; line++) {
        while (at < end && (*at == ' ' || *at == '-' || *at == '{'))
            at++;
        const char *word = at;
        while (at < end && (isalnum((unsigned char)*at) || *at == '_'))
            at++;
        bool in_syntax = at == word || (at < end && *at == ':');
        at += at < end && *at == ':';
        size_t len = strlen(NO_BREAK_SPACE);
        if ((size_t)(end - at) > len && memcmp(at, NO_BREAK_SPACE, len) == 0 && (in_syntax || at[len] == ':'))
            return fail_at(reader, line,
                           "YAML takes a no-break space (U+00A0) for a letter: type a plain space");
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        at = line_end ? line_end + 1 : end;
    }
    return true;
}

sleet_config *sleet_config_parse(const char *file_name, sleet_str text, sleet_error *err)
{
    if (text.len > SLEET_CONFIG_BYTES_MAX) {
        sleet_fail(err, SLEET_ERR_CONFIG, "%s: the file is over %d MiB", file_name,
                   SLEET_CONFIG_BYTES_MAX >> 20);
        return NULL;
    }
    struct document *document = sleet_alloc(1, sizeof *document);
    struct reader reader = {.input = text, .arena = &document->arena, .err = err};
    reader.file = sleet_arena_copy(reader.arena, sleet_str_of(file_name));

    bool ok = yaml_parser_initialize(&reader.parser) || fail_syntax(&reader);
    if (ok) {
        yaml_parser_set_input(&reader.parser, supply_input, &reader);
        ok = (text.len == 0 || check_spaces(&reader)) && read_stream(&reader, &document->root);
    }
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    sleet_buf_free(&reader.values);
    if (ok)
        return &document->root;
    sleet_config_free(&document->root);
    return NULL;
}

sleet_config *sleet_config_load(const char *path, sleet_error *err)
{
    sleet_config *root = NULL;
    sleet_buf text = {0};
    /* One byte past the limit, for the parser to refuse. */
    if (sleet_read_small_file(path, SLEET_CONFIG_BYTES_MAX + 1, &text, err))
        root = sleet_config_parse(path, sleet_buf_str(&text), err);
    else
        sleet_error_prefix(err, "%s", path);
    sleet_buf_free(&text);
    return root;
}

void sleet_config_free(sleet_config *root)
{
    struct document *document = (struct document *)root;
    if (document)
        sleet_arena_free(&document->arena);
    free(document);
}
