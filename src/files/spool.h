/* Holds batches until a whole file has been seen, and gives them back in either order. All but the last wait
 * in a nameless file under $TMPDIR. */
#ifndef SLEET_FILES_SPOOL_H
#define SLEET_FILES_SPOOL_H

#include <stdio.h>

#include <sleet/buffer.h>

/* Starts zeroed. */
struct spool {
    FILE *file;
    sleet_buf ends; /* One off_t for each batch in the file. */
    sleet_buf last;
    size_t count;
};

/* Leaves `batch` empty. */
bool sleet_spool_add(struct spool *spool, sleet_buf *batch, sleet_error *err);
bool sleet_spool_get(struct spool *spool, size_t index, sleet_buf *batch, sleet_error *err);
void sleet_spool_free(struct spool *spool);

#endif
