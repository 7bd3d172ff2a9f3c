#include "temperature/rulebook.h"

#include <stdatomic.h>

#include <sleet/log.h>

/* The stamp of a file that stands refused, or 0. A process has several books of one file, and says so once.
 */
static _Atomic uint64_t refused_stamp;

bool sleet_rulebook_open(struct rulebook *book, sleet_error *err)
{
    book->watch = sleet_file_watch_start(book->path);
    return sleet_rules_load(&book->rules, book->path, err);
}

void sleet_rulebook_release(struct rulebook *book)
{
    sleet_rules_release(&book->rules);
}

bool sleet_rulebook_reload(struct rulebook *book, const char *use)
{
    if (!sleet_file_watch_is_due(&book->watch, book->path))
        return false;
    struct rules fresh;
    sleet_error err;
    bool loaded = sleet_rules_load(&fresh, book->path, &err);
    bool whole = sleet_file_watch_confirm(&book->watch, book->path);
    if (whole && !loaded && atomic_exchange(&refused_stamp, book->watch.read_stamp) != book->watch.read_stamp)
        sleet_log(SLEET_LOG_ERROR, "the changed rules file is refused, and the old rules stay: %s",
                  err.message);
    if (!whole || !loaded) {
        sleet_rules_release(&fresh);
        return false;
    }
    refused_stamp = 0;
    sleet_rules_release(&book->rules);
    book->rules = fresh;
    sleet_log(SLEET_LOG_INFO, "reloaded the %s from %s", use, book->path);
    return true;
}

bool sleet_rulebook_is_refused(void)
{
    return refused_stamp != 0;
}
