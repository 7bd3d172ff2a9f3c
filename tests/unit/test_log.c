#include <string.h>

#include "base/log.h"
#include "unit.h"

static void only_printable_utf8_is_left(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"8 °C 冷 🧊 \"\\", "8 °C 冷 🧊 \"\\"},
        {"a\r\n\tz\x1b[2J\x7f", "a???z?[2J?"},
        {"\xc2\x80 \xc2\x9b \xc2\x9f \xc2\xa0", "? ? ? \xc2\xa0"},
        {"\xe2\x80\xa8 \xe2\x80\xa9", "? ?"},
        {"Latin-1 \xb0 \x9b", "Latin-1 ? ?"},
        {"overlong \xc0\x8a", "overlong ??"},
        {"surrogate \xed\xa0\x80", "surrogate ???"},
        {"too high \xf4\x90\x80\x80", "too high ????"},
        {"cut \xe5\x86\"", "cut ??\""},
        {"cut \xf0\x9f\xa7", "cut ???"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[64];
        memcpy(text, cases[i][0], strlen(cases[i][0]) + 1);
        sleet_make_printable(text);
        assert_string_equal(text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_printable_utf8_is_left)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
