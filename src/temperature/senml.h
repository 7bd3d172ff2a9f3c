/* SenML packs (RFC 8428): a record's base name, time, unit and value hold for those after it too. */
#ifndef SLEET_TEMPERATURE_SENML_H
#define SLEET_TEMPERATURE_SENML_H

#include "temperature/fields.h"

#define SENML_RELATIVE_BELOW_S (1 << 28)

/* The labels that are read after the fields. The bases come first. */
#define SENML_BASE_COUNT 4
#define SENML_LABEL_COUNT 8
extern const char *const sleet_senml_labels[SENML_LABEL_COUNT];

struct senml_pack {
    sleet_json_value bases[SENML_BASE_COUNT];
    int64_t sent_ms; /* What relative times count from. Negative when it is unknown. */
    sleet_buf name;
};

void sleet_senml_start(struct senml_pack *pack, const sleet_record *record);

/* Adds the bases to a record's fields. Clears `wanted` for one that holds no temperature. */
bool sleet_senml_resolve(struct senml_pack *pack, struct fields *fields, bool *wanted, sleet_error *err);

#endif
