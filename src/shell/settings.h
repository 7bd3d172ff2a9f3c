/* A shell bolt's options, and what follows from them. */
#ifndef SLEET_SHELL_SETTINGS_H
#define SLEET_SHELL_SETTINGS_H

#include <jansson.h>

#include <sleet/setup.h>

#include "shell/process.h"

typedef struct shell_settings {
    const sleet_config *arguments, *outputs, *streams, *conf;
    const char *directory;
    sleet_pairs env;
    int64_t timeout_ms;
    int64_t start_timeout_ms;
    int64_t attempts;

    shell_command command;
    size_t child_count;
    size_t *opened;    /* Children so far, which numbers them. */
    sleet_setup setup; /* As `declare` left it. */
} shell_settings;

extern const sleet_option shell_options[];

bool shell_declare(void *config, sleet_setup *setup, sleet_error *err);

#endif
