#include "files/rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/wire.h"

/* Far from any clock change, so that a repeated local time is its first occurrence. */
#define LONG_AGO_MS TIMESTAMP_MIN_MS
#define EVERY_ORDER (~0U)
#define COUNT_AS_MS_MAX (HOUR_MS * 24 * 365) /* A smaller number is a count or a sum, not a time in 1970. */

struct table {
    const struct shape *shape;
    struct columns columns;
    struct zone zone; /* Borrows from the shape's. */
    struct cells cells;
    sleet_buf lines; /* Of the current row. */
    int64_t first_line;
    sleet_buf packed;
    sleet_buf scratch;

    uint64_t rows;
    int64_t footer_line; /* From here on, lines are notes. 0 for none. */
    uint64_t asides;     /* Rows left out: summaries, decoration and repeats of the header. */
    int64_t first_aside_line;
    bool has_points;      /* In a temperature, so that a comma there may mark thousands. */
    bool has_local_times; /* Judged by the first. */
    unsigned orders;      /* A bit for each date order that fits all rows so far. */
    sleet_buf doubt;      /* Names the first date that could be read in two ways. */
};

struct table *sleet_rows_new(const struct shape *shape, const struct columns *columns)
{
    struct table *table = sleet_alloc(1, sizeof *table);
    table->shape = shape;
    table->columns = *columns;
    table->zone = columns->has_offset ? (struct zone){.first_offset_ms = columns->offset_ms} : shape->zone;
    table->orders = shape->dates == DATES_UNSET ? EVERY_ORDER : 1U << shape->dates;
    sleet_cells_init(&table->cells);
    return table;
}

void sleet_rows_free(struct table *table)
{
    if (!table)
        return;
    sleet_cells_free(&table->cells);
    sleet_buf_free(&table->lines);
    sleet_buf_free(&table->packed);
    sleet_buf_free(&table->scratch);
    sleet_buf_free(&table->doubt);
    free(table);
}

static enum date_order date_order(const struct table *table)
{
    return (enum date_order)__builtin_ctz(table->orders);
}

static bool read_time(const struct table *table, sleet_str text, int64_t near_ms, int64_t *at_ms)
{
    return sleet_date_parse(text, date_order(table), &table->zone, near_ms, at_ms);
}

static bool survey_date(struct table *table, sleet_str date, sleet_error *err)
{
    unsigned orders = table->shape->dates == DATES_UNSET ? sleet_date_orders(date) : 0;
    if (orders == 0)
        return true;
    if (table->doubt.len == 0)
        sleet_buf_printf(&table->doubt, "line %" PRId64 ": \"%.*s\"", table->first_line, excerpt_len(date),
                         date.data);
    table->orders &= orders;
    return table->orders ||
           sleet_fail(err, SLEET_ERR_FATAL,
                      "line %" PRId64 ": \"%.*s\" is not in the order of the dates above it: say which is "
                      "meant with --dates",
                      table->first_line, excerpt_len(date), date.data);
}

/* A second line of the header, which only gives units. */
static bool take_units(struct table *table)
{
    sleet_str name;
    enum unit unit =
        sleet_heading_unit(sleet_cell(&table->cells, table->columns.of[READING_TEMPERATURE]), &name);
    if (unit == UNIT_UNKNOWN || name.len)
        return false;
    table->columns.unit = unit;
    return true;
}

static bool needs_no_time_of_day(sleet_str date)
{
    sleet_json_value number;
    return memchr(date.data, ':', date.len) ||
           (date.len != strlen("20260403") && sleet_json_parse_number(date, &number));
}

static sleet_str timestamp_text(struct table *table)
{
    sleet_str date = sleet_cell(&table->cells, table->columns.of[READING_TIMESTAMP]);
    if (table->columns.time_of_day == NO_COLUMN ||
        (table->columns.time_of_day_is_guessed && needs_no_time_of_day(date)))
        return date;
    sleet_str time = sleet_cell(&table->cells, table->columns.time_of_day);
    if (!date.len || !time.len)
        return sleet_str_of("");
    table->scratch.len = 0;
    sleet_buf_append(&table->scratch, date.data, date.len);
    sleet_buf_append_text(&table->scratch, " ");
    sleet_buf_append(&table->scratch, time.data, time.len);
    return sleet_buf_str(&table->scratch);
}

