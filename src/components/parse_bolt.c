/* Turns a JSON or Avro record into typed fields. A tuple has no null, so an absent field takes the default
 * that the user stated, or rejects the record. */
#include <stdlib.h>

#include <sleet/codec.h>

#include "components/condition.h"
#include "components/fields.h"
#include "components/registry.h"
#include "components/value.h"
#include "temperature/timestamp.h"

enum kind {
    KIND_STRING,
    KIND_INT,
    KIND_FLOAT,
    KIND_BOOL,
    KIND_TIME,
    KIND_PRESENT,
};

static const char *const kind_names[] = {"string", "int", "float", "bool", "time", "present", NULL};
static const sleet_type kind_types[] = {SLEET_STRING, SLEET_I64, SLEET_F64,
                                        SLEET_BOOL,   SLEET_I64, SLEET_BOOL};

struct parse_config {
    sleet_field_ref input;
    const sleet_config *wanted;
    const sleet_config *where;
    const char *zone_name;
    const sleet_config *format;
    sleet_kept kept;

    sleet_fields outputs; /* `count` parsed fields, then the kept ones. */
    size_t count;
    const char *sources[SLEET_FIELDS_MAX];
    enum kind kinds[SLEET_FIELDS_MAX];
    sleet_value defaults[SLEET_FIELDS_MAX]; /* The type is 0 for none. */
    sleet_condition *condition;
    struct zone zone;
    sleet_codec *codec;
};

struct parser {
    const struct parse_config *config;
    sleet_decoder *decoder;
    sleet_json_value found[SLEET_FIELDS_MAX];
    sleet_digits digits[SLEET_FIELDS_MAX];
};

static const sleet_option options[] = {
    {.name = "fields",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct parse_config, wanted),
     .help = "The fields to emit: NAME: TYPE, or NAME: {type, from, default}."},
    {.name = "field",
     .type = SLEET_OPTION_FIELD,
     .default_text = "value",
     .offset = offsetof(struct parse_config, input),
     .help = "Input field that holds the record."},
    {.name = "where",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct parse_config, where),
     .help = "Skip the records that fail this condition, whatever else they lack."},
    {.name = "keep",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct parse_config, kept.names),
     .help = "Input fields to pass on as well."},
    {.name = "timezone",
     .type = SLEET_OPTION_STRING,
     .default_text = "UTC",
     .offset = offsetof(struct parse_config, zone_name),
     .help = "Zone of times that have no offset."},
    SLEET_FORMAT_OPTION(struct parse_config, format),
    {0},
};

static bool to_time(const struct parse_config *config, const sleet_json_value *json, sleet_value *value)
{
    /* The clock is left out, so that a record gives the same time whenever it is read. */
    int64_t ms;
    if (!sleet_timestamp_parse(json, &config->zone, 0, &ms) || ms < TIMESTAMP_MIN_MS || ms > TIMESTAMP_MAX_MS)
        return false;
    *value = sleet_i64(ms);
    return true;
}

static const char *expectation(enum kind kind)
{
    if (kind == KIND_TIME)
        return "an ISO 8601 time or a number since the epoch";
    return kind == KIND_STRING ? "a string or a whole number" : sleet_type_expectation(kind_types[kind]);
}

static bool read_default(struct parse_config *config, size_t at, const sleet_config *node, sleet_error *err)
{
    if (config->kinds[at] == KIND_PRESENT)
        return sleet_config_fail(node, err, "a field of type present takes no default");
    if (config->kinds[at] != KIND_TIME)
        return sleet_value_from_config(node, &config->outputs.items[at], &config->defaults[at], err);
    sleet_json_value text = {.kind = SLEET_JSON_STRING, .text = sleet_str_of(node->text)};
    return to_time(config, &text, &config->defaults[at]) ||
           sleet_config_fail(node, err, "default must be %s", expectation(KIND_TIME));
}

static bool add_field(struct parse_config *config, const sleet_config *node, sleet_error *err)
{
    static const char *const keys[] = {"type", "from", "default", NULL};
    bool is_map = node->kind == SLEET_CONFIG_MAP;
    if (is_map && !sleet_config_apply(node, NULL, keys, NULL, err))
        return false;
    const sleet_config *type = is_map ? sleet_config_get(node, "type") : node;
    const sleet_config *from = sleet_config_get(node, "from");
    const sleet_config *fallback = sleet_default_of(node);
    if (!type)
        return sleet_config_fail(node, err, "\"%s\" needs a type", node->name);

    sleet_config labelled = *type;
    labelled.name = "type";
    size_t kind;
    if (!sleet_choose(&labelled, kind_names, &kind, err) ||
        (from && !sleet_config_expect(from, SLEET_CONFIG_TEXT, err)) ||
        !sleet_fields_add(&config->outputs, (sleet_field){node->name, kind_types[kind]}, node, err))
        return false;
    size_t at = config->count++;
    config->kinds[at] = (enum kind)kind;
    config->sources[at] = from ? from->text : node->name;
    return !fallback || read_default(config, at, fallback, err);
}

