#include "unit.h"

#include <float.h>

#include "delivery/ledger.h"
#include "notify/notifier.h"
#include "notify/service.h"

#define IDENTITY "\"alertId\":\"x\",\"status\":\"FIRING\",\"severity\":\"HIGH\""

static void assert_preview(const char *record, const char *expected)
{
    sleet_buf lines = {0};
    sleet_error err;
    bool readable = sleet_notify_preview(sleet_str_of(record), &lines, &err);
    assert_string_equal(readable ? sleet_buf_text(&lines) : err.reason, expected);
    sleet_buf_free(&lines);
}

static void a_preview_names_device_location_value_limit_severity_and_time(void **state)
{
    assert_preview("{" IDENTITY ",\"type\":\"LOW_TEMPERATURE\",\"deviceId\":\"f:1\",\"late\":true,"
                   "\"location\":\"A\\nB\\u2028C\\u0085D\\u0000E\",\"temperature\":-0.25,\"threshold\":2,"
                   "\"triggeredAt\":1709251200999}",
                   "email: [HIGH] Low temperature (late reading): f:1 at A B C D E, -0.25°C, limit 2.0°C\n"
                   "SMS: [HIGH] Low temperature (late reading): f:1 at A B C D E, -0.25 C, limit 2.0 C, "
                   "2024-03-01 00:00:00 UTC\n");
}

static void other_types_show_their_message_in_place_of_numbers(void **state)
{
    assert_preview(
        "{" IDENTITY ",\"type\":\"RAPID_CHANGE\",\"deviceId\":\"d\",\"location\":\"Lab\","
        "\"temperature\":9,\"threshold\":5,\"message\":\"Temperature rose 6.0°C to 9.0°C at Lab\"}",
        "email: [HIGH] Rapid change: d at Lab. Temperature rose 6.0°C to 9.0°C\n"
        "SMS: [HIGH] Rapid change: d at Lab. Temperature rose 6.0 C to 9.0 C, time unknown\n");
}

static void a_thin_record_still_makes_a_message_and_a_nameless_one_does_not(void **state)
{
    assert_preview("{" IDENTITY ",\"deviceId\":\"d\",\"temperature\":null,\"triggeredAt\":1e300}",
                   "email: [HIGH] Alert: d\nSMS: [HIGH] Alert: d, time unknown\n");
    assert_preview("{" IDENTITY "}", "missing_field");
    assert_preview("{" IDENTITY, "malformed");
}

static void long_texts_are_cut_between_characters_and_spare_the_numbers(void **state)
{
    static const char *const characters[] = {"a", "é", "€", "🧊", "\n"};
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        sleet_buf text = {0}, line = {0}, texts = {0};
        while (text.len < 2000)
            sleet_buf_append_text(&text, characters[random_below(&seed, SLEET_COUNT(characters))]);
        sleet_str huge = sleet_buf_str(&text);
        const sleet_alert alert = {
            huge, sleet_str_of("RESOLVED"), huge, huge, huge, huge, huge, {0}, -DBL_MAX, -DBL_MIN, 0, true,
        };
        sleet_str sms = sleet_notice_of(&alert, &texts).line;
        sleet_buf_append(&line, sms.data, sms.len);
        sleet_buf_free(&texts);
        assert_in_range(line.len, 600, SLEET_HEADLINE_BYTES_MAX);
        assert_true(sleet_is_utf8(sleet_buf_str(&line)));
        assert_null(strchr(sleet_buf_text(&line), '\n'));
        assert_contains(sleet_buf_text(&line),
                        "..., now -1.7976931348623157e+308 C, limit -2.2250738585072014e-308 C, 1970-01-01");
        sleet_buf_free(&text);
        sleet_buf_free(&line);
    }
}

static sleet_outcome outcome_of(const sleet_service *service, sleet_response response)
{
    const sleet_channel_settings settings = {.service = service, .secret = "SG.top/Secret123"};
    sleet_outcome outcome = sleet_outcome_of(&response);
    if (response.status)
        service->judge(&settings, &response, &outcome);
    return outcome;
}

