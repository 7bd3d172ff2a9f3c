/* Cuts text into words. Case and white space are Unicode's, whatever the locale. */
#include <endian.h>
#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "base/text.h"
#include "components/fields.h"
#include "components/registry.h"
#include "components/value.h"

struct split_config {
    sleet_field_ref input;
    const char *name;
    bool lowercase;
    const char *separator;
    sleet_kept kept;
    sleet_fields outputs;
};

struct splitter {
    const struct split_config *config;
    sleet_buf lowered;
    sleet_value row[SLEET_FIELDS_MAX];
};

static const sleet_option options[] = {
    {.name = "field",
     .type = SLEET_OPTION_FIELD,
     .default_text = "value",
     .offset = offsetof(struct split_config, input),
     .help = "Input field that holds the text."},
    {.name = "as",
     .type = SLEET_OPTION_STRING,
     .default_text = "word",
     .offset = offsetof(struct split_config, name),
     .help = "Name of the emitted field."},
    {.name = "lowercase",
     .type = SLEET_OPTION_BOOL,
     .default_text = "false",
     .offset = offsetof(struct split_config, lowercase),
     .help = "Emit the words in lower case."},
    {.name = "separator",
     .type = SLEET_OPTION_STRING,
     .offset = offsetof(struct split_config, separator),
     .help = "Cut at this text instead of at white space."},
    {.name = "keep",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct split_config, kept.names),
     .help = "Input fields to pass on with each word."},
    {0},
};

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct split_config *config = memory;
    return sleet_expect_text_field(setup, config->input, err) &&
           sleet_fields_add(&config->outputs, (sleet_field){config->name, SLEET_STRING}, setup->entry, err) &&
           sleet_kept_declare(&config->kept, &config->outputs, setup, err);
}

static void *open_splitter(const void *config)
{
    struct splitter *splitter = sleet_alloc(1, sizeof *splitter);
    splitter->config = config;
    return splitter;
}

static void close_splitter(void *self)
{
    struct splitter *splitter = self;
    sleet_buf_free(&splitter->lowered);
    free(splitter);
}

/* Copies the text with A to Z lowered. Returns whether it is all ASCII. No branch, so that it vectorises. */
static bool lower_ascii(sleet_str text, char *restrict lowered)
{
    unsigned char seen = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        seen |= byte;
        lowered[i] = (char)(byte + ((unsigned char)(byte - 'A') < 26 ? 'a' - 'A' : 0));
    }
    return seen < 0x80;
}

static sleet_str lower(sleet_buf *space, sleet_str text)
{
    /* Lowering lengthens UTF-8 by half at most, so the library never allocates the result. */
    size_t len = 2 * text.len + 8;
    char *lowered = sleet_buf_reserve(space, len);
    if (lower_ascii(text, lowered))
        return (sleet_str){lowered, text.len};
    u8_tolower((const uint8_t *)text.data, text.len, NULL, NULL, (uint8_t *)lowered, &len);
    return (sleet_str){lowered, len};
}

/* The length of the white space character at `at`, or 0. */
static inline size_t space_at(const char *at, const char *end)
{
    unsigned char byte = (unsigned char)*at;
    if (byte < 0xC0)
        return byte == ' ' || (byte >= '\t' && byte <= '\r');
    ucs4_t character;
    int len = u8_mbtouc_unsafe(&character, (const uint8_t *)at, (size_t)(end - at));
    return uc_is_property_white_space(character) ? (size_t)len : 0;
}

/* Skips, eight at a time, bytes that are ASCII and above the space. It may stop early. */
static inline const char *skip_plain(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t bytes; end - at >= 8; at += 8) {
        memcpy(&bytes, at, sizeof bytes);
        bytes = le64toh(bytes);
        uint64_t others = ((bytes - ones * '!') | bytes) & ones * 0x80;
        if (others)
            return at + __builtin_ctzll(others) / 8;
    }
    return at;
}

/* Returns the start of the next gap between words, or `end`. */
static inline const char *find_gap(const char *separator, const char *at, const char *end, size_t *gap_len)
{
    if (separator) {
        *gap_len = strlen(separator);
        const char *found = memmem(at, (size_t)(end - at), separator, *gap_len);
        return found ? found : end;
    }
    at = skip_plain(at, end);
    while (at < end && (*gap_len = space_at(at, end)) == 0)
        at++;
    return at;
}

static bool emit_words(struct splitter *splitter, sleet_str text, bool lower_each, sleet_collector *out,
                       sleet_error *err)
{
    const char *end = text.data + text.len;
    for (const char *at = text.data;;) {
        size_t gap_len = 0;
        const char *gap = find_gap(splitter->config->separator, at, end, &gap_len);
        if (gap > at) {
            sleet_str word = {at, (size_t)(gap - at)};
            splitter->row[0] = sleet_string(lower_each ? lower(&splitter->lowered, word) : word);
            if (!sleet_emit(out, splitter->row, splitter->config->outputs.count, err))
                return false;
        }
        if (gap == end)
            return true;
        at = gap + gap_len;
    }
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct splitter *splitter = self;
    const struct split_config *config = splitter->config;
    sleet_str text = without_byte_order_mark(sleet_tuple_str(in, config->input));
    if (text.len == 0)
        return true;
    sleet_kept_copy(&config->kept, in, splitter->row + 1);

    /* ASCII is lowered in one pass, unless that could change where a separator is found. */
    if (config->lowercase && !config->separator &&
        lower_ascii(text, sleet_buf_reserve(&splitter->lowered, text.len)))
        return emit_words(splitter, (sleet_str){splitter->lowered.data, text.len}, false, out, err);
    if (in->values[config->input].type == SLEET_BYTES && !sleet_is_utf8(text))
        return sleet_reject(err, "malformed", "%s is not valid UTF-8", in->fields[config->input].name);
    return emit_words(splitter, text, config->lowercase, out, err);
}

const sleet_bolt_type sleet_split_bolt = {
    .component =
        {
            .name = "split",
            .help = "Emits one tuple for each word of a text.",
            .config_size = sizeof(struct split_config),
            .options = options,
            .declare = declare,
            .open = open_splitter,
            .close = close_splitter,
        },
    .execute = execute,
};
