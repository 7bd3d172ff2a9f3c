#include "files/format.h"

#include "avro/container.h"
#include "base/text.h"

/* The header must be within both. */
#define TITLE_LINES_MAX 20000
#define TITLE_BYTES_MAX (4 << 20)

/* Moves `at` to the next byte that is not white space. `byte` is 0 when there is none near. */
static bool peek(struct text *text, size_t *at, char *byte, sleet_error *err)
{
    for (*byte = '\0'; *at < TITLE_BYTES_MAX; ++*at) {
        while (*at == text->bytes.len && !text->ended)
            if (!sleet_text_fill(text, err))
                return false;
        if (*at == text->bytes.len)
            break;
        if (!is_space(text->bytes.data[*at])) {
            *byte = text->bytes.data[*at];
            break;
        }
    }
    return true;
}

/* Whether the line that starts at `start` is JSON by itself, and where it ends. */
static bool is_json_line(struct text *text, size_t start, size_t *end, bool *whole, sleet_error *err)
{
    const char *found = NULL;
    for (*end = start; !(found = memchr(text->bytes.data + *end, '\n', text->bytes.len - *end));) {
        *end = text->bytes.len;
        if (text->ended || *end > text->line_bytes_max)
            break;
        if (!sleet_text_fill(text, err))
            return false;
    }
    if (found)
        *end = (size_t)(found - text->bytes.data);
    sleet_json_reader *reader = sleet_json_reader_new(NULL, 0);
    *whole = sleet_json_is_valid(reader, (sleet_str){text->bytes.data + start, *end - start});
    sleet_json_reader_free(reader);
    return true;
}

/* Sets the format only for JSON that is not one message a line. */
static bool find_json(struct text *text, const struct shape *shape, struct file_layout *layout,
                      sleet_error *err)
{
    size_t start = 0;
    char first = '\0';
    if (!peek(text, &start, &first, err))
        return false;
    if (first != '[' && first != '{')
        return true;
    size_t next = start + 1;
    char second = '\0';
    if (!peek(text, &next, &second, err))
        return false;
    layout->opens_arrays = !shape || !sleet_shape_takes_arrays(shape) || second == '[';

    bool spread = memchr(text->bytes.data + start, '\n', next - start) != NULL;
    if (first == '{' ? !spread || second != '"' : !second || !strchr("{[]", second))
        return true;
    size_t end = 0;
    bool whole = false;
    char following = '\0';
    if (!is_json_line(text, start, &end, &whole, err) ||
        (whole && layout->opens_arrays && !peek(text, &end, &following, err)))
        return false;
    if (layout->format == SLEET_FILE_AUTO)
        layout->format = whole && (following || !layout->opens_arrays) ? SLEET_FILE_LINES : SLEET_FILE_JSON;
    return true;
}

static bool looks_like_message(sleet_str line, const struct shape *shape)
{
    if (!take_prefix(&line, "["))
        return take_prefix(&line, "{");
    return take_prefix(&line, "{") || (sleet_shape_takes_arrays(shape) && memchr(line.data, ',', line.len));
}

/* Stops at a header or, unless a table was asked for, at a line of JSON. */
static bool search_lines(struct text *text, struct header_search *search, struct cells *cells,
                         struct file_layout *layout, sleet_error *err)
{
    while (text->line < TITLE_LINES_MAX && text->used < TITLE_BYTES_MAX) {
        size_t start = text->used;
        sleet_str line;
        if (!sleet_text_line(text, &line)) {
            if (text->ended)
                break;
            if (!sleet_text_fill(text, err))
                return false;
            continue;
        }
        line = (sleet_str){line.data, line.len < text->line_bytes_max ? line.len : text->line_bytes_max};
        if (layout->format == SLEET_FILE_AUTO && looks_like_message(trim(line), search->shape)) {
            layout->format = SLEET_FILE_LINES;
            break;
        }
        if (!sleet_header_try(search, cells, line, text->line, err))
            return false;
        if (!search->found)
            continue;
        if (search->columns.unnamed) {
            text->used = start;
            text->line--;
        }
        break;
    }
    return true;
}

static bool find_table(struct text *text, const struct shape *shape, struct file_layout *layout,
                       sleet_error *err)
{
    struct header_search search = {.shape = shape};
    struct cells cells;
    sleet_cells_init(&cells);
    text->lone_returns = text->held = true;
    bool ok = search_lines(text, &search, &cells, layout, err);
    text->held = false;
    sleet_cells_free(&cells);
    if (!ok)
        return false;

    if (search.found) {
        layout->format = SLEET_FILE_CSV;
        layout->columns = search.columns;
        return true;
    }
    if (layout->format != SLEET_FILE_LINES && search.best_score) {
        *err = search.best_problem;
        return false;
    }
    text->lone_returns = false;
    sleet_text_rewind(text);
    return layout->format != SLEET_FILE_CSV ||
           sleet_fail(err, SLEET_ERR_FATAL, "no line has cells apart by commas, semicolons, tabs or bars");
}

bool sleet_format_find(struct text *text, const sleet_file_options *options, struct file_layout *layout,
                       sleet_error *err)
{
    const struct shape *shape = options->shape;
    *layout = (struct file_layout){.format = options->format};
    sleet_str start = text_rest(text);
    if (layout->format == SLEET_FILE_AUTO && take_prefix(&start, SLEET_AVRO_MAGIC))
        layout->format = SLEET_FILE_AVRO;
    if (layout->format == SLEET_FILE_AUTO && shape &&
        (take_prefix(&start, "PK\x03\x04") || take_prefix(&start, "\x1F\x8B")))
        return sleet_fail(err, SLEET_ERR_FATAL,
                          "it is an archive or a workbook: unpack it, or save it as CSV");
    if (layout->format == SLEET_FILE_CSV && !shape)
        return sleet_fail(
            err, SLEET_ERR_CONFIG,
            "--input-format csv is for readings, and this input has no temperature_reading bolt");

    /* Other topologies get their lines as they are, whatever those look like. */
    if (layout->format == SLEET_FILE_JSON || (layout->format == SLEET_FILE_AUTO && shape))
        if (!find_json(text, shape, layout, err))
            return false;
    if (layout->format == SLEET_FILE_CSV || (layout->format == SLEET_FILE_AUTO && shape))
        if (!find_table(text, shape, layout, err))
            return false;
    if (layout->format == SLEET_FILE_AUTO)
        layout->format = SLEET_FILE_LINES;
    return true;
}
