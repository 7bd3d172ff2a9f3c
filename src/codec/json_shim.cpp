/* The parts of sleet/json.h that need C++: simdjson's DOM parser and <charconv>. */
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <simdjson.h>

extern "C" {
#include <sleet/json.h>

#include "codec/json_mend.h"
}

namespace
{

using simdjson::dom::element;
using simdjson::dom::element_type;

constexpr size_t number_bytes_max = 48;
constexpr size_t length_classes = 32;

struct path_step {
    std::string key;
    size_t index; /* SIZE_MAX when the key is no array index. */
};

struct field_path {
    std::vector<path_step> steps;
    size_t position;
};

template <typename Number> bool parse_whole(std::string_view text, Number &value)
{
    const char *end = text.data() + text.size();
    auto result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc() && result.ptr == end;
}

template <typename... Arguments> std::string_view append_number(sleet_buf *out, Arguments... arguments)
{
    char *start = sleet_buf_reserve(out, number_bytes_max);
    auto len = static_cast<size_t>(std::to_chars(start, start + number_bytes_max, arguments...).ptr - start);
    out->len += len;
    return {start, len};
}

/* As sensors report. With so few digits, no shorter text can stand for the same number. */
bool append_hundredths(sleet_buf *out, double value)
{
    double size = std::fabs(value);
    uint64_t hundredths = size < 1e9 ? static_cast<uint64_t>(size * 1000 + 5) / 10 : 0;
    if (hundredths == 0 || static_cast<double>(hundredths) / 100 != size)
        return false;
    if (value < 0)
        sleet_buf_append_text(out, "-");
    append_number(out, hundredths / 100);
    const char fraction[] = {'.', static_cast<char>('0' + hundredths / 10 % 10),
                             static_cast<char>('0' + hundredths % 10)};
    sleet_buf_append(out, fraction, sizeof fraction);
    out->len -= hundredths % 10 == 0;
    return true;
}

std::vector<path_step> split_source(std::string_view source)
{
    if (source.empty() || source[0] != '/')
        return {{std::string(source), SIZE_MAX}};

    std::vector<path_step> steps;
    for (size_t at = 0; at < source.size(); at++) {
        std::string_view pair = source.substr(at, 2);
        if (source[at] == '/') {
            steps.push_back({});
        } else if (pair == "~0" || pair == "~1") {
            steps.back().key += pair == "~0" ? '~' : '/';
            at++;
        } else {
            steps.back().key += source[at];
        }
    }
    for (path_step &step : steps)
        if (!parse_whole(step.key, step.index))
            step.index = SIZE_MAX;
    return steps;
}

bool descend(element &node, const path_step &step)
{
    simdjson::dom::object object;
    if (node.get(object))
        return !node.at(step.index).get(node);

    bool found = false;
    for (auto member : object) {
        if (member.key == step.key) {
            node = member.value;
            found = true;
        }
    }
    return found;
}

inline void convert(element node, sleet_json_value &value)
{
    switch (node.type()) {
    case element_type::STRING: {
        std::string_view text = node.get_string().value_unsafe();
        value.kind = SLEET_JSON_STRING;
        value.text = {text.data(), text.size()};
        break;
    }
    case element_type::DOUBLE:
        value.kind = SLEET_JSON_F64;
        value.f64 = node.get_double().value_unsafe();
        break;
    case element_type::INT64:
        value.kind = SLEET_JSON_I64;
        value.i64 = node.get_int64().value_unsafe();
        break;
    case element_type::UINT64:
        value.kind = SLEET_JSON_U64;
        value.u64 = node.get_uint64().value_unsafe();
        break;
    case element_type::BOOL:
        value.kind = SLEET_JSON_BOOL;
        value.i64 = node.get_bool().value_unsafe();
        break;
    case element_type::ARRAY:
        value.kind = SLEET_JSON_ARRAY;
        break;
    case element_type::OBJECT:
        value.kind = SLEET_JSON_OBJECT;
        break;
    default:
        value.kind = SLEET_JSON_NULL;
    }
}

/* `node` is where the path's first step led. */
inline void extract(element node, const field_path &path, sleet_json_value *values)
{
    for (auto step = path.steps.begin() + 1; step != path.steps.end(); ++step) {
        if (!descend(node, *step)) {
            values[path.position].kind = SLEET_JSON_ABSENT;
            return;
        }
    }
    convert(node, values[path.position]);
}

bool explain(simdjson::error_code code, sleet_error *err)
{
    if (code == simdjson::MEMALLOC)
        return sleet_fail(err, SLEET_ERR_FATAL, "out of memory while reading JSON");
    if (code == simdjson::CAPACITY)
        return sleet_reject(err, "malformed", "JSON is longer than %d bytes", SLEET_JSON_BYTES_MAX);
    if (code == simdjson::DEPTH_ERROR)
        return sleet_reject(err, "malformed", "JSON is nested deeper than %d levels", SLEET_JSON_DEPTH_MAX);
    return sleet_reject(err, "malformed", "not valid JSON: %s", simdjson::error_message(code));
}

} // namespace