static bool is_dated(struct table *table)
{
    sleet_str time = timestamp_text(table);
    int64_t at_ms = 0;
    return sleet_date_orders(time) ||
           (read_time(table, time, LONG_AGO_MS, &at_ms) && llabs(at_ms) > COUNT_AS_MS_MAX);
}

/* Such as "Signature: 12ab", "Signed:,yes" or "# end". */
static bool is_note(struct table *table)
{
    sleet_str text = sleet_cell(&table->cells, 0);
    if (!text.len || (text.data[0] != '#' && !isalpha((unsigned char)text.data[0])))
        return false;
    const char *colon = memchr(text.data, ':', text.len);
    if (table->cells.filled_count == 1)
        return text.data[0] == '#' || colon;
    return colon && (colon == text.data + text.len - 1 || colon[1] == ' ') && !is_dated(table);
}

/* Such as "Total,,33" or ",Max. temperature,8". */
static bool is_summary(struct table *table)
{
    static const char *const labels[] = {"total",   "totals",  "subtotal", "sum",  "summary",
                                         "count",   "average", "avg",      "mean", "min",
                                         "minimum", "max",     "maximum",  "mkt",  "end"};
    sleet_str text = {0};
    for (size_t i = 0; !text.len; i++)
        text = sleet_cell(&table->cells, i);
    size_t len = 0;
    while (len < text.len && isalpha((unsigned char)text.data[len]))
        len++;
    if (len == 0 || (len < text.len && !strchr(" .:", text.data[len])))
        return false;
    for (size_t i = 0; i < SLEET_COUNT(labels); i++)
        if (strlen(labels[i]) == len && strncasecmp(text.data, labels[i], len) == 0)
            return !is_dated(table);
    return false;
}

/* Such as "-----,-----", "# battery changed", or the byte that ends a DOS file. */
static bool is_decoration(struct table *table)
{
    sleet_str line = sleet_buf_str(&table->lines);
    if (take_prefix(&line, "# "))
        return !is_dated(table);
    while (line.len && strchr("-=_*`+:|,; \t\x1A", line.data[0]))
        line = after(line, 1);
    return line.len == 0;
}

/* As a reject, such a row would pass for a sensor's fault. */
static bool take_aside(struct table *table)
{
    const struct columns *columns = &table->columns;
    if (!is_summary(table) && !is_decoration(table) &&
        (columns->unnamed || sleet_hash(sleet_buf_str(&table->lines), 0) != columns->line_hash))
        return false;
    if (table->asides++ == 0)
        table->first_aside_line = table->first_line;
    return true;
}

/* Packs the count of the cells, then each field's. */
static bool survey_row(struct table *table, struct course *course, sleet_error *err)
{
    const struct cells *cells = &table->cells;
    struct columns *columns = &table->columns;
    /* Some loggers end every row, but not the header, with a separator. */
    if (table->rows++ == 0 && cells->filled_count <= columns->count && cells->count > columns->count)
        columns->count = cells->count;
    if (!is_note(table))
        table->footer_line = 0;
    else if (!table->footer_line)
        table->footer_line = table->first_line;

    sleet_str time = timestamp_text(table);
    table->packed.len = 0;
    wire_put_varint(&table->packed, cells->count);
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        wire_put_str(&table->packed,
                     field == READING_TIMESTAMP ? time : sleet_cell(cells, columns->of[field]));
    if (cells->count > columns->count)
        return true;

    sleet_json_value number;
    sleet_str temperature = sleet_cell(cells, columns->of[READING_TEMPERATURE]);
    table->has_points = table->has_points || (memchr(temperature.data, '.', temperature.len) &&
                                              sleet_json_parse_number(temperature, &number));
    enum date_order assumed = date_order(table);
    if (!survey_date(table, time, err))
        return false;
    if (date_order(table) != assumed)
        sleet_course_forget_times(course);
    int64_t at_ms = 0;
    if (!read_time(table, time, LONG_AGO_MS, &at_ms))
        return true;
    if (course->devices.count == 0) {
        int64_t elsewhere_ms = 0;
        sleet_date_parse(time, date_order(table), &(struct zone){.first_offset_ms = 1}, 0, &elsewhere_ms);
        table->has_local_times = elsewhere_ms != at_ms;
    }
    sleet_course_step(course, sleet_course_find(course, sleet_cell(cells, columns->of[READING_DEVICE])),
                      at_ms);
    return true;
}

