/* What a reader takes from a file at a time. */
#ifndef SLEET_FILES_ITEM_H
#define SLEET_FILES_ITEM_H

#include <stdint.h>

#include <sleet/buffer.h>

struct item {
    int64_t line;       /* Where it starts. */
    sleet_str value;    /* `data` is NULL when the text's buffer holds no more. */
    sleet_str original; /* The file's own text, if `value` is not. */
};

#endif
