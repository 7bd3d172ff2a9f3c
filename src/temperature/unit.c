#include "temperature/unit.h"

#include "temperature/reading.h"

/* Removes `prefix`, which is in lower case, from the start of `text` in any case. */
static inline bool skip(sleet_str *text, const char *prefix)
{
    size_t len = strlen(prefix);
    if (text->len < len)
        return false;
    for (size_t i = 0; i < len; i++) {
        char letter = text->data[i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != prefix[i])
            return false;
    }
    *text = (sleet_str){text->data + len, text->len - len};
    return true;
}

static inline bool spells(sleet_str text, const char *word)
{
    return text.len == strlen(word) && skip(&text, word);
}

enum unit sleet_unit_parse(sleet_str text)
{
    if (sleet_str_equal(text, sleet_str_of("Celsius")))
        return UNIT_CELSIUS;

    /* The ordinal sign º is often typed for the degree sign. */
    if (skip(&text, "°") || skip(&text, "º") || skip(&text, "degrees") || skip(&text, "degree") ||
        skip(&text, "deg"))
        (void)(skip(&text, " ") || skip(&text, "_"));

    if (spells(text, "c") || spells(text, "celsius") || spells(text, "cel") || spells(text, "centigrade") ||
        spells(text, "℃"))
        return UNIT_CELSIUS;
    if (spells(text, "f") || spells(text, "fahrenheit") || spells(text, "℉"))
        return UNIT_FAHRENHEIT;
    if (spells(text, "k") || spells(text, "kelvin"))
        return UNIT_KELVIN;
    return UNIT_UNKNOWN;
}

double sleet_unit_to_celsius(enum unit unit, double value)
{
    if (unit == UNIT_FAHRENHEIT)
        value = round_to_millionths((value - 32) * 5 / 9);
    else if (unit == UNIT_KELVIN)
        value = round_to_millionths(value - 273.15);
    return value + 0.0; /* Turns -0.0 into 0.0. */
}

double sleet_unit_from_celsius(enum unit unit, double celsius)
{
    if (unit == UNIT_FAHRENHEIT)
        return round_to_millionths(celsius * 9 / 5 + 32);
    return unit == UNIT_KELVIN ? round_to_millionths(celsius + 273.15) : celsius;
}

const char *sleet_unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_CELSIUS] = "Celsius", [UNIT_FAHRENHEIT] = "Fahrenheit", [UNIT_KELVIN] = "Kelvin"};
    return names[unit];
}
