/* Emits texts that the topology file lists. */
#include <sleet/json.h>

#include "components/registry.h"

struct list {
    const sleet_config *items;
};

static const sleet_option options[] = {
    {.name = "items",
     .type = SLEET_OPTION_NODE,
     .required = true,
     .offset = offsetof(struct list, items),
     .help = "The list of texts."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "value", .type = SLEET_STRING},
    {0},
};

static bool declare(void *config, sleet_setup *setup, sleet_error *err)
{
    (void)setup;
    const struct list *list = config;
    if (!sleet_config_expect(list->items, SLEET_CONFIG_LIST, err))
        return false;
    for (size_t i = 0; i < list->items->count; i++) {
        const sleet_config *item = &list->items->items[i];
        if (item->kind != SLEET_CONFIG_TEXT)
            return sleet_config_fail(item, err, "an item must be text: put it in quotes");
    }
    return true;
}

static bool count(void *self, int64_t *records, sleet_error *err)
{
    (void)err;
    const struct list *list = self;
    *records = (int64_t)list->items->count;
    return true;
}

static bool fetch(void *self, int64_t index, sleet_buf *value, sleet_error *err)
{
    (void)err;
    const struct list *list = self;
    sleet_buf_append_text(value, list->items->items[index].text);
    return true;
}

static bool read_item(void *self, const sleet_record *record, sleet_collector *out, sleet_error *err)
{
    (void)self;
    if (!sleet_is_utf8(record->value))
        return sleet_reject(err, "malformed", "the item is not valid UTF-8");
    sleet_value value = sleet_string(record->value);
    return sleet_emit(out, &value, 1, err);
}

const sleet_spout_type sleet_list_spout = {
    .component =
        {
            .name = "list",
            .help = "Emits each text of a fixed list once.",
            .outputs = outputs,
            .config_size = sizeof(struct list),
            .options = options,
            .declare = declare,
        },
    .read = read_item,
    .count = count,
    .fetch = fetch,
};
