#include <sleet/record.h>

#include "base/wire.h"

void sleet_metadata_start(sleet_buf *metadata, int64_t at_ms)
{
    wire_put_word(metadata, (uint64_t)at_ms);
}

void sleet_metadata_add(sleet_buf *metadata, sleet_header header)
{
    wire_put_str(metadata, header.name);
    wire_put_str(metadata, header.value);
}

bool sleet_record_time(const sleet_record *record, int64_t *at_ms)
{
    wire_reader reader = wire_read((sleet_str){record->metadata, record->metadata_len});
    *at_ms = (int64_t)wire_get_word(&reader);
    return !reader.failed && *at_ms >= 0;
}

bool sleet_record_header(const sleet_record *record, sleet_str name, sleet_str *value)
{
    wire_reader reader = wire_read((sleet_str){record->metadata, record->metadata_len});
    bool found = false;
    for (wire_get_word(&reader); reader.left;) {
        bool wanted = sleet_str_equal(wire_get_str(&reader), name);
        sleet_str text = wire_get_str(&reader);
        if (wanted)
            *value = text;
        found |= wanted;
    }
    return found;
}
