/* A container file, or else a writer's schema, a reader's schema and a datum, with a line each for the
 * schemas. */
#include "avro/binary.h"
#include "avro/container.h"
#include "avro/reader.h"
#include "fuzz.h"

static bool read_bytes(void *context, char *bytes, size_t capacity, size_t *len, sleet_error *unused)
{
    (void)unused;
    wire_reader *in = context;
    *len = in->left < capacity ? in->left : capacity;
    memcpy(bytes, wire_get_bytes(in, *len).data, *len);
    return true;
}

static void require_json(sleet_str text)
{
    static sleet_json_reader *checker;
    if (!checker)
        checker = sleet_json_reader_new(NULL, 0);
    require(sleet_json_is_valid(checker, text));
}

static sleet_avro_schema *take_schema(wire_reader *in)
{
    sleet_error err;
    const char *end = memchr(in->at, '\n', in->left);
    if (!end)
        return NULL;
    sleet_str line = wire_get_bytes(in, (size_t)(end - in->at) + 1);
    return sleet_avro_schema_parse(&line, 1, &err);
}

static void read_datum(const sleet_avro_plan *plan, sleet_str datum)
{
    const char *const sources[] = {"a", "b", "/c/0", "/d/k", "/e/a"};
    sleet_json_value values[SLEET_COUNT(sources)];
    sleet_avro_reader *reader = sleet_avro_reader_new(sources, SLEET_COUNT(sources));
    sleet_error err;
    sleet_str json;
    if (sleet_avro_read(reader, plan, datum, values, &err))
        for (size_t i = 0; i < SLEET_COUNT(values); i++)
            require(values[i].kind != SLEET_JSON_STRING || sleet_is_utf8(values[i].text));
    else
        require(err.kind == SLEET_ERR_INPUT);
    if (sleet_avro_read_json(reader, plan, datum, &json, NULL, &err))
        require_json(json);
    sleet_avro_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sleet_str input = {(const char *)data, size};
    wire_reader in = wire_read(input);
    sleet_error err;
    sleet_avro_file *file = sleet_avro_file_open(read_bytes, &in, &err);
    for (sleet_str json; file && sleet_avro_file_next(file, &json, &err) && json.data;)
        require_json(json);
    sleet_avro_file_close(file);

    in = wire_read(input);
    sleet_avro_schema *writer = take_schema(&in);
    sleet_avro_schema *reader = take_schema(&in);
    if (writer)
        read_datum(sleet_avro_resolve(writer, reader), (sleet_str){in.at, in.left});
    sleet_avro_schema_free(writer);
    sleet_avro_schema_free(reader);
    return 0;
}
