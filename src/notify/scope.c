#include "notify/scope.h"

void sleet_scope_compile(sleet_scope *scope)
{
    const char *texts[] = {scope->device, scope->location, scope->type};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        scope->patterns[i] = sleet_pattern_compile(texts[i] ? texts[i] : "*");
}

void sleet_scope_release(sleet_scope *scope)
{
    for (size_t i = 0; i < SLEET_COUNT(scope->patterns); i++)
        sleet_pattern_release(&scope->patterns[i]);
}

bool sleet_scope_covers(const sleet_scope *scope, const sleet_alert *alert)
{
    return sleet_pattern_matches(&scope->patterns[0], alert->device) &&
           sleet_pattern_matches(&scope->patterns[1], alert->location) &&
           sleet_pattern_matches(&scope->patterns[2], alert->type);
}
