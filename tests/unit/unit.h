/* cmocka with what it needs included first, and seeded random numbers for property tests. */
#ifndef SLEET_TESTS_UNIT_H
#define SLEET_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Uniform below `bound`. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

void assert_contains(const char *text, const char *part);

#endif
