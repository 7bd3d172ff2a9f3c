/* A plug-in with one bolt, which passes on the numbers that are prime. */
#include <sleet/plugin.h>

__extension__ typedef unsigned __int128 wide;

struct primality {
    sleet_field_ref field;
};

static const sleet_option options[] = {
    {.name = "field",
     .type = SLEET_OPTION_FIELD,
     .field_type = SLEET_I64,
     .default_text = "number",
     .offset = offsetof(struct primality, field),
     .help = "Input field that holds the number."},
    {0},
};

static const sleet_field outputs[] = {
    {.name = "number", .type = SLEET_I64},
    {0},
};

static uint64_t multiply(uint64_t a, uint64_t b, uint64_t modulus)
{
    return (uint64_t)((wide)a * b % modulus);
}

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t modulus)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base = multiply(base, base, modulus))
        if (exponent & 1)
            result = multiply(result, base, modulus);
    return result;
}

/* One round of Miller and Rabin's test, for an odd `n` above `base`. */
static bool is_probable_prime(uint64_t n, uint64_t base)
{
    int twos = __builtin_ctzll(n - 1);
    uint64_t x = power(base, (n - 1) >> twos, n);
    if (x == 1)
        return true;
    while (x != n - 1 && --twos)
        x = multiply(x, x, n);
    return x == n - 1;
}

static bool is_prime(uint64_t n)
{
    /* No composite below 2^64 passes for all of these bases, and none below 3,215,031,751 for the first four.
     */
    static const uint64_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    for (size_t i = 0; i < SLEET_COUNT(bases); i++)
        if (n % bases[i] == 0)
            return n == bases[i];
    size_t rounds = n < UINT64_C(3215031751) ? 4 : SLEET_COUNT(bases);
    for (size_t i = 0; i < rounds; i++)
        if (!is_probable_prime(n, bases[i]))
            return false;
    return true;
}

static bool execute(void *self, const sleet_tuple *in, sleet_collector *out, sleet_error *err)
{
    const struct primality *config = self;
    int64_t number = sleet_tuple_i64(in, config->field);
    if (number < 2 || !is_prime((uint64_t)number))
        return true;

    sleet_value row[] = {sleet_i64(number)};
    return sleet_emit(out, row, SLEET_COUNT(row), err);
}

static const sleet_bolt_type primality_bolt = {
    .component =
        {
            .name = "primality",
            .help = "Passes on the numbers that are prime.",
            .outputs = outputs,
            .config_size = sizeof(struct primality),
            .options = options,
        },
    .execute = execute,
};

SLEET_PLUGIN(.bolts = SLEET_BOLTS(&primality_bolt));
