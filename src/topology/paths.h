/* Finds files by name. Sleet's own are found from where its code lies, so an installation can be moved. */
#ifndef SLEET_TOPOLOGY_PATHS_H
#define SLEET_TOPOLOGY_PATHS_H

/* NAME.so in a folder of SLEET_PLUGIN_PATH or among the shipped plug-ins, or NULL. Release with free(). */
char *sleet_find_plugin(const char *name);

/* `given` itself, unless it is no file and is the name of a shipped topology. Release with free(). */
char *sleet_find_topology(const char *given);

/* `path` as seen from the folder that holds `file`. The result has a slash. Release with free(). */
char *sleet_path_beside(const char *file, const char *path);

#endif
