/* Lines of input through the decoder, the validation and every bolt. No record may stop its partition. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sleet_local *local = sleet_local_new(fuzz_topology(), "fuzz", check_output, NULL);
    sleet_error err;
    int64_t now_ms = FUZZ_NOW_MS;
    for (size_t at = 0; at < size;) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        size_t len = end ? (size_t)(end - data) - at : size - at;
        /* A copy of exactly its size, so that reading past a record is caught. */
        char *line = memcpy(sleet_alloc(len, 1), data + at, len);
        sleet_record record = {.value = {line, len}, .offset = (int64_t)at, .partition = line[0] == ' '};
        require(sleet_local_feed(local, &record, 1, now_ms, &err));
        if (len == 0)
            require(sleet_local_advance(local, now_ms += 600000, &err));
        free(line);
        at += len + 1;
    }
    require(sleet_local_finish(local, now_ms, &err));
    sleet_local_free(local);
    return 0;
}
