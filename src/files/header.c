#include "files/header.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

#define SEPARATORS "\t;,|"
#define LISTED_BYTES_MAX 300
#define SUFFIX_BYTES_MAX 24 /* Of a unit or an offset. */
#define NAME_SCORE 1000
#define AMBIGUOUS (NO_COLUMN - 1)

static sleet_str skip_punctuation(sleet_str text)
{
    while ((text = sleet_skip_spaces(text)).len && isascii(text.data[0]) && !isalnum(text.data[0]))
        text = after(text, 1);
    return text;
}

static bool is_same_letter(sleet_str a, sleet_str b)
{
    return tolower((unsigned char)a.data[0]) == tolower((unsigned char)b.data[0]);
}

/* Letter case, spaces and punctuation do not count. */
static bool is_alike(sleet_str heading, sleet_str name)
{
    for (;; heading = after(heading, 1), name = after(name, 1)) {
        heading = skip_punctuation(heading);
        name = skip_punctuation(name);
        if (!heading.len || !name.len)
            return heading.len == name.len;
        if (!is_same_letter(heading, name))
            return false;
    }
}

static size_t suffix_start(sleet_str heading)
{
    return heading.len > SUFFIX_BYTES_MAX ? heading.len - SUFFIX_BYTES_MAX : 0;
}

enum unit sleet_heading_unit(sleet_str heading, sleet_str *name)
{
    for (size_t at = suffix_start(heading); at < heading.len; at++) {
        *name = (sleet_str){heading.data, at};
        sleet_str rest = after(heading, at);
        bool bracketed = take_prefix(&rest, "(") || take_prefix(&rest, "[");
        if (bracketed && rest.len)
            rest = trim((sleet_str){rest.data, rest.len - 1});
        enum unit unit = sleet_unit_parse(rest);
        if (unit == UNIT_UNKNOWN)
            continue;
        /* "Fridge C" names a fridge. */
        bool measured = is_alike(*name, sleet_str_of("temperature")) || is_alike(*name, sleet_str_of("temp"));
        bool apart = at == 0 || !isalnum((unsigned char)heading.data[at - 1]) || !isascii(rest.data[0]);
        if (bracketed || measured || at == 0 || (apart && rest.len > 1))
            return unit;
    }
    *name = heading;
    return UNIT_UNKNOWN;
}

/* The first unit anywhere, as in "Temp, °F (S/N 12)". A lone letter counts only in brackets. */
static enum unit unit_within(sleet_str text)
{
    for (size_t start = 0, end = 0; start < text.len; start = end + 1) {
        for (end = start; end < text.len && (!isascii(text.data[end]) || isalpha(text.data[end]));)
            end++;
        bool bracketed =
            start && end < text.len && strchr("([", text.data[start - 1]) && strchr(")]", text.data[end]);
        sleet_str word = sleet_skip_spaces((sleet_str){text.data + start, end - start});
        const char *degree = memmem(word.data, word.len, "°", strlen("°"));
        enum unit unit = sleet_unit_parse(degree ? after(word, (size_t)(degree - word.data)) : word);
        if (unit != UNIT_UNKNOWN && (bracketed || word.len > 1))
            return unit;
    }
    return UNIT_UNKNOWN;
}

/* The offset that ends a heading such as "Time (UTC)" or "Date Time, GMT+02:00". */
static bool heading_offset(sleet_str heading, sleet_str *name, int64_t *offset_ms)
{
    sleet_str inside = heading;
    if (inside.len && strchr(")]", inside.data[inside.len - 1]))
        inside.len--;
    for (size_t at = suffix_start(inside); at < inside.len; at++) {
        *name = (sleet_str){heading.data, at};
        if (isalpha((unsigned char)inside.data[at]) && inside.len - at > 1 &&
            sleet_date_offset(after(inside, at), offset_ms))
            return true;
    }
    *name = heading;
    return false;
}

enum likeness {
    SAME,
    ALIKE,
    ALIKE_WITHOUT_UNIT,
    LIKENESS_COUNT
};

