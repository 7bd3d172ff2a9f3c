/* The temperature_reading bolt's insides, for the commands that read files as it would. */
#ifndef SLEET_TEMPERATURE_READING_BOLT_H
#define SLEET_TEMPERATURE_READING_BOLT_H

#include "temperature/rulebook.h"
#include "temperature/unpack.h"
#include "temperature/validity.h"

struct reading_tally {
    uint64_t accepted;
    uint64_t alerting;       /* Accepted, and outside their limits. */
    uint64_t backward;       /* Accepted, and older than the one before. */
    uint64_t shared_rejects; /* Bad readings after their message's first, whose reject stands for them. */
};

struct reading_config {
    sleet_field_ref input;
    struct rulebook book;
    struct shape_options options;
    const sleet_config *format;

    const sleet_config *entry;
    sleet_codec *codec;
    struct shape shape;
    struct reading_tally *tally; /* If set, each validator adds to it as it closes. */
};

static inline bool reads_avro(const struct reading_config *config)
{
    const sleet_config *type = sleet_config_get(config->format, "type");
    return config->format && strcmp((type ? type : config->format)->text, "json") != 0;
}

struct validator {
    const struct reading_config *config;
    struct unpacker *unpacker;
    struct validity validity;
    struct reading_tally tally;
    int64_t previous_ms;
};

/* These two are the bolt's `open` and `close`. */
void *sleet_validator_open(const void *config);
void sleet_validator_close(void *self);

/* As sleet_unpack_start, for a record that no engine has checked against `max_record_bytes`. */
bool sleet_validator_start(struct validator *validator, const sleet_record *record, size_t bytes_max,
                           sleet_error *err);

/* Against the valid range and the clock. */
bool sleet_validator_check(struct validator *validator, int64_t now_ms, const struct reading *reading,
                           sleet_error *err);

/* As sleet_unpack_next, with that check. */
enum unpacked sleet_validator_next(struct validator *validator, int64_t now_ms, struct reading *reading,
                                   sleet_error *err);

#endif
