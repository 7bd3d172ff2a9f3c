/* A plug-in is a shared object that adds spout and bolt types to the topologies that list it. It links to no
 * library of Sleet's: the program that loads it supplies the functions. */
#ifndef SLEET_PLUGIN_H
#define SLEET_PLUGIN_H

#include <sleet/topology.h>

/* Raised whenever a public struct or function changes in a way that compiled code would notice. */
#define SLEET_ABI_VERSION 1

typedef struct sleet_plugin {
    uint32_t abi_version; /* First, in every version. */
    sleet_registry types; /* Either list may be NULL. */
} sleet_plugin;

/* Once in a plug-in, outside any function: SLEET_PLUGIN(.bolts = SLEET_BOLTS(&first, &second)); */
#define SLEET_PLUGIN(...)                                                                                    \
    __attribute__((visibility("default")))                                                                   \
    const sleet_plugin sleet_this_plugin = {SLEET_ABI_VERSION, {__VA_ARGS__}}

#define SLEET_SPOUTS(...) ((const sleet_spout_type *const[]){__VA_ARGS__, NULL})
#define SLEET_BOLTS(...) ((const sleet_bolt_type *const[]){__VA_ARGS__, NULL})

#endif
