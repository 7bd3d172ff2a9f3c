#include "topology/plugins.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <sleet/plugin.h>

#include "topology/paths.h"

/* Spout and bolt types both start with their component, so one kind of list serves for both. */
typedef const sleet_component_type *type_ref;

static size_t count_types(const type_ref *types)
{
    size_t count = 0;
    while (types && types[count])
        count++;
    return count;
}

static const void *join_types(const void *first, const void *second, const char *kind, sleet_arena *arena,
                              sleet_error *err)
{
    const type_ref *known = first;
    const type_ref *more = second;
    size_t known_count = count_types(known);
    size_t count = known_count + count_types(more);
    type_ref *types = (type_ref *)sleet_arena_alloc(arena, count + 1, sizeof(type_ref));
    for (size_t i = 0; i < count; i++) {
        types[i] = i < known_count ? known[i] : more[i - known_count];
        if (!types[i]->name) {
            sleet_fail(err, SLEET_ERR_CONFIG, "a %s type has no name", kind);
            return NULL;
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(types[earlier]->name, types[i]->name) == 0) {
                sleet_fail(err, SLEET_ERR_CONFIG, "the %s type name \"%s\" is taken", kind, types[i]->name);
                return NULL;
            }
        }
    }
    return (const void *)types;
}

static bool check_callbacks(const sleet_registry *registry, sleet_error *err)
{
    for (const sleet_spout_type *const *spout = registry->spouts; *spout; spout++)
        if (!(*spout)->read || !(*spout)->count != !(*spout)->fetch)
            return sleet_fail(
                err, SLEET_ERR_CONFIG,
                "the spout type \"%s\" needs `read`, and both or neither of `count` and `fetch`",
                (*spout)->component.name);
    for (const sleet_bolt_type *const *bolt = registry->bolts; *bolt; bolt++)
        if (!(*bolt)->execute)
            return sleet_fail(err, SLEET_ERR_CONFIG, "the bolt type \"%s\" needs `execute`",
                              (*bolt)->component.name);
    return true;
}

bool sleet_registry_add(sleet_registry *registry, const sleet_registry *more, sleet_arena *arena,
                        sleet_error *err)
{
    registry->spouts = join_types(registry->spouts, more->spouts, "spout", arena, err);
    registry->bolts = join_types(registry->bolts, more->bolts, "bolt", arena, err);
    return registry->spouts && registry->bolts && check_callbacks(registry, err);
}

static bool is_path(const char *text)
{
    const char *suffix = strrchr(text, '.');
    return strchr(text, '/') || (suffix && strcmp(suffix, ".so") == 0);
}

static bool add_plugin(sleet_registry *registry, sleet_arena *arena, const char *path, sleet_error *err)
{
    if (access(path, R_OK) != 0)
        return sleet_fail(err, SLEET_ERR_CONFIG, "cannot read %s: %s", path, strerror(errno));
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!object)
        return sleet_fail(err, SLEET_ERR_CONFIG, "not a plug-in that Sleet %s can load: %s", SLEET_VERSION,
                          dlerror());
    const sleet_plugin *plugin = dlsym(object, "sleet_this_plugin");
    if (!plugin)
        return sleet_fail(err, SLEET_ERR_CONFIG, "%s is not a plug-in: its source lacks SLEET_PLUGIN(...)",
                          path);
    if (plugin->abi_version != SLEET_ABI_VERSION)
        return sleet_fail(
            err, SLEET_ERR_CONFIG,
            "%s was built for version %u of the plug-in interface, and Sleet %s has version %d; "
            "rebuild it against this Sleet's headers",
            path, plugin->abi_version, SLEET_VERSION, SLEET_ABI_VERSION);
    return sleet_registry_add(registry, &plugin->types, arena, err);
}

static bool load_entry(sleet_registry *registry, sleet_arena *arena, const sleet_config *entry,
                       sleet_error *err)
{
    if (!sleet_config_expect(entry, SLEET_CONFIG_TEXT, err))
        return false;
    char *path =
        is_path(entry->text) ? sleet_path_beside(entry->file, entry->text) : sleet_find_plugin(entry->text);
    if (!path)
        return sleet_config_fail(
            entry, err,
            "plug-in \"%s\": no %s.so in SLEET_PLUGIN_PATH or among Sleet's own plug-ins; "
            "add its folder there, or give a path such as ./%s.so",
            entry->text, entry->text, entry->text);
    bool ok = add_plugin(registry, arena, path, err);
    free(path);
    return ok || sleet_config_fail(entry, err, "plug-in \"%s\": %s", entry->text, err->message);
}

bool sleet_plugins_load(sleet_topology *topology, sleet_registry *registry, sleet_error *err)
{
    const sleet_config *plugins = sleet_config_get(topology->file, "plugins");
    if (!plugins)
        return true;
    if (!sleet_config_expect(plugins, SLEET_CONFIG_LIST, err))
        return false;
    for (size_t i = 0; i < plugins->count; i++)
        if (!load_entry(registry, &topology->arena, &plugins->items[i], err))
            return false;
    return true;
}
