#include "unit.h"

#include "redis/cluster.h"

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
                                       "redis://:hunter2@a,b",
                                       "redis://cache?hunter2",
                                       "redis://cache?password=hunter2",
                                       "redis://:hunter2@cache?password_file=/p",
                                       "redis://:hunter2@cache?ca_file=/ca.pem",
                                       "rediss://:hunter2@cache?ca_file=",
                                       "rediss://:hunter2@cache?key_file=/k",
                                       "redis://cache?sentinel_user=hunter2",
                                       "redis+sentinel://:hunter2@a,b",
                                       "redis+sentinel://:hunter2@a,,b/main",
                                       "redis+cluster://:hunter2@a,",
                                       "redis+cluster://:hunter2@a/1",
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

static void reads_every_part(void **state)
{
    (void)state;
    sleet_redis_url url = {0};
    sleet_error err;
    assert_true(sleet_redis_url_parse(
        &url, "rediss+sentinel://app:a,b%40@one,[::1]:7/main/2?ca_file=/a%26b.pem&sentinel_user=watch",
        &err));
    assert_true(url.tls);
    assert_int_equal(url.form, SLEET_REDIS_SENTINEL);
    assert_int_equal(url.host_count, 2);
    assert_string_equal(url.hosts[0].name, "one");
    assert_int_equal(url.hosts[0].port, 26379);
    assert_string_equal(url.hosts[1].name, "::1");
    assert_int_equal(url.hosts[1].port, 7);
    assert_string_equal(url.master, "main");
    assert_string_equal(url.login.user, "app");
    assert_string_equal(url.login.password, "a,b@");
    assert_string_equal(url.login.database, "2");
    assert_string_equal(url.ca_file, "/a&b.pem");
    assert_string_equal(url.sentinel_login.user, "watch");
    sleet_arena_free(&url.memory);
}

static unsigned slot(const char *key)
{
    return sleet_cluster_slot(sleet_str_of(key));
}

static void places_keys_as_a_cluster_does(void **state)
{
    (void)state;
    assert_int_equal(slot("123456789"), 0x31c3);
    assert_int_equal(slot("a:{123456789}:{b}"), 0x31c3);
    assert_int_equal(slot("foo{{bar}}zap"), slot("{bar"));
    assert_int_not_equal(slot("foo{}{bar}"), slot("bar"));
    assert_int_equal(slot(""), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_documented_forms),
        cmocka_unit_test(reads_every_part),
        cmocka_unit_test(places_keys_as_a_cluster_does),
        cmocka_unit_test(refuses_others_without_quoting_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
