#include "temperature/rulebook.h"

#include <sys/stat.h>

#include <sleet/log.h>

#include "base/hash.h"

/* It follows symbolic links, which is how a ConfigMap changes. A missing file has a stamp too. */
static uint64_t stamp_of(const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return 0;
    const int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                             file.st_ctim.tv_nsec};
    return sleet_hash((sleet_str){(const char *)facts, sizeof facts}, 0);
}

bool sleet_rulebook_open(struct rulebook *book, sleet_error *err)
{
    book->read_stamp = book->seen_stamp = stamp_of(book->path);
    return sleet_rules_load(&book->rules, book->path, err);
}

void sleet_rulebook_release(struct rulebook *book)
{
    sleet_rules_release(&book->rules);
}

/* Half a file can be valid YAML, so a file counts only once it has stopped changing. */
static bool is_at_rest(struct rulebook *book)
{
    uint64_t before = book->seen_stamp;
    book->seen_stamp = stamp_of(book->path);
    return book->seen_stamp == before;
}

bool sleet_rulebook_reload(struct rulebook *book, const char *use)
{
    if (!is_at_rest(book) || book->seen_stamp == book->read_stamp)
        return false;
    struct rules fresh;
    sleet_error err;
    bool loaded = sleet_rules_load(&fresh, book->path, &err);
    bool whole = is_at_rest(book);
    if (whole)
        book->read_stamp = book->seen_stamp;
    if (whole && !loaded)
        sleet_log(SLEET_LOG_ERROR, "the changed rules file is refused, and the old %s stay: %s", use,
                  err.message);
    if (!whole || !loaded) {
        sleet_rules_release(&fresh);
        return false;
    }
    sleet_rules_release(&book->rules);
    book->rules = fresh;
    sleet_log(SLEET_LOG_INFO, "reloaded the %s from %s", use, book->path);
    return true;
}