static bool matches(sleet_str heading, sleet_str name, enum likeness likeness)
{
    int64_t offset_ms = 0;
    if (likeness == SAME)
        return sleet_str_equal(heading, name);
    heading = skip_punctuation(heading);
    name = skip_punctuation(name);
    if (!heading.len || !name.len || !is_same_letter(heading, name))
        return false;
    if (likeness == ALIKE_WITHOUT_UNIT && sleet_heading_unit(heading, &heading) == UNIT_UNKNOWN)
        heading_offset(heading, &heading, &offset_ms);
    return is_alike(heading, name);
}

static bool is_position(sleet_str source, size_t *column)
{
    sleet_json_value number;
    if (!take_prefix(&source, "#") || !sleet_json_parse_number(source, &number) ||
        number.kind != SLEET_JSON_I64 || number.i64 < 1)
        return false;
    *column = (size_t)number.i64 - 1;
    return true;
}

static size_t find_column(const struct cells *cells, sleet_str source)
{
    size_t found = NO_COLUMN;
    if (is_position(source, &found))
        return found < cells->count ? found : NO_COLUMN;
    for (enum likeness likeness = SAME; likeness < LIKENESS_COUNT && found == NO_COLUMN; likeness++)
        for (size_t i = 0; i < cells->count; i++)
            if (matches(sleet_cell(cells, i), source, likeness))
                found = found == NO_COLUMN ? i : AMBIGUOUS;
    return found;
}

/* A table has no Kafka key, header or time, so those fields go by their own names. */
static const char *column_name(const struct shape *shape, size_t field)
{
    return shape->kinds[field] == SOURCE_VALUE ? shape->sources[field] : record_field_name(field);
}

static void find_columns(const struct shape *shape, const struct cells *cells, struct columns *columns)
{
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        columns->of[field] = find_column(cells, sleet_str_of(column_name(shape, field)));

    const char *source = column_name(shape, READING_TIMESTAMP);
    const char *plus = strchr(source, '+');
    columns->time_of_day = NO_COLUMN;
    if (plus && columns->of[READING_TIMESTAMP] == NO_COLUMN) {
        columns->time_of_day = find_column(cells, sleet_str_of(plus + 1));
        columns->of[READING_TIMESTAMP] =
            columns->time_of_day < AMBIGUOUS
                ? find_column(cells, (sleet_str){source, (size_t)(plus - source)})
                : columns->time_of_day;
    } else if (is_alike(sleet_cell(cells, columns->of[READING_TIMESTAMP]), sleet_str_of("date"))) {
        /* A date alone would put a whole day's readings at midnight. */
        size_t time = find_column(cells, sleet_str_of("time"));
        columns->time_of_day_is_guessed = time < AMBIGUOUS;
        columns->time_of_day = time < AMBIGUOUS ? time : NO_COLUMN;
    }
}

static bool is_needed(const struct shape *shape, size_t field)
{
    bool renamed = strcmp(column_name(shape, field), record_field_name(field)) != 0;
    return !shape->default_is_stated[field] && (renamed || shape->defaults[field].kind == SLEET_JSON_ABSENT);
}

static bool is_lacking(const struct shape *shape, const struct columns *columns, size_t field)
{
    return columns->of[field] == NO_COLUMN && is_needed(shape, field);
}

static void explain_lack(const struct shape *shape, const struct cells *cells, const struct columns *columns,
                         int64_t line, sleet_error *err)
{
    static const char *const other_ways[RECORD_FIELD_COUNT] = {
        [READING_DEVICE] = " or --default deviceId=NAME", [READING_TIMESTAMP] = " (or DATE+TIME, for two)"};
    sleet_buf text = {0};
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        if (is_lacking(shape, columns, field))
            sleet_buf_printf(&text, "no column \"%s\": give --field %s=COLUMN%s; ", column_name(shape, field),
                             record_field_name(field), other_ways[field] ? other_ways[field] : "");
    sleet_buf_printf(&text, "line %" PRId64 " has", line);
    size_t list_start = text.len;
    for (size_t i = 0; i < cells->filled_count && text.len < list_start + LISTED_BYTES_MAX; i++) {
        sleet_str cell = sleet_cell(cells, i);
        sleet_buf_printf(&text, "%s \"%.*s\"", i ? "," : "", excerpt_len(cell), cell.data);
    }
    sleet_fail(err, SLEET_ERR_FATAL, "%s", sleet_buf_text(&text));
    sleet_buf_free(&text);
}

