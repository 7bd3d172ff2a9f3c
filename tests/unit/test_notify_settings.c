#include "unit.h"

#include <stdlib.h>

#include "notify/notifier.h"

#define EMAIL "id: email, type: sendgrid, api_key: hunter2"
#define ADDRESSES ", from: a@example.com, to: b@example.com"
#define SMS "id: sms, type: twilio, auth_token: hunter2, from: Sleet"

/* The entry is on line 4. Appends the notifier's metrics, or its error. */
static void load(const char *entry, sleet_buf *result)
{
    sleet_error err;
    char *text = sleet_format("notify:\n  topic: alerts\n  channels:\n    - {%s}\n", entry);
    sleet_topology topology = {.name = "t",
                               .redis_url = "redis://localhost",
                               .file = sleet_config_parse("t.yaml", sleet_str_of(text), &err)};
    assert_non_null(topology.file);
    sleet_notifier *notifier = sleet_notifier_new(&topology, &err);
    if (notifier) {
        sleet_notifier_metrics(notifier, result);
    } else {
        assert_int_equal(err.kind, SLEET_ERR_CONFIG);
        sleet_buf_append_text(result, err.message);
    }
    sleet_notifier_free(notifier);
    sleet_config_free(topology.file);
    free(text);
}

static void a_channel_is_on_only_with_its_secret(void **state)
{
    sleet_buf page = {0};
    load("id: email, type: sendgrid, api_key: '', to: ''", &page);
    assert_null(strstr(sleet_buf_text(&page), "sleet_notifications"));
    load(EMAIL ADDRESSES, &page);
    assert_contains(sleet_buf_text(&page), "\nsleet_notifications_sent_total{channel=\"email\"} 0\n");
    sleet_buf_free(&page);
}

static void errors_name_file_line_and_cause_but_no_secret(void **state)
{
    static const sleet_pair cases[] = {
        {"id: x", "\"type\" is required"},
        {"id: x, type: pigeon", "unknown channel type"},
        {"type: twilio", "needs an id"},
        {"id: a b, type: twilio", "id is at most 64"},
        {"id: x, type: twilio}\n    - {id: x, type: sendgrid", "two channels have the id 'x'"},
        {"id: x, type: twilio, api_key: hunter2", "unknown key"},
        {"id: x, type: twilio, timeout: 2m", "timeout must be"},
        {EMAIL ", from: a@example.com", "\"to\" is required"},
        {EMAIL ", to: a@example.com", "\"from\" is required"},
        {EMAIL ", to: a@example.com, from: Sleet", "from is not an email address"},
        {EMAIL ", from: a@example.com, to: ' , '", "no recipient"},
        {EMAIL ", from: a@example.com, to: 'a@example.com; b@example.com'", "is not an email address"},
        {EMAIL ADDRESSES ", base_url: 'file:///tmp'", "base_url must be"},
        {EMAIL ADDRESSES ", base_url: 'https://'", "base_url must be"},
        {EMAIL ADDRESSES ", base_url: 'https:///example.com'", "base_url must be"},
        {EMAIL ADDRESSES ", base_url: 'https://a:hunter2@example.com'", "base_url must be"},
        {"id: x, type: sendgrid, api_key: \"hunter2\\r\\nX: y\"" ADDRESSES, "api_key holds"},
        {SMS ", to: '+15555550101'", "\"account_sid\" is required"},
        {SMS ", to: '+15555550101', account_sid: ../hunter2", "account_sid is not"},
        {SMS ", to: '5555550101', account_sid: AC0", "country code"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_buf message = {0};
        load(cases[i].name, &message);
        assert_contains(sleet_buf_text(&message), strchr(cases[i].name, '\n') ? "t.yaml:5: " : "t.yaml:4: ");
        assert_contains(sleet_buf_text(&message), cases[i].value);
        assert_null(strstr(sleet_buf_text(&message), "hunter2"));
        sleet_buf_free(&message);
    }
}

static void a_hundred_recipients_is_the_limit(void **state)
{
    sleet_buf entry = {0}, result = {0};
    sleet_buf_append_text(&entry, EMAIL ", from: a@example.com, to: '");
    for (int i = 0; i < 100; i++)
        sleet_buf_printf(&entry, " p%d@example.com ,", i);
    sleet_buf_append_text(&entry, "'");
    load(sleet_buf_text(&entry), &result);
    assert_contains(sleet_buf_text(&result), "sleet_notifications_pending");

    entry.len--;
    sleet_buf_append_text(&entry, "last@example.com'");
    load(sleet_buf_text(&entry), &result);
    assert_contains(sleet_buf_text(&result), "more than 100 recipients");
    sleet_buf_free(&entry);
    sleet_buf_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_channel_is_on_only_with_its_secret),
        cmocka_unit_test(errors_name_file_line_and_cause_but_no_secret),
        cmocka_unit_test(a_hundred_recipients_is_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