struct sleet_json_reader {
    simdjson::dom::parser parser;
    std::vector<char> padded;
    size_t count = 0;
    simdjson::dom::array::iterator next_element;

    /* By the length of the first key, so that most members meet one candidate or none. */
    std::array<std::vector<field_path>, length_classes> paths;
};

static simdjson::error_code parse(sleet_json_reader *reader, sleet_str text, element &root)
{
    if (text.len == 0)
        return simdjson::EMPTY;
    if (text.len > SLEET_JSON_BYTES_MAX)
        return simdjson::CAPACITY;
    if (reader->padded.size() < text.len + simdjson::SIMDJSON_PADDING) {
        size_t capacity = text.len + text.len / 2;
        /* simdjson counts the document itself as a level. */
        if (auto code = reader->parser.allocate(capacity, SLEET_JSON_DEPTH_MAX + 1))
            return code;
        reader->padded.resize(capacity + simdjson::SIMDJSON_PADDING);
    }
    std::memcpy(reader->padded.data(), text.data, text.len);
    return reader->parser.parse(reader->padded.data(), text.len, false).get(root);
}

[[gnu::cold, gnu::noinline]] static simdjson::error_code
parse_mended(sleet_json_reader *reader, sleet_str text, simdjson::error_code code, element &root)
{
    /* Newer versions put BIGINT_ERROR between these two. */
    bool about_number = code >= simdjson::NUMBER_ERROR && code < simdjson::UTF8_ERROR;
    bool about_word = code == simdjson::TAPE_ERROR || code == simdjson::N_ATOM_ERROR;
    if (!about_number && !about_word && code != simdjson::STRING_ERROR)
        return code;
    sleet_buf mended{};
    sleet_json_mend(&mended, text);
    code = parse(reader, sleet_buf_str(&mended), root);
    sleet_buf_free(&mended);
    return code;
}

sleet_json_reader *sleet_json_reader_new(const char *const *sources, size_t count)
{
    auto *reader = new sleet_json_reader;
    reader->count = count;
    for (size_t i = 0; i < count; i++) {
        field_path path{split_source(sources[i]), i};
        reader->paths[path.steps[0].key.size() % length_classes].push_back(path);
    }
    return reader;
}

void sleet_json_reader_free(sleet_json_reader *reader)
{
    delete reader;
}

