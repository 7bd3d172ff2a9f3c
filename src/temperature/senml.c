#include "temperature/senml.h"

#include "temperature/unit.h"

#define QUOTED_BYTES_MAX 64 /* Of a base number, which every record reads again. */

enum label {
    BASE_NAME,
    BASE_TIME,
    BASE_UNIT,
    BASE_VALUE,
    FIRST_OTHER_VALUE,
};

const char *const sleet_senml_labels[] = {"bn", "bt", "bu", "bv", "vs", "vb", "vd", "s"};
_Static_assert(SENML_LABEL_COUNT <= EXTRA_VALUES_MAX, "the labels must fit");

void sleet_senml_start(struct senml_pack *pack, const sleet_record *record)
{
    memset(pack->bases, 0, sizeof pack->bases);
    if (!record || !sleet_record_time(record, &pack->sent_ms))
        pack->sent_ms = -1;
}

static bool is_absent(const sleet_json_value *value)
{
    return value->kind == SLEET_JSON_ABSENT;
}

static bool holds_temperature(const sleet_json_value *values)
{
    const sleet_json_value *unit = &values[RECORD_UNIT];
    if (unit->kind == SLEET_JSON_STRING && sleet_unit_parse(unit->text) == UNIT_UNKNOWN)
        return false;
    if (!is_absent(&values[READING_TEMPERATURE]))
        return true;
    for (size_t label = FIRST_OTHER_VALUE; label < SENML_LABEL_COUNT; label++)
        if (!is_absent(&values[RECORD_FIELD_COUNT + label]))
            return false;
    /* Otherwise it only sets bases. */
    return !is_absent(&values[READING_DEVICE]) || !is_absent(&values[READING_TIMESTAMP]);
}

static bool join_name(struct senml_pack *pack, sleet_json_value *name, sleet_error *err)
{
    const sleet_json_value parts[] = {pack->bases[BASE_NAME], *name};
    name->kind = SLEET_JSON_ABSENT;
    pack->name.len = 0;
    for (const sleet_json_value *part = parts; part < parts + SLEET_COUNT(parts); part++) {
        if (is_absent(part))
            continue;
        if (part->kind != SLEET_JSON_STRING || part->text.len > READING_DEVICE_BYTES_MAX)
            return sleet_reject(err, "malformed", "bn and n must be strings of up to %d bytes",
                                READING_DEVICE_BYTES_MAX);
        sleet_buf_append(&pack->name, part->text.data, part->text.len);
    }
    *name = text_value(sleet_buf_str(&pack->name));
    return true;
}

static bool add(const sleet_json_value *base, const sleet_json_value *value, double *sum)
{
    double own = 0;
    *sum = 0;
    if (base->kind == SLEET_JSON_STRING && base->text.len > QUOTED_BYTES_MAX)
        return false;
    bool ok = (is_absent(base) || value_number(base, sum)) && (is_absent(value) || value_number(value, &own));
    *sum += own;
    return ok && isfinite(*sum);
}

static bool resolve_time(const struct senml_pack *pack, sleet_json_value *time, sleet_error *err)
{
    double seconds = 0;
    bool ok = add(&pack->bases[BASE_TIME], time, &seconds);
    time->kind = SLEET_JSON_ABSENT;
    if (!ok)
        return sleet_reject(err, "malformed", "bt and t must be numbers");
    if (seconds < SENML_RELATIVE_BELOW_S && pack->sent_ms < 0)
        return sleet_reject(err, "missing_field", "the time is relative, and the message has no timestamp");
    if (seconds < SENML_RELATIVE_BELOW_S)
        seconds += (double)pack->sent_ms / 1000;
    *time = (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = seconds};
    return true;
}

bool sleet_senml_resolve(struct senml_pack *pack, struct fields *fields, bool *wanted, sleet_error *err)
{
    const struct shape *shape = fields->shape;
    sleet_json_value *values = fields->values;
    for (size_t label = 0; label < SENML_BASE_COUNT; label++)
        if (!is_absent(&values[RECORD_FIELD_COUNT + label]))
            pack->bases[label] = values[RECORD_FIELD_COUNT + label];
    if (is_absent(&values[RECORD_UNIT]))
        values[RECORD_UNIT] = pack->bases[BASE_UNIT];
    *wanted = holds_temperature(values);
    if (!*wanted)
        return true;

    if ((shape->kinds[READING_DEVICE] == SOURCE_VALUE && !join_name(pack, &values[READING_DEVICE], err)) ||
        (shape->kinds[READING_TIMESTAMP] == SOURCE_VALUE &&
         !resolve_time(pack, &values[READING_TIMESTAMP], err)))
        return false;
    /* A battery's 98 must not be taken for degrees. */
    if (is_missing(&values[RECORD_UNIT]) && !shape->default_is_stated[RECORD_UNIT])
        return sleet_reject(err, "unknown_unit", "the record has no u or bu, and there is no default unit");

    sleet_json_value *value = &values[READING_TEMPERATURE];
    double sum = 0;
    if (is_absent(&pack->bases[BASE_VALUE]) || is_missing(value))
        return true;
    if (!add(&pack->bases[BASE_VALUE], value, &sum))
        return sleet_reject(err, "malformed", "bv and v must be finite numbers");
    *value = (sleet_json_value){.kind = SLEET_JSON_F64, .f64 = round_to_millionths(sum)};
    return true;
}