static void only_a_refusal_of_the_message_itself_drops_it(void **state)
{
    static const struct {
        long status;
        const char *body;
        CURLcode error;
        sleet_verdict verdict;
    } cases[] = {
        {202, "", CURLE_OK, SLEET_ACCEPTED},
        {201, "", CURLE_OPERATION_TIMEDOUT, SLEET_ACCEPTED},
        {400, "<html>", CURLE_OK, SLEET_REFUSED},
        {413, "{\"errors\":[{\"field\":\"content\"}]}", CURLE_OK, SLEET_REFUSED},
        {400, "{\"errors\":[{\"field\":\"from.email\"}]}", CURLE_OK, SLEET_MISCONFIGURED},
        {301, "", CURLE_OK, SLEET_MISCONFIGURED},
        {401, "", CURLE_OK, SLEET_MISCONFIGURED},
        {403, "", CURLE_OK, SLEET_MISCONFIGURED},
        {404, "", CURLE_OK, SLEET_MISCONFIGURED},
        {408, "", CURLE_OK, SLEET_FAILED},
        {503, "", CURLE_OK, SLEET_FAILED},
        {429, "", CURLE_OK, SLEET_UNAVAILABLE},
        {0, "", CURLE_OPERATION_TIMEDOUT, SLEET_FAILED},
        {0, "", CURLE_COULDNT_CONNECT, SLEET_UNAVAILABLE},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_response response = {
            .error = cases[i].error, .status = cases[i].status, .body = sleet_str_of(cases[i].body)};
        assert_int_equal(outcome_of(&sleet_sendgrid_service, response).verdict, cases[i].verdict);
    }
}

static void retry_after_is_honoured_up_to_an_hour(void **state)
{
    sleet_response response = {.status = 503, .retry_after_s = 120};
    assert_int_equal(outcome_of(&sleet_twilio_service, response).retry_after_ms, 120000);
    response.retry_after_s = INT64_MAX;
    assert_int_equal(outcome_of(&sleet_twilio_service, response).retry_after_ms, 3600000);
}

static void fcm_waits_a_minute_at_least_after_a_429(void **state)
{
    static const int64_t asked_and_waited_s[][2] = {{0, 60}, {5, 60}, {90, 90}};
    for (size_t i = 0; i < SLEET_COUNT(asked_and_waited_s); i++) {
        const sleet_response response = {
            .status = 429, .retry_after_s = asked_and_waited_s[i][0], .body = sleet_str_of("{}")};
        sleet_outcome outcome = sleet_outcome_of(&response);
        sleet_fcm_service.judge(NULL, &response, &outcome);
        assert_int_equal(outcome.verdict, SLEET_UNAVAILABLE);
        assert_int_equal(outcome.retry_after_ms, asked_and_waited_s[i][1] * 1000);
    }
}

static void an_echoed_secret_is_masked_even_in_part(void **state)
{
    const sleet_response response = {
        .status = 401,
        .body = sleet_str_of("{\"code\":20003,\"message\":\"SG.top/Secret123\",\"errors\":[{\"message\":"
                             "\"bad SG.top\\/Secret123, SG.top%2FSecret123 or SG.top/S\"}]}"),
    };
    sleet_outcome email = outcome_of(&sleet_sendgrid_service, response);
    sleet_outcome sms = outcome_of(&sleet_twilio_service, response);
    assert_string_equal(email.cause, "HTTP 401: bad ****************, ******%2F********* or ********");
    assert_string_equal(sms.cause, "HTTP 401: Twilio error 20003");
}

static void digests_tell_lists_apart_and_never_change(void **state)
{
    const sleet_str one[] = {sleet_str_of("a:"), sleet_str_of("b")};
    const sleet_str other[] = {sleet_str_of("a"), sleet_str_of(":b")};
    assert_false(sleet_digest_equal(sleet_digest_of(one, 2), sleet_digest_of(other, 2)));
    assert_true(
        sleet_digest_equal(sleet_digest_of(one, 2), (sleet_digest){0x56d79010890e38f4, 0x6a9fef9aad090eb3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_preview_names_device_location_value_limit_severity_and_time),
        cmocka_unit_test(other_types_show_their_message_in_place_of_numbers),
        cmocka_unit_test(a_thin_record_still_makes_a_message_and_a_nameless_one_does_not),
        cmocka_unit_test(long_texts_are_cut_between_characters_and_spare_the_numbers),
        cmocka_unit_test(only_a_refusal_of_the_message_itself_drops_it),
        cmocka_unit_test(retry_after_is_honoured_up_to_an_hour),
        cmocka_unit_test(fcm_waits_a_minute_at_least_after_a_429),
        cmocka_unit_test(an_echoed_secret_is_masked_even_in_part),
        cmocka_unit_test(digests_tell_lists_apart_and_never_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