static bool fail_quote(const struct table *table, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL, "line %" PRId64 ": a quote is not closed", table->first_line);
}

bool sleet_rows_next(struct table *table, struct text *text, struct course *course, struct item *item,
                     sleet_error *err)
{
    struct cells *cells = &table->cells;
    for (sleet_str line; sleet_text_line(text, &line);) {
        if (cells->open) {
            if (!sleet_cells_continue(cells, line))
                return fail_quote(table, err);
            sleet_buf_append_text(&table->lines, "\n");
        } else {
            table->first_line = text->line;
            table->lines.len = 0;
            sleet_cells_split(cells, line, table->columns.separator);
        }
        sleet_buf_append(&table->lines, line.data, line.len);
        if (table->lines.len > text->line_bytes_max)
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "line %" PRId64
                              ": the row is larger than max_record_bytes, or a quote is not closed",
                              table->first_line);
        if (cells->open || cells->filled_count == 0 || (table->rows == 0 && take_units(table)) ||
            take_aside(table))
            continue;
        if (!survey_row(table, course, err))
            return false;
        *item = (struct item){table->first_line, sleet_buf_str(&table->packed), sleet_buf_str(&table->lines)};
        return true;
    }
    return !text->ended || !cells->open || fail_quote(table, err);
}

static void log_decisions(const struct table *table, const char *name)
{
    if (table->has_local_times && !table->columns.has_offset && !table->zone.change_count &&
        !table->zone.first_offset_ms)
        sleet_log(SLEET_LOG_INFO, "%s: its times have no offset and are read as UTC; see --timezone", name);
    if (table->doubt.len)
        sleet_log(SLEET_LOG_INFO, "%s: its dates only fit --dates %s", name,
                  sleet_date_order_names[date_order(table)]);
    if (table->columns.unit != UNIT_UNKNOWN)
        sleet_log(SLEET_LOG_INFO, "%s: its header gives temperatures in %s", name,
                  sleet_unit_name(table->columns.unit));
    if (table->asides)
        sleet_log(SLEET_LOG_INFO,
                  "%s: %" PRIu64
                  " rows of totals, headings or comments are left out, the first on line %" PRId64,
                  name, table->asides, table->first_aside_line);
    if (table->footer_line)
        sleet_log(SLEET_LOG_INFO, "%s: the notes below the table, from line %" PRId64 ", are left out", name,
                  table->footer_line);
}

bool sleet_rows_settle(struct table *table, const char *name, sleet_error *err)
{
    if (table->doubt.len && __builtin_popcount(table->orders) > 1) {
        table->scratch.len = 0;
        for (unsigned order = 0; sleet_date_order_names[order]; order++)
            if (table->orders >> order & 1)
                sleet_buf_printf(&table->scratch, "%s--dates %s", table->scratch.len ? " or " : "",
                                 sleet_date_order_names[order]);
        return sleet_fail(err, SLEET_ERR_FATAL, "%s is ambiguous, and no other date settles it: give %s",
                          sleet_buf_text(&table->doubt), sleet_buf_text(&table->scratch));
    }
    const struct columns *columns = &table->columns;
    if (columns->unit_line && columns->unit == UNIT_UNKNOWN && columns->of[RECORD_UNIT] == NO_COLUMN &&
        !table->shape->default_is_stated[RECORD_UNIT])
        return sleet_fail(err, SLEET_ERR_FATAL,
                          "line %" PRId64
                          " suggests that it is not in Celsius: give --default unit=F, K or C",
                          columns->unit_line);
    log_decisions(table, name);
    return true;
}

static bool is_decimal_comma(const struct table *table, sleet_str rest)
{
    size_t end = 1;
    while (end < rest.len && isdigit((unsigned char)rest.data[end]))
        end++;
    return rest.data[0] == ',' && (!table->has_points || end != strlen(",000"));
}

