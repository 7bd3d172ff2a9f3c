/* YAML files as trees that remember their lines, with ${VAR} and ${VAR:-default} replaced in every value.
 * All errors here are SLEET_ERR_CONFIG and start with "FILE:LINE: ", or "FILE: " when it cannot be read. */
#ifndef SLEET_CONFIG_H
#define SLEET_CONFIG_H

#include <sleet/option.h>

#define SLEET_CONFIG_BYTES_MAX (16 << 20)
#define SLEET_CONFIG_DEPTH_MAX 32

typedef enum sleet_config_kind {
    SLEET_CONFIG_TEXT, /* A YAML null is empty text. */
    SLEET_CONFIG_LIST,
    SLEET_CONFIG_MAP,
} sleet_config_kind;

typedef struct sleet_config {
    sleet_config_kind kind;
    const char *file;
    size_t line;                      /* Its key's, when it has one. */
    const char *name;                 /* Its key, when its parent is a map. */
    const char *text;                 /* Empty for a list or a map. */
    const struct sleet_config *items; /* Of a list or a map, in the file's order. */
    size_t count;
    sleet_pairs pairs; /* A map's items whose text is not empty. */
} sleet_config;

/* Returns the root, which owns the whole tree. An empty file is an empty map. */
sleet_config *sleet_config_load(const char *path, sleet_error *err);
sleet_config *sleet_config_parse(const char *file_name, sleet_str text, sleet_error *err);
void sleet_config_free(sleet_config *root);

/* NULL when `map` is NULL, or the key is absent or its value is empty text. */
const sleet_config *sleet_config_get(const sleet_config *map, const char *name);

/* Fails with the node's file and line. Returns false. */
bool sleet_config_fail(const sleet_config *node, sleet_error *err, const char *format, ...)
    SLEET_PRINTF(3, 4);

/* Puts the node's file and line before an error that has none. Returns false. */
bool sleet_config_locate(const sleet_config *node, sleet_error *err);

bool sleet_config_expect(const sleet_config *node, sleet_config_kind kind, sleet_error *err);
bool sleet_config_f64(const sleet_config *node, double *value, sleet_error *err);
bool sleet_config_duration(const sleet_config *node, int64_t *ms, sleet_error *err);

/* The position of a node's text among `names`, which end with NULL. The error suggests the nearest. */
bool sleet_choose(const sleet_config *node, const char *const *names, size_t *position, sleet_error *err);

/* Fills `target` from a map. A key that is neither an option nor in `other_keys` (NULL-terminated, or NULL)
 * is an error. Field and topic options need a topology and are not allowed here. A NULL map is an empty one.
 * An option that is unset and has no default leaves its place as it was. */
bool sleet_config_apply(const sleet_config *map, const sleet_option *options, const char *const *other_keys,
                        void *target, sleet_error *err);

/* The text form of SLEET_OPTION_DURATION. The error names no file. */
bool sleet_parse_duration(const char *text, int64_t *ms, sleet_error *err);

#endif
