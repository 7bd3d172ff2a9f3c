/* A record of the forward topic. It is either refused, or applied exactly once. */
#include "engine/outbox.h"
#include "fuzz.h"

static size_t check_outputs(sleet_shard *shard)
{
    sleet_buf outbox = {0};
    sleet_shard_take_outbox(shard, &outbox);
    sleet_outbox_reader reader;
    sleet_outbox_open(&reader, sleet_buf_str(&outbox));
    size_t count = 0;
    for (sleet_output output; sleet_outbox_next(&reader, &output); count++)
        check_output(NULL, &output);
    require(!reader.bytes.failed);
    sleet_buf_free(&outbox);
    return count;
}

static bool deliver(sleet_shard *shard, sleet_str bundle, sleet_error *err)
{
    sleet_input input = {.record.value = bundle, .shard = shard, .forwarded = true};
    return sleet_engine_process(fuzz_engine(), &input, 1, FUZZ_NOW_MS, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sleet_shard *shard = sleet_shard_new(fuzz_engine(), 1);
    sleet_str bundle = {(const char *)data, size};
    sleet_error err;
    if (deliver(shard, bundle, &err)) {
        bool done = false;
        sleet_sweep sweep = {.clock_ms = FUZZ_LATER_MS, .flush = true};
        require(sleet_shard_sweep(shard, &sweep, FUZZ_LATER_MS, SIZE_MAX, &done, &err) && done);
        check_outputs(shard);
        sleet_engine_restart_pending(fuzz_engine());
        require(deliver(shard, bundle, &err) && check_outputs(shard) == 0);
    } else {
        require(err.kind == SLEET_ERR_FATAL);
    }
    sleet_shard_free(shard);
    return 0;
}
