/* Picks, orders and renames fields. */
#include "components/fields.h"
#include "components/registry.h"

struct project {
    const sleet_config *wanted;
    sleet_pairs constants;
    sleet_fields outputs; /* The picked fields, then the constants. */
    sleet_field_ref sources[SLEET_FIELDS_MAX];
    size_t source_count;
};

static const sleet_option options[] = {
    {.name = "fields",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct project, wanted),
     .help = "The input fields to emit, in order. {new: old} renames one."},
    {.name = "constants",
     .type = SLEET_OPTION_PAIRS,
     .offset = offsetof(struct project, constants),
     .help = "String fields to add, by name and value."},
    {0},
};

static bool pick(struct project *project, sleet_setup *setup, const char *name, const sleet_config *source,
                 sleet_error *err)
{
    sleet_field_ref field;
    if (!sleet_setup_field(setup, source, &field, err) ||
        !sleet_fields_add(&project->outputs, (sleet_field){name, setup->inputs[0].fields[field].type}, source,
                          err))
        return false;
    if (strcmp(name, source->text) != 0)
        sleet_note_new_field(setup, name);
    project->sources[project->source_count++] = field;
    return true;
}

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    struct project *project = config;
    size_t count;
    const sleet_config *items = sleet_items_of(project->wanted, &count);
    for (const sleet_config *item = items; item < items + count; item++) {
        if (item->kind != SLEET_CONFIG_MAP && !pick(project, setup, item->text, item, err))
            return false;
        for (size_t i = 0; i < item->count; i++) {
            if (!pick(project, setup, item->items[i].name, &item->items[i], err))
                return false;
        }
    }
    for (size_t i = 0; i < project->constants.count; i++) {
        sleet_note_new_field(setup, project->constants.items[i].name);
        if (!sleet_fields_add(&project->outputs,
                              (sleet_field){project->constants.items[i].name, SLEET_STRING},
                              sleet_config_get(setup->entry, "constants"), err))
            return false;
    }
    setup->outputs = project->outputs.items;
    return project->outputs.count > 0 || sleet_config_fail(project->wanted, err, "fields is empty");
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    const struct project *project = self;
    sleet_value row[SLEET_FIELDS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < project->source_count; i++)
        row[count++] = in->values[project->sources[i]];
    for (size_t i = 0; i < project->constants.count; i++)
        row[count++] = sleet_string(sleet_str_of(project->constants.items[i].value));
    return sleet_emit(out, row, count, err);
}

const sleet_bolt_type sleet_project_bolt = {
    .component =
        {
            .name = "project",
            .help = "Emits chosen fields of each tuple, under their own names or new ones.",
            .config_size = sizeof(struct project),
            .options = options,
            .declare = declare,
        },
    .execute = execute,
};
