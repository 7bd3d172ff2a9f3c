#include "files/cells.h"

#include "base/text.h"

#define GROW_BYTES (64 << 10)

static void add_cell(void *bytes, size_t len, void *context)
{
    struct cells *cells = context;
    sleet_str cell = trim((sleet_str){bytes, len});
    sleet_buf_append(&cells->text, cell.data, cell.len);
    sleet_buf_append(&cells->ends, &cells->text.len, sizeof cells->text.len);
    cells->count++;
    if (cell.len)
        cells->filled_count = cells->count;
}

static void end_row(int byte, void *context)
{
    (void)byte;
    ((struct cells *)context)->open = false;
}

void sleet_cells_init(struct cells *cells)
{
    *cells = (struct cells){0};
    csv_init(&cells->parser, 0);
    csv_set_blk_size(&cells->parser, GROW_BYTES);
}

void sleet_cells_free(struct cells *cells)
{
    csv_free(&cells->parser);
    sleet_buf_free(&cells->text);
    sleet_buf_free(&cells->ends);
}

static bool parse(struct cells *cells, sleet_str line, unsigned char options)
{
    csv_set_opts(&cells->parser, CSV_REPALL_NL | options);
    return csv_parse(&cells->parser, line.data, line.len, add_cell, end_row, cells) == line.len &&
           csv_parse(&cells->parser, "\n", 1, add_cell, end_row, cells) == 1;
}

void sleet_cells_split(struct cells *cells, sleet_str line, char separator)
{
    if (cells->open)
        csv_fini(&cells->parser, NULL, NULL, NULL);
    cells->text.len = cells->ends.len = cells->count = cells->filled_count = 0;
    cells->open = true;
    csv_set_delim(&cells->parser, (unsigned char)separator);
    parse(cells, line, 0);
}

bool sleet_cells_continue(struct cells *cells, sleet_str line)
{
    return parse(cells, line, CSV_STRICT);
}

sleet_str sleet_cell(const struct cells *cells, size_t index)
{
    if (index >= cells->count)
        return (sleet_str){"", 0};
    const size_t *ends = (const void *)cells->ends.data;
    size_t start = index ? ends[index - 1] : 0;
    return (sleet_str){cells->text.data + start, ends[index] - start};
}

sleet_str sleet_skip_spaces(sleet_str text)
{
    while (take_prefix(&text, " ") || take_prefix(&text, "\u00A0") || take_prefix(&text, "\u202F"))
        continue;
    return text;
}
