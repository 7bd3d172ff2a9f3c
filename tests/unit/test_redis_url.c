#include "unit.h"

#include "redis/connection.h"

static void takes_the_documented_forms(void **state)
{
    (void)state;
    static const char *const urls[] = {"redis://cache", "redis://cache:6380/", "redis://:p%40ss@cache/3",
                                       "redis://app:pw@[::1]:7", "unix:///run/redis.sock"};
    for (size_t i = 0; i < SLEET_COUNT(urls); i++) {
        sleet_error err;
        sleet_redis *redis = sleet_redis_new(urls[i], &err);
        assert_non_null(redis);
        sleet_redis_free(redis);
    }
}

static void refuses_others_without_quoting_them(void **state)
{
    (void)state;
    static const char *const urls[] = {"hunter2",
                                       "http://:hunter2@cache",
                                       "rediss://:hunter2@cache",
                                       "redis://:hunter2@cache:port",
                                       "redis://:hunter2@cache/first",
                                       "redis://:hunter2@cache?db=1",
                                       "redis://hunter2:12#34@cache"};
    for (size_t i = 0; i < SLEET_COUNT(urls); i++) {
        sleet_error err;
        assert_null(sleet_redis_new(urls[i], &err));
        assert_int_equal(err.kind, SLEET_ERR_CONFIG);
        assert_null(strstr(err.message, "hunter2"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_documented_forms),
        cmocka_unit_test(refuses_others_without_quoting_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