[[gnu::always_inline]] static inline bool parse_record(sleet_json_reader *reader, sleet_str text,
                                                       element &root, sleet_error *err)
{
    if (text.len >= 3 && std::memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        text = {text.data + 3, text.len - 3};
    auto code = parse(reader, text, root);
    if (code)
        code = parse_mended(reader, text, code, root);
    return !code || explain(code, err);
}

[[gnu::always_inline]] static inline bool pick(const sleet_json_reader *reader, element root,
                                               sleet_json_value *values, sleet_error *err)
{
    for (size_t i = 0; i < reader->count; i++)
        values[i].kind = SLEET_JSON_ABSENT;

    simdjson::dom::object object;
    if (!root.get(object)) {
        for (auto member : object)
            for (const field_path &path : reader->paths[member.key.size() % length_classes])
                if (sleet_str_equal({member.key.data(), member.key.size()},
                                    {path.steps[0].key.data(), path.steps[0].key.size()}))
                    extract(member.value, path, values);
        return true;
    }

    bool indexed = false;
    for (const auto &paths : reader->paths) {
        for (const field_path &path : paths) {
            element node = root;
            if (descend(node, path.steps[0])) {
                extract(node, path, values);
                indexed = true;
            }
        }
    }
    if (indexed)
        return true;
    sleet_json_value found;
    convert(root, found);
    return sleet_reject(err, "malformed", "expected a JSON object, not %s", sleet_json_kind_name(found.kind));
}

bool sleet_json_read(sleet_json_reader *reader, sleet_str text, sleet_json_value *values, sleet_error *err)
{
    element root;
    return parse_record(reader, text, root, err) && pick(reader, root, values, err);
}

bool sleet_json_read_list(sleet_json_reader *reader, sleet_str text, const char *list,
                          sleet_json_value *values, size_t *count, sleet_error *err)
{
    element node;
    if (!parse_record(reader, text, node, err))
        return false;
    pick(reader, node, values, err); /* Around the list there need be no object. */

    bool whole = std::strcmp(list, "/") == 0;
    if (!whole)
        for (const path_step &step : split_source(list))
            if (!descend(node, step))
                return sleet_reject(err, "missing_field", "%s is absent", list);
    simdjson::dom::array array;
    if (node.get(array)) {
        sleet_json_value found;
        convert(node, found);
        return sleet_reject(err, "malformed", "%s must be an array, not %s", whole ? "the message" : list,
                            sleet_json_kind_name(found.kind));
    }
    reader->next_element = array.begin();
    *count = array.size();
    return true;
}

bool sleet_json_read_element(sleet_json_reader *reader, sleet_json_value *values, sleet_error *err)
{
    element node = *reader->next_element;
    ++reader->next_element;
    return pick(reader, node, values, err);
}

bool sleet_json_is_valid(sleet_json_reader *reader, sleet_str text)
{
    element root;
    return !parse(reader, text, root);
}

bool sleet_json_parse_number(sleet_str text, sleet_json_value *value)
{
    std::string_view digits(text.data, text.len);
    if (digits.size() > 1 && digits[0] == '+' && digits[1] != '-')
        digits.remove_prefix(1);

    int64_t whole = 0;
    double real = 0;
    if (parse_whole(digits, whole)) {
        value->kind = SLEET_JSON_I64;
        value->i64 = whole;
        return true;
    }
    if (!parse_whole(digits, real) || !std::isfinite(real))
        return false;
    value->kind = SLEET_JSON_F64;
    value->f64 = real;
    return true;
}

bool sleet_is_utf8(sleet_str text)
{
    /* For a short text the call costs more than the work. */
    auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
    return (text.len <= 32 && std::all_of(text.data, text.data + text.len, is_ascii)) ||
           simdjson::validate_utf8(text.data, text.len);
}

void sleet_json_write_i64(sleet_buf *out, int64_t value)
{
    append_number(out, value);
}

void sleet_json_write_u64(sleet_buf *out, uint64_t value)
{
    append_number(out, value);
}

void sleet_json_write_f64(sleet_buf *out, double value)
{
    double size = std::fabs(value);
    if (!std::isfinite(value))
        sleet_buf_append_text(out, "null");
    else if (size != 0 && (size < 1e-6 || size >= 1e15))
        append_number(out, value, std::chars_format::scientific);
    else if (!append_hundredths(out, value) &&
             append_number(out, value, std::chars_format::fixed).find('.') == std::string_view::npos)
        sleet_buf_append_text(out, ".0");
}
