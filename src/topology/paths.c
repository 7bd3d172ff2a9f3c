#include "topology/paths.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <sleet/buffer.h>

/* The build defines SLEET_INSTALLED_*: colon-separated folders, seen from the program or the library. */
static const char plugin_folders[] = SLEET_INSTALLED_PLUGINS ":plugins";
static const char topology_folders[] = SLEET_INSTALLED_TOPOLOGIES ":topologies";

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

char *sleet_path_beside(const char *file, const char *path)
{
    if (path[0] == '/')
        return sleet_format("%s", path);
    const char *slash = strrchr(file, '/');
    return slash ? sleet_format("%.*s/%s", (int)(slash - file), file, path) : sleet_format("./%s", path);
}

/* Unlike in PATH, an empty entry does not mean the working directory. */
static char *search(const char *prefix, const char *folders, const char *name, const char *suffix)
{
    while (*(folders += strspn(folders, ":"))) {
        size_t len = strcspn(folders, ":");
        char *path = sleet_format("%s%.*s/%s%s", prefix, (int)len, folders, name, suffix);
        if (is_file(path))
            return path;
        free(path);
        folders += len;
    }
    return NULL;
}

static char *search_shipped(const char *folders, const char *name, const char *suffix)
{
    Dl_info unused;
    struct link_map *object = NULL;
    if (!dladdr1(folders, &unused, (void **)&object, RTLD_DL_LINKMAP))
        return NULL;
    char *self = realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", NULL);
    if (!self)
        return NULL;
    char *prefix = sleet_path_beside(self, "");
    char *path = search(prefix, folders, name, suffix);
    free(prefix);
    free(self);
    return path;
}

char *sleet_find_plugin(const char *name)
{
    const char *folders = secure_getenv("SLEET_PLUGIN_PATH");
    char *path = folders ? search("", folders, name, ".so") : NULL;
    return path ? path : search_shipped(plugin_folders, name, ".so");
}

char *sleet_find_topology(const char *given)
{
    char *path =
        strchr(given, '/') || is_file(given) ? NULL : search_shipped(topology_folders, given, ".yaml");
    return path ? path : sleet_format("%s", given);
}