static bool read_headings(const struct shape *shape, const struct cells *cells, struct columns *columns,
                          sleet_error *err)
{
    for (size_t field = 0; field < RECORD_FIELD_COUNT; field++)
        if (columns->of[field] == AMBIGUOUS)
            return sleet_fail(err, SLEET_ERR_FATAL,
                              "several columns are called \"%s\": choose one with --field %s=COLUMN, by its "
                              "whole name or as #1, #2 and so on",
                              column_name(shape, field), record_field_name(field));

    sleet_str name;
    size_t position = 0;
    sleet_str temperature = sleet_cell(cells, columns->of[READING_TEMPERATURE]);
    columns->unnamed = is_position(sleet_str_of(shape->sources[READING_TEMPERATURE]), &position) &&
                       temperature.len && strchr("+-.0123456789", temperature.data[0]);
    if (columns->unnamed)
        return true;
    size_t time = columns->time_of_day == NO_COLUMN ? columns->of[READING_TIMESTAMP] : columns->time_of_day;
    columns->unit = sleet_heading_unit(temperature, &name);
    if (columns->unit == UNIT_UNKNOWN)
        columns->unit = unit_within(temperature);
    columns->has_offset = heading_offset(sleet_cell(cells, time), &name, &columns->offset_ms);
    return true;
}

static bool fail_encoding(int64_t line, sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_FATAL,
                      "line %" PRId64 " is not UTF-8 text: name its encoding, as in --encoding windows-1252",
                      line);
}

/* Such as "Temp unit: F" or "Readings in °F". */
static bool hints_at_unit(sleet_str line)
{
    while (line.len && isascii(line.data[line.len - 1]) && !isalpha(line.data[line.len - 1]))
        line.len--;
    size_t start = line.len;
    while (start && (!isascii(line.data[start - 1]) || isalpha(line.data[start - 1])))
        start--;
    enum unit unit = sleet_unit_parse(after(line, start));
    bool labelled = memmem(line.data, start, "nit", 3) || memmem(line.data, start, "NIT", 3);
    if (unit == UNIT_UNKNOWN && labelled)
        unit = unit_within(line);
    return unit != UNIT_UNKNOWN && unit != UNIT_CELSIUS && (line.len - start > 1 || labelled);
}

bool sleet_header_try(struct header_search *search, struct cells *cells, sleet_str line, int64_t number,
                      sleet_error *err)
{
    bool is_text = sleet_is_utf8(line) && !memchr(line.data, '\0', line.len);
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (!memchr(line.data, *separator, line.len))
            continue;
        sleet_cells_split(cells, line, *separator);
        if (cells->open || cells->filled_count < 2)
            continue;
        struct columns columns = {.separator = *separator, .count = cells->count};
        find_columns(search->shape, cells, &columns);

        /* A header has the wanted names, or at least many cells and words. */
        size_t score = cells->count;
        bool complete = true;
        for (size_t field = 0; field < RECORD_FIELD_COUNT; field++) {
            score += columns.of[field] == NO_COLUMN ? 0 : NAME_SCORE;
            complete &= !is_lacking(search->shape, &columns, field);
        }
        for (size_t i = 0; i < cells->count; i++)
            score += sleet_cell(cells, i).len && isalpha((unsigned char)sleet_cell(cells, i).data[0]);
        if (complete) {
            columns.unit_line = search->columns.unit_line;
            columns.line_hash = sleet_hash(line, 0);
            search->columns = columns;
            search->found = true;
            return is_text ? read_headings(search->shape, cells, &search->columns, err)
                           : fail_encoding(number, err);
        }
        if (score <= search->best_score)
            continue;
        search->best_score = score;
        if (is_text)
            explain_lack(search->shape, cells, &columns, number, &search->best_problem);
        else
            fail_encoding(number, &search->best_problem);
    }
    if (hints_at_unit(line))
        search->columns.unit_line = number;
    return true;
}
