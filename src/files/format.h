/* Tells a file's format from how it starts. */
#ifndef SLEET_FILES_FORMAT_H
#define SLEET_FILES_FORMAT_H

#include "files/file.h"
#include "files/header.h"
#include "files/text.h"

struct file_layout {
    sleet_file_format format;
    bool opens_arrays;      /* For SLEET_FILE_JSON. */
    struct columns columns; /* For SLEET_FILE_CSV. */
};

/* Reads no further than it must, so that a pipe flows. Leaves the text at its first record. */
bool sleet_format_find(struct text *text, const sleet_file_options *options, struct file_layout *layout,
                       sleet_error *err);

#endif
