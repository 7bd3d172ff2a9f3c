#include "files/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char *directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : P_tmpdir;
}

static bool fail_file(sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL, "cannot keep a working copy in %s: %s; set TMPDIR", directory(),
                      strerror(errno));
}

static bool create_file(struct spool *spool, sleet_error *err)
{
    char *path = sleet_format("%s/sleet-XXXXXX", directory());
    int fd = mkstemp(path);
    bool ok = (fd >= 0 && unlink(path) == 0 && (spool->file = fdopen(fd, "w+"))) || fail_file(err);
    free(path);
    return ok;
}

bool sleet_spool_add(struct spool *spool, sleet_buf *batch, sleet_error *err)
{
    if (batch->len == 0)
        return true;
    if (spool->count) {
        if (!spool->file && !create_file(spool, err))
            return false;
        if (fwrite(spool->last.data, spool->last.len, 1, spool->file) != 1)
            return fail_file(err);
        off_t end = ftello(spool->file);
        sleet_buf_append(&spool->ends, &end, sizeof end);
    }
    sleet_buf spare = spool->last;
    spool->last = *batch;
    spool->count++;
    *batch = spare;
    batch->len = 0;
    return true;
}

bool sleet_spool_get(struct spool *spool, size_t index, sleet_buf *batch, sleet_error *err)
{
    batch->len = 0;
    if (index + 1 == spool->count) {
        sleet_buf_append(batch, spool->last.data, spool->last.len);
        return true;
    }
    const off_t *ends = (const void *)spool->ends.data;
    off_t start = index ? ends[index - 1] : 0;
    size_t len = (size_t)(ends[index] - start);
    if (fseeko(spool->file, start, SEEK_SET) != 0 ||
        fread(sleet_buf_reserve(batch, len), len, 1, spool->file) != 1)
        return fail_file(err);
    batch->len = len;
    return true;
}

void sleet_spool_free(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    sleet_buf_free(&spool->ends);
    sleet_buf_free(&spool->last);
}
