#include "base/file_watch.h"

#include <sys/stat.h>

#include "base/hash.h"

/* It follows symbolic links, which is how a ConfigMap changes. A missing file has a stamp too. */
static uint64_t stamp_of(const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return 1;
    const int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                             file.st_ctim.tv_nsec};
    return sleet_hash((sleet_str){(const char *)facts, sizeof facts}, 0) | 1;
}

static bool is_at_rest(sleet_file_watch *watch, const char *path)
{
    uint64_t before = watch->seen_stamp;
    watch->seen_stamp = stamp_of(path);
    return watch->seen_stamp == before;
}

sleet_file_watch sleet_file_watch_start(const char *path)
{
    uint64_t stamp = stamp_of(path);
    return (sleet_file_watch){stamp, stamp};
}

bool sleet_file_watch_is_due(sleet_file_watch *watch, const char *path)
{
    return is_at_rest(watch, path) && watch->seen_stamp != watch->read_stamp;
}

bool sleet_file_watch_confirm(sleet_file_watch *watch, const char *path)
{
    if (!is_at_rest(watch, path))
        return false;
    watch->read_stamp = watch->seen_stamp;
    return true;
}
