/* cmocka with what it needs included first, seeded random numbers for property tests, and fixtures. */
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

/* Replaces the file's contents. */
void write_file(const char *path, const char *text);

/* The same for a new file. `path` ends in XXXXXX, as for mkstemp. */
void write_temporary_file(char *path, const char *text);

/* A TCP socket that holds a free port on loopback, and does not listen. */
int bind_loopback(int *port);

#endif
