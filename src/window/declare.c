/* Checks a bolt's windows, and tells the topology about them. */
#include <inttypes.h>

#include "window/panes.h"

static bool check(const sleet_windows *windows, sleet_error *err)
{
    const sleet_window_shape *shape = &windows->shape;
    const int64_t lengths[] = {shape->size, shape->slide, shape->offset, shape->lag_ms, windows->max_age_ms};
    for (size_t i = 0; i < SLEET_COUNT(lengths); i++)
        if (lengths[i] < 0 || lengths[i] > SLEET_WINDOW_TIME_MAX / 4)
            return sleet_fail(err, SLEET_ERR_CONFIG, "%" PRId64 " is out of range for a window", lengths[i]);
    if (shape->size == 0)
        return sleet_fail(err, SLEET_ERR_CONFIG, "a window's size must be above 0");
    if (shape->slide > shape->size)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "a window must not slide by more than its size, or some tuples would be in none");
    if (windows->summary_size > SLEET_WINDOW_SUMMARY_BYTES_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "a window's summary has %zu bytes, and the most is %d",
                          windows->summary_size, SLEET_WINDOW_SUMMARY_BYTES_MAX);
    if (shape->size / shape->slide > sleet_panes_overlap_max(windows))
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "%" PRId64 " windows overlap, and a key's state has room for %" PRId64
                          ": slide them further",
                          shape->size / shape->slide, sleet_panes_overlap_max(windows));
    return true;
}

static void add_late_stream(sleet_windows *windows, sleet_setup *setup)
{
    size_t count = 0;
    while (setup->streams && setup->streams[count].name)
        count++;
    sleet_stream *streams = sleet_setup_alloc(setup, count + 2, sizeof *streams);
    for (size_t i = 0; i < count; i++)
        streams[i] = setup->streams[i];
    streams[count] = (sleet_stream){.name = "late", .fields = setup->inputs[0].fields};
    setup->streams = streams;
    windows->late_stream = count;
    windows->late_is_read = sleet_setup_is_read(setup, "late");
}

static void describe(const sleet_windows *windows, sleet_setup *setup)
{
    static const char *const kinds[] = {"time", "session", "count"};
    const sleet_window_shape *shape = &windows->shape;
    sleet_buf line = {0};
    sleet_buf_printf(&line, "%s windows size=%" PRId64 " slide=%" PRId64 " offset=%" PRId64 " bytes=%zu",
                     kinds[shape->kind], shape->size, shape->slide, shape->offset, windows->summary_size);
    if (setup->state_meaning)
        sleet_buf_printf(&line, " %s", setup->state_meaning);
    setup->state_meaning = memcpy(sleet_setup_alloc(setup, line.len + 1, 1), line.data, line.len);
    sleet_buf_free(&line);
}

bool sleet_windows_declare(sleet_windows *windows, sleet_setup *setup, sleet_error *err)
{
    sleet_window_shape *shape = &windows->shape;
    if (shape->slide == 0 || shape->kind == SLEET_WINDOW_SESSION)
        shape->slide = shape->size;
    if (!check(windows, err))
        return sleet_config_locate(setup->entry, err);
    /* Count windows end, rather than start, at each multiple of the slide. */
    if (shape->kind == SLEET_WINDOW_COUNT)
        shape->offset = shape->slide - shape->size % shape->slide;
    add_late_stream(windows, setup);
    describe(windows, setup);
    return true;
}
