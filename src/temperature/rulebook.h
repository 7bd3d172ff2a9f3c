/* The rules in force: a rules file that is read again when it changes. */
#ifndef SLEET_TEMPERATURE_RULEBOOK_H
#define SLEET_TEMPERATURE_RULEBOOK_H

#include "base/file_watch.h"
#include "temperature/rules.h"

struct rulebook {
    const char *path; /* NULL for the built-in rules. */
    struct rules rules;
    sleet_file_watch watch;
};

#define RULEBOOK_OPTION(config_type, member)                                                                 \
    {                                                                                                        \
        .name = "rules", .type = SLEET_OPTION_STRING,                                                        \
        .offset = offsetof(config_type, member) + offsetof(struct rulebook, path),                           \
        .help = "Path of the rules file. Without it the built-in limits apply."                              \
    }

/* Release `book` whatever the outcome. */
bool sleet_rulebook_open(struct rulebook *book, sleet_error *err);
void sleet_rulebook_release(struct rulebook *book);

/* For a component's `reload`: returns whether the rules changed. `use` names them in the log. */
bool sleet_rulebook_reload(struct rulebook *book, const char *use);

/* Whether the last changed file that this process read was bad. Safe from any thread. */
bool sleet_rulebook_is_refused(void);

#endif
