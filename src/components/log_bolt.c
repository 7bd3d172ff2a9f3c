/* Prints each tuple as one line. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#include "components/registry.h"
#include "components/value.h"

struct log_config {
    const sleet_config *field_name;
    sleet_field_ref field;
};

struct logger {
    const struct log_config *config;
    sleet_buf text;
    sleet_buf line;
};

static const sleet_option options[] = {
    {.name = "field",
     .type = SLEET_OPTION_NODE,
     .offset = offsetof(struct log_config, field_name),
     .help = "Print this input field alone, instead of all as JSON."},
    {0},
};

static bool declare(void *memory, sleet_setup *setup, sleet_error *err)
{
    struct log_config *config = memory;
    return !config->field_name || sleet_setup_field(setup, config->field_name, &config->field, err);
}

static void *open_logger(const void *config)
{
    struct logger *logger = sleet_alloc(1, sizeof *logger);
    logger->config = config;
    return logger;
}

static void close_logger(void *self)
{
    struct logger *logger = self;
    sleet_buf_free(&logger->text);
    sleet_buf_free(&logger->line);
    free(logger);
}

static bool steers_a_terminal(ucs4_t character)
{
    if (character < 0xA0)
        return (character < ' ' && character != '\t') || character >= 0x7F;
    return character == 0x2028 || character == 0x2029 || uc_is_property_bidi_control(character);
}

/* The escapes are JSON's, so JSON keeps its meaning. Bytes that are not UTF-8 become U+FFFD. */
static void append_harmless(sleet_buf *line, sleet_str text)
{
    for (size_t at = 0, len; at < text.len; at += len) {
        ucs4_t character;
        len = (size_t)u8_mbtouc(&character, (const uint8_t *)text.data + at, text.len - at);
        if (steers_a_terminal(character))
            sleet_buf_printf(line, "\\u%04x", character);
        else
            line->len += (size_t)u8_uctomb((uint8_t *)sleet_buf_reserve(line, 4), character, 4);
    }
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    struct logger *logger = self;
    logger->text.len = logger->line.len = 0;
    if (logger->config->field_name)
        sleet_value_write(&logger->text, &in->values[logger->config->field]);
    else
        sleet_json_write_tuple(&logger->text, in);
    append_harmless(&logger->line, sleet_buf_str(&logger->text));
    sleet_buf_append_text(&logger->line, "\n");

    /* Under `sleet replay` standard output holds the published records. One fwrite keeps the workers' lines
     * apart, and the flush makes sure that an acked tuple was printed. */
    FILE *stream = sleet_is_replay(out) ? stderr : stdout;
    return (fwrite(logger->line.data, logger->line.len, 1, stream) == 1 && fflush(stream) == 0) ||
           sleet_fail(err, SLEET_ERR_FATAL, "cannot print a tuple: %s", strerror(errno));
}

const sleet_bolt_type sleet_log_bolt = {
    .component =
        {
            .name = "log",
            .help = "Prints each tuple as a line of standard output.",
            .config_size = sizeof(struct log_config),
            .options = options,
            .declare = declare,
            .open = open_logger,
            .close = close_logger,
        },
    .execute = execute,
};
