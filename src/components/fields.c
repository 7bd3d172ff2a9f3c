#include "components/fields.h"

bool sleet_fields_add(sleet_fields *fields, sleet_field field, const sleet_config *node, sleet_error *err)
{
    if (fields->count == SLEET_FIELDS_MAX)
        return sleet_config_fail(node, err, "a tuple has at most %d fields", SLEET_FIELDS_MAX);
    for (size_t i = 0; i < fields->count; i++) {
        if (strcmp(fields->items[i].name, field.name) == 0)
            return sleet_config_fail(node, err, "the output would have two fields named \"%s\"", field.name);
    }
    fields->items[fields->count++] = field;
    return true;
}

bool sleet_kept_declare(sleet_kept *kept, sleet_fields *outputs, sleet_setup *setup, sleet_error *err)
{
    for (size_t i = 0; i < outputs->count; i++)
        sleet_note_new_field(setup, outputs->items[i].name);
    size_t count;
    const sleet_config *names = sleet_items_of(kept->names, &count);
    for (size_t i = 0; i < count; i++) {
        sleet_field_ref field;
        if (!sleet_setup_field(setup, &names[i], &field, err) ||
            !sleet_fields_add(outputs, setup->inputs[0].fields[field], &names[i], err))
            return false;
        kept->fields[kept->count++] = field;
    }
    setup->outputs = outputs->items;
    return true;
}

const sleet_config *sleet_items_of(const sleet_config *node, size_t *count)
{
    bool is_list = node && node->kind == SLEET_CONFIG_LIST;
    *count = is_list ? node->count : node != NULL;
    return is_list ? node->items : node;
}

const sleet_config *sleet_default_of(const sleet_config *map)
{
    for (size_t i = 0; map->kind == SLEET_CONFIG_MAP && i < map->count; i++) {
        if (strcmp(map->items[i].name, "default") == 0)
            return &map->items[i];
    }
    return NULL;
}

bool sleet_expect_text_field(const sleet_setup *setup, sleet_field_ref field, sleet_error *err)
{
    const sleet_field *found = &setup->inputs[0].fields[field];
    const sleet_config *node = sleet_config_get(setup->entry, "field");
    return found->type >= SLEET_STRING ||
           sleet_config_fail(node ? node : setup->entry, err,
                             "field needs a field of type string or bytes, but \"%s\" is %s", found->name,
                             sleet_type_name(found->type));
}

/* The fields that tell where a tuple is, by index from 0. NULL past the last. */
static const char *placing_field(const sleet_wire *placed_by, size_t index)
{
    if (index < placed_by->key_count)
        return placed_by->fields[placed_by->key_fields[index]].name;
    return index == placed_by->key_count && sleet_has_parts(placed_by->grouping) ? SLEET_PART_FIELD : NULL;
}

void sleet_note_new_field(sleet_setup *setup, const char *name)
{
    const char *placing = NULL;
    for (size_t i = 0; setup->placed_by && (placing = placing_field(setup->placed_by, i)); i++)
        if (strcmp(placing, name) == 0)
            setup->placed_by = NULL;
}

bool sleet_check_placement(const sleet_setup *setup, const sleet_config *node, const sleet_field_ref *fields,
                           size_t count, sleet_error *err)
{
    if (!setup->placed_by || sleet_has_parts(setup->inputs[0].grouping))
        return sleet_config_fail(node, err,
                                 "key needs a fields grouping on it, at \"%s\" or at a bolt before it that "
                                 "passes it on unchanged: otherwise its tuples have no order",
                                 setup->id);
    const char *placing = NULL;
    for (size_t i = 0; (placing = placing_field(setup->placed_by, i)); i++) {
        size_t at = 0;
        while (at < count && strcmp(setup->inputs[0].fields[fields[at]].name, placing) != 0)
            at++;
        if (at == count)
            return sleet_config_fail(node, err,
                                     "key must include \"%s\", by which the tuples are placed: otherwise "
                                     "those of one key come from several workers, in no fixed order",
                                     placing);
    }
    return true;
}
