#include "topology/substitute.h"

#include <ctype.h>

#include <sleet/config.h>

#include "base/secret.h"

/* Both advance `*at`. With `out` NULL they only check the syntax, as for a default that is not needed. */
static bool expand_text(const char **at, size_t depth, sleet_buf *out, sleet_error *err);

static bool take(const char **at, const char *prefix)
{
    size_t len = strlen(prefix);
    if (strncmp(*at, prefix, len) != 0)
        return false;
    *at += len;
    return true;
}

static bool malformed(sleet_error *err)
{
    return sleet_fail(err, SLEET_ERR_CONFIG,
                      "a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain \"${\"");
}

/* The recursion is bounded by SLEET_CONFIG_DEPTH_MAX. */
static bool expand_variable(const char **at, size_t depth, sleet_buf *out, sleet_error *err)
{
    if (depth > SLEET_CONFIG_DEPTH_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "defaults are nested more than %d deep",
                          SLEET_CONFIG_DEPTH_MAX);
    char name[256] = "";
    for (size_t len = 0; len + 1 < sizeof name && (isalnum((unsigned char)**at) || **at == '_'); len++)
        name[len] = *(*at)++;
    if (!name[0] || isdigit((unsigned char)name[0]))
        return malformed(err);

    size_t before = out ? out->len : 0;
    bool is_set = false;
    if (out && !sleet_read_variable(name, out, &is_set, err))
        return false;
    bool has_default = take(at, ":-");
    if (has_default && !expand_text(at, depth, out && out->len == before ? out : NULL, err))
        return false;
    if (!take(at, "}"))
        return malformed(err);
    if (!out)
        return true;
    if (!is_set && !has_default)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "the environment variable %s is not set: set it, or write ${%s:-default}", name,
                          name);
    if (out->len > SLEET_CONFIG_BYTES_MAX)
        return sleet_fail(err, SLEET_ERR_CONFIG, "with its variables replaced, the file is over %d MiB",
                          SLEET_CONFIG_BYTES_MAX >> 20);
    return true;
}

/* The recursion is bounded by SLEET_CONFIG_DEPTH_MAX. */
static bool expand_text(const char **at, size_t depth, sleet_buf *out, sleet_error *err)
{
    size_t open_escapes = 0; /* The brace that closes a $${ does not end a default. */
    while (**at && !(depth > 0 && open_escapes == 0 && **at == '}')) {
        if (take(at, "${")) {
            if (!expand_variable(at, depth + 1, out, err))
                return false;
            continue;
        }
        sleet_str plain = {*at, 1};
        if (take(at, "$${")) {
            plain = sleet_str_of("${");
            open_escapes++;
        } else if (*(*at)++ == '}' && open_escapes > 0) {
            open_escapes--;
        }
        if (out)
            sleet_buf_append(out, plain.data, plain.len);
    }
    return true;
}

bool sleet_substitute(const char *text, sleet_buf *out, sleet_error *err)
{
    return expand_text(&text, 0, out, err);
}