static bool admit(void *memory, const sleet_record *record, sleet_error *err)
{
    const struct parse_config *config = memory;
    return sleet_codec_admit(config->codec, record->value, err);
}

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct parse_config *config = memory;
    config->codec = sleet_codec_new(config->format, NULL, err);
    if (config->format)
        setup->admit = admit;
    if (!config->codec || !sleet_expect_text_field(setup, config->input, err))
        return false;
    setup->reads_binary = sleet_codec_is_avro(config->codec);
    if (!sleet_zone_load(&config->zone, config->zone_name, err))
        return sleet_config_locate(sleet_config_get(setup->entry, "timezone"), err);
    if (config->wanted->kind != SLEET_CONFIG_MAP || config->wanted->count == 0)
        return sleet_config_fail(config->wanted, err, "fields must map names to types, as in {user: string}");
    for (size_t i = 0; i < config->wanted->count; i++) {
        if (!add_field(config, &config->wanted->items[i], err))
            return false;
    }
    if (!sleet_kept_declare(&config->kept, &config->outputs, setup, err))
        return false;
    if (config->where)
        config->condition = sleet_condition_new(config->where, config->outputs.items, err);
    return !config->where || config->condition;
}

static bool start(void *memory, sleet_error *err)
{
    (void)err;
    struct parse_config *config = memory;
    sleet_codec_start(config->codec);
    return true;
}

static void release(void *memory)
{
    struct parse_config *config = memory;
    sleet_condition_free(config->condition);
    sleet_zone_release(&config->zone);
    sleet_codec_free(config->codec);
}

static void *open_parser(const void *config)
{
    struct parser *parser = sleet_alloc(1, sizeof *parser);
    parser->config = config;
    parser->decoder =
        sleet_decoder_new(parser->config->codec, parser->config->sources, parser->config->count);
    return parser;
}

static void close_parser(void *self)
{
    struct parser *parser = self;
    sleet_decoder_free(parser->decoder);
    free(parser);
}

/* Blank text is a string, but no number, boolean or time. */
static bool is_absent(const sleet_json_value *json, enum kind kind)
{
    if (json->kind == SLEET_JSON_STRING)
        return kind != KIND_STRING && kind != KIND_PRESENT && sleet_str_is_blank(json->text);
    return json->kind == SLEET_JSON_ABSENT || json->kind == SLEET_JSON_NULL;
}

static bool convert(struct parser *parser, size_t at, sleet_value *value)
{
    const struct parse_config *config = parser->config;
    const sleet_json_value *json = &parser->found[at];
    enum kind kind = config->kinds[at];
    bool absent = is_absent(json, kind);
    if (absent || kind == KIND_PRESENT) {
        *value = kind == KIND_PRESENT ? sleet_bool(!absent) : config->defaults[at];
        return value->type != 0;
    }
    if (kind == KIND_TIME)
        return to_time(config, json, value);
    return sleet_value_from_json(json, kind_types[kind], &parser->digits[at], value);
}

static bool reject_field(const struct parser *parser, size_t at, sleet_error *err)
{
    const sleet_json_value *json = &parser->found[at];
    const char *source = parser->config->sources[at];
    enum kind kind = parser->config->kinds[at];
    if (is_absent(json, kind))
        return sleet_reject(err, "missing_field", "%s is %s, and has no default", source,
                            json->kind == SLEET_JSON_STRING ? "blank" : sleet_json_kind_name(json->kind));
    return sleet_reject(err, "malformed", "%s is %s that cannot be read as %s", source,
                        sleet_json_kind_name(json->kind), expectation(kind));
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct parser *parser = self;
    const struct parse_config *config = parser->config;
    sleet_decoder_look_ahead(parser->decoder, out);
    if (!sleet_decoder_read(parser->decoder, sleet_tuple_str(in, config->input), parser->found, err))
        return false;

    sleet_value row[SLEET_FIELDS_MAX];
    size_t first_bad = config->count;
    for (size_t i = config->count; i-- > 0;) {
        if (!convert(parser, i, &row[i])) {
            row[i] = (sleet_value){0};
            first_bad = i;
        }
    }
    sleet_kept_copy(&config->kept, in, row + config->count);

    if (config->condition && sleet_condition_test(config->condition, row) == SLEET_FALSE)
        return true;
    if (first_bad < config->count)
        return reject_field(parser, first_bad, err);
    return sleet_emit(out, row, config->outputs.count, err);
}

const sleet_bolt_type sleet_parse_bolt = {
    .component =
        {
            .name = "parse",
            .help = "Reads a record, and emits the typed fields that its options list.",
            .config_size = sizeof(struct parse_config),
            .options = options,
            .declare = declare,
            .start = start,
            .release = release,
            .open = open_parser,
            .close = close_parser,
        },
    .execute = execute,
};