/* Respells "−4,5 °C" as "-4.5" and a unit. What is no number stays as it is, to be rejected. */
static void tidy_temperature(struct table *table, sleet_str *texts)
{
    sleet_str rest = sleet_skip_spaces(texts[READING_TEMPERATURE]);
    sleet_buf *digits = &table->scratch;
    digits->len = 0;
    if (take_prefix(&rest, "−") || take_prefix(&rest, "–"))
        sleet_buf_append_text(digits, "-");
    for (; rest.len && rest.data[0] && strchr("0123456789.,-+eE", rest.data[0]); rest = after(rest, 1))
        sleet_buf_append(digits, is_decimal_comma(table, rest) ? "." : rest.data, 1);
    rest = sleet_skip_spaces(rest);
    if (sleet_str_equal(rest, sleet_str_of("°")))
        rest.len = 0;

    sleet_json_value number;
    enum unit unit = rest.len ? sleet_unit_parse(trim(rest)) : table->columns.unit;
    if ((rest.len && unit == UNIT_UNKNOWN) || !sleet_json_parse_number(sleet_buf_str(digits), &number))
        return;
    texts[READING_TEMPERATURE] = sleet_buf_str(digits);
    if (unit != UNIT_UNKNOWN && (rest.len || texts[RECORD_UNIT].len == 0))
        texts[RECORD_UNIT] = sleet_str_of(sleet_unit_name(unit));
}

/* When the clocks go back, the rows' order tells the two passes of the repeated hour apart. */
static bool place_time(const struct table *table, const sleet_str *texts, struct course *course,
                       int64_t *at_ms)
{
    if (!read_time(table, texts[READING_TIMESTAMP], LONG_AGO_MS, at_ms))
        return false;
    if (table->zone.change_count == 0)
        return true;
    struct device_course *device = sleet_course_find(course, texts[READING_DEVICE]);
    bool hourly = device->step_ms > HOUR_MS / 2;
    if (device->started && (*at_ms < device->previous_ms || (*at_ms == device->previous_ms && hourly)))
        read_time(table, texts[READING_TIMESTAMP], *at_ms + HOUR_MS, at_ms);
    sleet_course_step(course, device, *at_ms);
    return true;
}

static bool check_row(const struct table *table, size_t count, sleet_str *texts, sleet_error *problem)
{
    if (count > table->columns.count) {
        /* After a temperature that a comma has split, every cell is its neighbour's. */
        for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
            if (table->columns.of[field] >= table->columns.of[READING_TEMPERATURE])
                texts[field].len = 0;
        return sleet_reject(problem, "malformed", "the row has %zu cells, but the header has %zu", count,
                            table->columns.count);
    }
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
        if (sleet_is_utf8(texts[field]))
            continue;
        texts[field].len = 0;
        return sleet_reject(problem, "malformed", "%s is not UTF-8 text; see --encoding",
                            record_field_name(field));
    }
    sleet_str time = texts[READING_TIMESTAMP];
    return time.len > strlen("1.71054E+12") || !memmem(time.data, time.len, "E+", 2) ||
           sleet_reject(problem, "malformed",
                        "a spreadsheet has rounded the timestamp to %.*s; export it with all its digits",
                        (int)time.len, time.data);
}

static void write_member(sleet_buf *json, const char *name, sleet_str text)
{
    sleet_buf_append_text(json, "\"");
    sleet_buf_append_text(json, name);
    sleet_buf_append_text(json, "\":");
    sleet_json_write_string(json, text);
    sleet_buf_append_text(json, ",");
}

bool sleet_rows_write(struct table *table, const struct item *item, struct course *course, sleet_buf *json)
{
    if (table->footer_line && item->line >= table->footer_line)
        return false;
    wire_reader packed = wire_read(item->value);
    size_t count = wire_get_varint(&packed);
    sleet_str texts[RECORD_FIELD_COUNT];
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        texts[field] = wire_get_str(&packed);

    sleet_error problem;
    int64_t at_ms = 0;
    sleet_str time = texts[READING_TIMESTAMP];
    bool ok = check_row(table, count, texts, &problem) &&
              (time.len == 0 || place_time(table, texts, course, &at_ms) ||
               sleet_reject(&problem, "malformed", "timestamp must be a date and time, not \"%.*s\"",
                            excerpt_len(time), time.data));
    tidy_temperature(table, texts);

    sleet_buf_append_text(json, "{");
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        if (field != READING_TIMESTAMP && (texts[field].len || table->columns.of[field] != NO_COLUMN))
            write_member(json, record_field_name(field), texts[field]);
    if (!ok)
        write_member(json, ROW_PROBLEM, sleet_str_of(problem.message));
    sleet_buf_append_text(json, "\"timestamp\":");
    sleet_json_write_value(json,
                           ok && time.len ? sleet_timestamp_value(at_ms) : text_value(sleet_str_of("")));
    sleet_buf_append_text(json, "}");
    return true;
}
