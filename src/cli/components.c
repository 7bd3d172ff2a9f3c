/* Describes the spout and bolt types, from the tables that the loader validates with. */
#include <sleet/json.h>

#include "cli/command.h"

struct type {
    const char *kind;
    const sleet_component_type *component;
    const sleet_option *topic; /* The one key that the loader itself reads for a type, or NULL. */
    bool has_state;
};

static const sleet_option topic_option = {
    .name = "topic", .type = SLEET_OPTION_TOPIC, .required = true, .help = "Topic to read."};

static const char *option_type_name(const sleet_option *option)
{
    static const char *const names[] = {
        [SLEET_OPTION_STRING] = "string",     [SLEET_OPTION_BOOL] = "bool",
        [SLEET_OPTION_I64] = "int",           [SLEET_OPTION_F64] = "float",
        [SLEET_OPTION_DURATION] = "duration", [SLEET_OPTION_PAIRS] = "mapping",
        [SLEET_OPTION_FIELD] = "field",       [SLEET_OPTION_TOPIC] = "topic",
        [SLEET_OPTION_NODE] = "yaml",
    };
    return names[option->type];
}

/* NULL past the last. */
static const sleet_option *option_at(const struct type *type, size_t index)
{
    if (type->topic && index-- == 0)
        return type->topic;
    const sleet_option *options = type->component->options;
    return options && options[index].name ? &options[index] : NULL;
}

static void print_fields(sleet_buf *out, const char *stream, const sleet_field *fields)
{
    if (!fields)
        return;
    sleet_buf_printf(out, "  Stream %s:", stream);
    for (const sleet_field *field = fields; field->name; field++)
        sleet_buf_printf(out, "%s %s (%s)", field == fields ? "" : ",", field->name,
                         sleet_type_name(field->type));
    sleet_buf_append_text(out, "\n");
}

static void print_text(sleet_buf *out, const struct type *type)
{
    const sleet_component_type *component = type->component;
    sleet_buf_printf(out, "%s%s (%s%s)\n", out->len ? "\n" : "", component->name, type->kind,
                     type->has_state ? ", with state per key" : "");
    if (component->help)
        sleet_buf_printf(out, "  %s\n", component->help);
    const sleet_option *option;
    for (size_t i = 0; (option = option_at(type, i)); i++) {
        sleet_buf_printf(out, "    %-16s %-9s %s", option->name, option_type_name(option),
                         option->help ? option->help : "");
        if (option->default_text)
            sleet_buf_printf(out, " Default: %s.", option->default_text);
        sleet_buf_append_text(out, option->required ? " Required.\n" : "\n");
    }
    print_fields(out, "default", component->outputs);
    for (const sleet_stream *stream = component->streams; stream && stream->name; stream++)
        print_fields(out, stream->name, stream->fields);
}

static void write_text(sleet_buf *out, const char *before, const char *text)
{
    sleet_buf_append_text(out, before);
    if (text)
        sleet_json_write_string(out, sleet_str_of(text));
    else
        sleet_buf_append_text(out, "null");
}

static void write_fields(sleet_buf *out, const sleet_field *fields)
{
    sleet_buf_append_text(out, fields ? ",\"fields\":[" : ",\"fields\":null");
    for (const sleet_field *field = fields; field && field->name; field++) {
        write_text(out, field == fields ? "{\"name\":" : ",{\"name\":", field->name);
        sleet_buf_printf(out, ",\"type\":\"%s\"}", sleet_type_name(field->type));
    }
    sleet_buf_append_text(out, fields ? "]" : "");
}

static void print_json(sleet_buf *out, const struct type *type)
{
    const sleet_component_type *component = type->component;
    write_text(out, "{\"name\":", component->name);
    write_text(out, ",\"kind\":", type->kind);
    write_text(out, ",\"help\":", component->help);
    sleet_buf_printf(out, ",\"state\":%s,\"options\":[", type->has_state ? "true" : "false");
    const sleet_option *option;
    for (size_t i = 0; (option = option_at(type, i)); i++) {
        write_text(out, i ? ",{\"name\":" : "{\"name\":", option->name);
        write_text(out, ",\"type\":", option_type_name(option));
        write_text(out, ",\"default\":", option->default_text);
        write_text(out, ",\"help\":", option->help);
        sleet_buf_printf(out, ",\"required\":%s}", option->required ? "true" : "false");
    }
    sleet_buf_append_text(out, "]");
    write_fields(out, component->outputs);
    sleet_buf_append_text(out, ",\"streams\":[");
    for (const sleet_stream *stream = component->streams; stream && stream->name; stream++) {
        write_text(out, stream == component->streams ? "{\"name\":" : ",{\"name\":", stream->name);
        write_fields(out, stream->fields);
        sleet_buf_append_text(out, "}");
    }
    sleet_buf_append_text(out, "]}\n");
}

static bool run(const cli_arguments *arguments, const sleet_topology *topology, sleet_error *err)
{
    bool json;
    if (!cli_wants_json(arguments, 0, &json, err))
        return false;
    void (*print)(sleet_buf *, const struct type *) = json ? print_json : print_text;

    const sleet_registry *registry = topology ? &topology->registry : &sleet_builtin_registry;
    sleet_buf text = {0};
    for (const sleet_spout_type *const *spout = registry->spouts; *spout; spout++)
        print(&text,
              &(struct type){"spout", &(*spout)->component, .topic = (*spout)->fetch ? NULL : &topic_option});
    for (const sleet_bolt_type *const *bolt = registry->bolts; *bolt; bolt++)
        print(&text, &(struct type){"bolt", &(*bolt)->component, .has_state = (*bolt)->state_size > 0});
    bool ok = cli_write_stdout(&text, err);
    sleet_buf_free(&text);
    return ok;
}

const cli_command cli_components = {
    .name = "components",
    .operands = {"[TOPOLOGY]"},
    .summary = "List the spout and bolt types, with their options and fields",
    .details = "With a topology, the types of its plug-ins are listed too. Fields that follow from a bolt's\n"
               "options or input are described in its help.",
    .flags = {CLI_FORMAT_FLAG},
    .run = run,
};
