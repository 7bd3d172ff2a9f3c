#include <stdio.h>

#include <avro.h>

#include "temperature/bolts.h"
#include "unit.h"

/* `extra` names one more field, which the schema has after the bolt's. */
static void assert_schema(const char *path, const sleet_bolt_type *bolt, const char *extra)
{
    static const avro_type_t types[] = {[SLEET_BOOL] = AVRO_BOOLEAN,
                                        [SLEET_I64] = AVRO_INT64,
                                        [SLEET_F64] = AVRO_DOUBLE,
                                        [SLEET_STRING] = AVRO_STRING,
                                        [SLEET_BYTES] = AVRO_BYTES};
    char text[8192];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t len = fread(text, 1, sizeof text, file);
    fclose(file);
    avro_schema_t schema = NULL;
    if (avro_schema_from_json_length(text, len, &schema))
        fail_msg("%s: %s", path, avro_strerror());

    int at = 0;
    for (const sleet_field *field = bolt->component.outputs; field->name; field++, at++) {
        assert_int_equal(avro_schema_record_field_get_index(schema, field->name), at);
        assert_int_equal(avro_typeof(avro_schema_record_field_get_by_index(schema, at)), types[field->type]);
    }
    if (extra)
        assert_int_equal(avro_schema_record_field_get_index(schema, extra), at++);
    assert_int_equal(avro_schema_record_size(schema), at);
    avro_schema_decref(schema);
}

static void schemas_have_the_bolts_fields(void **unused)
{
    (void)unused;
    assert_schema(SLEET_SOURCE_DIR "/schemas/reading.avsc", &sleet_temperature_reading_bolt, "unit");
    assert_schema(SLEET_SOURCE_DIR "/schemas/alert.avsc", &sleet_temperature_alert_bolt, NULL);
    assert_schema(SLEET_SOURCE_DIR "/schemas/average.avsc", &sleet_temperature_average_bolt, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schemas_have_the_bolts_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
