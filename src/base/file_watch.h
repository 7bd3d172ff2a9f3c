/* Notices that a file has changed and come to rest. Half a file can be valid, so only then does it count. */
#ifndef SLEET_BASE_FILE_WATCH_H
#define SLEET_BASE_FILE_WATCH_H

#include <stdbool.h>
#include <stdint.h>

/* Stamps of the file, never 0: when it was last read, whatever came of that, and when it was last looked at.
 */
typedef struct sleet_file_watch {
    uint64_t read_stamp;
    uint64_t seen_stamp;
} sleet_file_watch;

/* Call it before the first read. A NULL `path` never changes. */
sleet_file_watch sleet_file_watch_start(const char *path);

/* Whether the file should be read: it has changed since the last read, but not since the last call. */
bool sleet_file_watch_is_due(sleet_file_watch *watch, const char *path);

/* Call it after that read. False if the file changed meanwhile, so that the read must be ignored. */
bool sleet_file_watch_confirm(sleet_file_watch *watch, const char *path);

#endif
