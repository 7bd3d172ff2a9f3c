/* Takes the readings out of a message, as a shape says. For one thread at a time. */
#ifndef SLEET_TEMPERATURE_UNPACK_H
#define SLEET_TEMPERATURE_UNPACK_H

#include <sleet/codec.h>
#include <sleet/record.h>

#include "temperature/shape.h"

enum unpacked {
    UNPACKED_END,
    UNPACKED_READING,
    UNPACKED_REJECT, /* Of this reading alone. */
};

struct unpacker;

/* A NULL codec is JSON. */
struct unpacker *sleet_unpacker_new(const struct shape *shape, sleet_codec *codec);
void sleet_unpacker_free(struct unpacker *unpacker);

/* See sleet_decoder_look_ahead. */
void sleet_unpack_look_ahead(struct unpacker *unpacker, const sleet_collector *out);

/* Starts on a message, which is borrowed until the next. `record` may be NULL. */
bool sleet_unpack_start(struct unpacker *unpacker, sleet_str message, const sleet_record *record,
                        sleet_error *err);

/* The reading is valid until the next call. */
enum unpacked sleet_unpack_next(struct unpacker *unpacker, int64_t now_ms, struct reading *reading,
                                sleet_error *err);

/* After a reject by either function: as sleet_fields_salvage. */
bool sleet_unpack_salvage(struct unpacker *unpacker, int64_t now_ms, struct reading *known);

/* Puts the current reading's place before an error, if its message has several. */
void sleet_unpack_locate(const struct unpacker *unpacker, sleet_error *err);

#endif
