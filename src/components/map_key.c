#include "components/map_key.h"

#include "components/fields.h"
#include "components/value.h"

bool sleet_map_key_declare(sleet_map_key *key, sleet_setup *setup, sleet_error *err)
{
    size_t name_len = strlen(setup->topology);
    if (strncmp(key->map, setup->topology, name_len) == 0 && key->map[name_len] == ':')
        return sleet_config_fail(sleet_config_get(setup->entry, "hash"), err,
                                 "names that start with \"%s:\" hold the topology's own state",
                                 setup->topology);

    const sleet_config *names = sleet_items_of(key->names, &key->count);
    if (key->count == 0 || key->count > SLEET_GROUPING_FIELDS_MAX)
        return sleet_config_fail(key->names, err, "key takes 1 to %d fields", SLEET_GROUPING_FIELDS_MAX);
    for (size_t i = 0; i < key->count; i++) {
        if (!sleet_setup_field(setup, &names[i], &key->fields[i], err))
            return false;
        if (setup->inputs[0].fields[key->fields[i]].type == SLEET_F64)
            return sleet_config_fail(&names[i], err, "\"%s\" cannot be in a key: it is a float",
                                     names[i].text);
    }
    setup->uses_shared = true;
    return true;
}

static void append_escaped(sleet_buf *out, sleet_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == ':' || text.data[i] == '\\')
            sleet_buf_append_text(out, "\\");
        sleet_buf_append(out, &text.data[i], 1);
    }
}

sleet_str sleet_map_key_of(const sleet_map_key *key, const sleet_tuple *in, sleet_buf *space)
{
    space->len = 0;
    for (size_t i = 0; i < key->count; i++) {
        const sleet_value *value = &in->values[key->fields[i]];
        if (i > 0)
            sleet_buf_append_text(space, ":");
        if (key->count > 1 && value->type >= SLEET_STRING)
            append_escaped(space, (sleet_str){value->data, value->len});
        else
            sleet_value_write(space, value);
    }
    return sleet_buf_str(space);
}
