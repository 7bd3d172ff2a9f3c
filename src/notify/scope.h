/* Which alerts a silence or a defrost window is about. */
#ifndef SLEET_NOTIFY_SCOPE_H
#define SLEET_NOTIFY_SCOPE_H

#include "base/pattern.h"
#include "notify/alert.h"

/* Starts zeroed, with the texts that it needs: shell-style patterns, borrowed. NULL matches anything. */
typedef struct sleet_scope {
    const char *device;
    const char *location;
    const char *type;
    struct pattern patterns[3];
} sleet_scope;

void sleet_scope_compile(sleet_scope *scope);
void sleet_scope_release(sleet_scope *scope);
bool sleet_scope_covers(const sleet_scope *scope, const sleet_alert *alert);

#endif
