/* The texts are joined into one array for simdjson's On-Demand parser. That checks only what it is asked for,
 * so every key and value is read. A text counts only if its element and the next begin where they were put.
 */
#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <simdjson.h>

extern "C" {
#include "codec/json_batch.h"
}

namespace ondemand = simdjson::ondemand;

namespace
{

constexpr size_t joined_bytes_max = 16 << 10;
constexpr size_t members_max = 64;
constexpr size_t number_bytes_max = 19; /* On-Demand gives wrong values for longer ones in simdjson 3.0. */
constexpr size_t calls_after_failure = 8 * SLEET_JSON_BATCH_TEXTS;
constexpr std::string_view last_element = "0]";

/* A key as the last object had it in this place, from after its opening quote to its closing one. */
struct member {
    char spelling[simdjson::SIMDJSON_PADDING];
    size_t len;      /* 0 for none. */
    size_t position; /* Among the sources, or just past them. */
};

} // namespace

struct sleet_json_batch {
    std::vector<std::string> names;
    bool usable = true;

    ondemand::parser parser;
    std::vector<char> joined;
    size_t starts[SLEET_JSON_BATCH_TEXTS + 1] = {};
    std::vector<sleet_json_value> rows; /* Each has one more value, for members that nobody wants. */
    member members[members_max] = {};

    size_t decoded = 0;
    size_t taken = 0;
    size_t calls_left = 0;
};

sleet_json_batch *sleet_json_batch_new(const char *const *sources, size_t count)
{
    auto *batch = new sleet_json_batch;
    for (const char *const *source = sources; source < sources + count; source++) {
        bool is_pointer = **source == '/';
        const char *name = *source + is_pointer;
        batch->usable &= !(is_pointer && std::strpbrk(name, "/~")) &&
                         std::find(batch->names.begin(), batch->names.end(), name) == batch->names.end();
        batch->names.emplace_back(name);
    }
    return batch;
}

void sleet_json_batch_free(sleet_json_batch *batch)
{
    delete batch;
}

[[gnu::cold]] static bool learn_member(const sleet_json_batch *batch, ondemand::field &field, member &known)
{
    const char *spelling = field.key().raw();
    std::string_view name;
    if (field.unescaped_key().get(name))
        return false;
    auto found = std::find(batch->names.begin(), batch->names.end(), name);
    known.position = static_cast<size_t>(found - batch->names.begin());
    bool is_plain = name.size() < sizeof known.spelling && !std::memchr(spelling, '\\', name.size() + 1);
    known.len = is_plain ? name.size() + 1 : 0;
    std::memcpy(known.spelling, spelling, known.len);
    return true;
}

static inline bool read_number(ondemand::value &node, std::string_view text, sleet_json_value &value)
{
    ondemand::number number;
    if (text.size() - (text[0] == '-') > number_bytes_max || node.get_number().get(number) ||
        number.is_uint64())
        return false;
    value.kind = number.is_double() ? SLEET_JSON_F64 : SLEET_JSON_I64;
    if (number.is_double())
        value.f64 = number.get_double();
    else
        value.i64 = number.get_int64();
    return true;
}

static inline bool read_scalar(ondemand::value &node, sleet_json_value &value)
{
    std::string_view text = node.raw_json_token();
    if (text[0] == '"') {
        bool ok = !node.get_string().get(text);
        value.kind = SLEET_JSON_STRING;
        value.text = {text.data(), text.size()};
        return ok;
    }
    if (text[0] == '-' || (text[0] >= '0' && text[0] <= '9'))
        return read_number(node, text, value);
    value.kind = text[0] == 'n' ? SLEET_JSON_NULL : SLEET_JSON_BOOL;
    value.i64 = text[0] == 't';
    return text == "true" || text == "false" || text == "null";
}

static inline bool read_object(sleet_json_batch *batch, ondemand::value &node, sleet_json_value *row)
{
    ondemand::object object;
    if (node.get_object().get(object))
        return false;
    member *known = batch->members;
    for (auto next : object) {
        ondemand::field field;
        if (std::move(next).get(field) || known == batch->members + members_max)
            return false;
        bool is_known =
            known->len && sleet_str_equal({field.key().raw(), known->len}, {known->spelling, known->len});
        if ((!is_known && !learn_member(batch, field, *known)) ||
            !read_scalar(field.value(), row[known->position]))
            return false;
        known++;
    }
    return true;
}

/* Returns how many of the `count` texts, from the first on, were read. */
static size_t read_joined(sleet_json_batch *batch, size_t count)
{
    const char *joined = batch->joined.data();
    size_t len = batch->starts[count] + last_element.size();
    ondemand::document document;
    ondemand::array array;
    if (batch->parser.iterate(joined, len, batch->joined.size()).get(document) ||
        document.get_array().get(array))
        return 0;

    size_t width = batch->names.size() + 1;
    for (size_t i = 0; i < count * width; i++)
        batch->rows[i].kind = SLEET_JSON_ABSENT;
    size_t at = 0;
    for (auto element : array) {
        if (element.error() || element.value_unsafe().raw_json_token().data() != joined + batch->starts[at])
            break;
        if (at == count || !read_object(batch, element.value_unsafe(), &batch->rows[at * width]))
            return at;
        at++;
    }
    return at ? at - 1 : 0;
}

/* Returns how many fit. */
static size_t join(sleet_json_batch *batch, const sleet_str *texts, size_t count)
{
    char *joined = batch->joined.data();
    size_t len = 0;
    size_t at = 0;
    joined[len++] = '[';
    for (; at < count && texts[at].len && len + texts[at].len < joined_bytes_max; at++) {
        batch->starts[at] = len;
        std::memcpy(joined + len, texts[at].data, texts[at].len);
        len += texts[at].len;
        joined[len++] = ',';
    }
    batch->starts[at] = len;
    std::memcpy(joined + len, last_element.data(), last_element.size());
    return at;
}

void sleet_json_batch_fill(sleet_json_batch *batch, const sleet_str *texts, size_t count)
{
    batch->decoded = batch->taken = batch->calls_left = 0;
    if (count < 2)
        return;
    if (batch->joined.empty()) {
        batch->joined.resize(joined_bytes_max + last_element.size() + simdjson::SIMDJSON_PADDING);
        batch->rows.resize(SLEET_JSON_BATCH_TEXTS * (batch->names.size() + 1));
        batch->usable &= !batch->parser.allocate(batch->joined.size());
    }
    if (batch->usable) {
        count = join(batch, texts, std::min<size_t>(count, SLEET_JSON_BATCH_TEXTS));
        batch->decoded = read_joined(batch, count);
    }
    /* Input of another kind should not pay for many attempts. */
    batch->calls_left = batch->decoded ? count : calls_after_failure;
}

bool sleet_json_batch_is_spent(const sleet_json_batch *batch)
{
    return batch->calls_left == 0;
}

bool sleet_json_batch_take(sleet_json_batch *batch, sleet_str text, sleet_json_value *values)
{
    batch->calls_left -= batch->calls_left > 0;
    size_t at = batch->taken;
    if (at == batch->decoded || text.len != batch->starts[at + 1] - batch->starts[at] - 1 ||
        std::memcmp(&batch->joined[batch->starts[at]], text.data, text.len) != 0)
        return false;
    size_t count = batch->names.size();
    std::copy_n(&batch->rows[at * (count + 1)], count, values);
    batch->taken++;
    return true;
}
