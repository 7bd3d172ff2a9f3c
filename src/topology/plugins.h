/* The types that a topology may name: those it was given, and those of its plug-ins. */
#ifndef SLEET_TOPOLOGY_PLUGINS_H
#define SLEET_TOPOLOGY_PLUGINS_H

#include "topology/topology.h"

/* Adds the types of the plug-ins that the file lists to `registry`. A plug-in is never unloaded. */
bool sleet_plugins_load(sleet_topology *topology, sleet_registry *registry, sleet_error *err);

/* Replaces the registry's lists with longer ones in the arena. A list of either registry may be NULL. Fails
 * if a type of `more` is incomplete or its name is taken. */
bool sleet_registry_add(sleet_registry *registry, const sleet_registry *more, sleet_arena *arena,
                        sleet_error *err);

#endif
