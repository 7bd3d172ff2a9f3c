/* From a tuple, through the record that the HTTP sink publishes, to the request that goes out. */
#include "parts_rig.h"

#include <stdio.h>
#include <stdlib.h>

#include "delivery/stored_request.h"
#include "topology/topology.h"

#define PARSE                                                                                                \
    "- {id: p, type: parse, inputs: [{from: in}], fields: {s: string, n: {type: float, default: 1e30}}}\n"
#define SINK(options) PARSE "- {id: it, type: http_sink, inputs: [{from: p}], " options "}\n"
#define URL "url: 'http://example.com/', "
#define AWKWARD "{\"s\":\"a\\\"\\\\\\n é&=/?#@%{{n}}\"}"
#define AWKWARD_IN_JSON "a\\\"\\\\\\n é&=/?#@%{{n}}"
#define AWKWARD_IN_URL "a%22%5C%0A%20%C3%A9%26%3D%2F%3F%23%40%25%7B%7Bn%7D%7D"

static const sleet_http_sink_config *config_of(const parts_rig *rig)
{
    const sleet_graph *graph = &rig->topology->graph;
    return graph->nodes[graph->node_count - 1].config;
}

/* Appends "URL [HEADER]... BODY", without the Idempotency-Key, or "!REASON". */
static void describe(const parts_rig *rig, sleet_str record, sleet_buf *out)
{
    sleet_request_reader *reader = sleet_request_reader_new(config_of(rig));
    sleet_request request = {.handle = curl_easy_init()};
    sleet_str id;
    sleet_error err;
    if (sleet_request_check(reader, record, &id, &err)) {
        sleet_request_restore(reader, record, &request);
        sleet_buf_append_text(out, sleet_buf_text(&request.url));
        assert_contains(request.headers->data, "Idempotency-Key: ");
        for (const struct curl_slist *header = request.headers->next; header; header = header->next)
            sleet_buf_printf(out, " [%s]", header->data);
        if (request.body.data)
            sleet_buf_printf(out, " %.*s", (int)request.body.len, request.body.data);
    } else {
        sleet_buf_printf(out, "!%s", err.reason);
    }
    curl_easy_cleanup(request.handle);
    curl_slist_free_all(request.headers);
    sleet_buf_free(&request.url);
    sleet_buf_free(&request.storage);
    sleet_request_reader_free(reader);
}

static void assert_request(const char *bolts, const char *event, const char *expected)
{
    parts_rig rig = {0};
    sleet_buf request = {0};
    parts_open(&rig, NULL, bolts);
    parts_feed(&rig, event);
    assert_null(strstr(sleet_buf_text(&rig.published), "hunter2"));
    if (rig.published.data[0] == '!')
        sleet_buf_append_text(&request, rig.published.data);
    else
        describe(&rig, sleet_buf_str(&rig.published), &request);
    assert_string_equal(sleet_buf_text(&request), expected);
    sleet_buf_free(&request);
    parts_close(&rig);
}

static void each_field_is_escaped_for_its_place(void **state)
{
    assert_request(SINK(URL "json: '{\"a\":{{s}},\"b\":\"\\\"{{ s }}{{n}}\\\\\",\"c\":{\"d\":{{n}}}}'"),
                   AWKWARD,
                   "http://example.com/ [Content-Type: application/json] {\"a\":\"" AWKWARD_IN_JSON
                   "\",\"b\":\"\\\"" AWKWARD_IN_JSON "1e+30\\\\\",\"c\":{\"d\":1e+30}}");
    assert_request(SINK(URL "form: {'a b': 'x & {{s}}', n: '{{n}}', none: ''}"), AWKWARD,
                   "http://example.com/ [Content-Type: application/x-www-form-urlencoded] "
                   "a%20b=x%20%26%20" AWKWARD_IN_URL "&n=1e%2B30&none=");
    assert_request(SINK("method: GET, url: 'http://example.com/{{s}}/x?s={{s}}&n={{n}}'"), AWKWARD,
                   "http://example.com/" AWKWARD_IN_URL "/x?s=" AWKWARD_IN_URL "&n=1e%2B30");
    assert_request(SINK(URL "text: 'Hi {{s}}', headers: {content-type: text/markdown}"), "{\"s\":\"<b>\"}",
                   "http://example.com/ [content-type: text/markdown] Hi <b>");
    assert_request(SINK(URL "method: PUT"), "{\"s\":\"x\",\"n\":2}",
                   "http://example.com/ [Content-Type: application/json] {\"s\":\"x\",\"n\":2.0}");
}

static void secrets_join_the_request_but_never_the_record(void **state)
{
    assert_request(SINK("url: 'http://example.com/hunter2/{{s}}?k=hunter2', headers: {X-Key: hunter2}, "
                        "json: '{\"a\": {} } ', secret_fields: {key: 'hunter2\"', b: c}"),
                   "{\"s\":\"x\"}",
                   "http://example.com/hunter2/x?k=hunter2 [X-Key: hunter2] [Content-Type: application/json] "
                   "{\"a\": {},\"key\":\"hunter2\\\"\",\"b\":\"c\"}");
    assert_request(SINK(URL "json: '{ }', secret_fields: {key: hunter2}"), "{\"s\":\"x\"}",
                   "http://example.com/ [Content-Type: application/json] {\"key\":\"hunter2\"}");
    assert_request(
        SINK(URL "form: {s: '{{s}}'}, secret_fields: {key: hunter2&}"), "{\"s\":\"x\"}",
        "http://example.com/ [Content-Type: application/x-www-form-urlencoded] s=x&key=hunter2%26");
}

static void a_value_cannot_lead_to_another_path(void **state)
{
    static const char by_path[] = SINK("method: DELETE, url: 'http://example.com/users/{{s}}'");
    assert_request(by_path, "{\"s\":\"..\"}", "!bad_url");
    assert_request(by_path, "{\"s\":\".\"}", "!bad_url");
    assert_request(by_path, "{\"s\":\"\"}", "!bad_url");
    assert_request(by_path, "{\"s\":\"../a\"}", "http://example.com/users/..%2Fa");
    assert_request(SINK("method: GET, url: 'http://example.com?s={{s}}'"), "{\"s\":\"..\"}",
                   "http://example.com?s=..");
    char *event = sleet_format("{\"s\":\"%08000d\"}", 0);
    assert_request(by_path, event, "!bad_url");
    free(event);
}

static void a_request_too_large_to_be_rejected_later_is_rejected_now(void **state)
{
    char *event = sleet_format("{\"s\":\"%091000d\"}", 0);
    assert_request(SINK(URL "text: '{{s}}{{s}}{{s}}{{s}}{{s}}{{s}}{{s}}{{s}}{{s}}{{s}}'"), event,
                   "!too_large");
    free(event);
}

static void stored_records_open_and_damaged_ones_are_rejected(void **state)
{
    static const sleet_pair cases[] = {
        {"{\"version\":1,\"url.s\":\"@a/\",\"format\":\"form\",\"body\":\"a=b\",\"id\":\"1\"}",
         "http://example.com/%40a%2F [Content-Type: application/x-www-form-urlencoded] a=b"},
        {"{\"version\":2,\"url.s\":\"a\",\"id\":\"1\"}", "!malformed"},
        {"{\"version\":1,\"url.s\":\"a\",\"id\":\"1\\r\\nX: y\"}", "!malformed"},
        {"{\"version\":1,\"url.s\":\"a\",\"id\":\"1\",\"format\":\"xml\",\"body\":\"\"}", "!malformed"},
        {"{\"version\":1,\"url.s\":\"..\",\"id\":\"1\"}", "!bad_url"},
        {"{\"version\":1,\"id\":\"1\"}", "!missing_field"},
        {"{\"version\":1", "!malformed"},
    };
    parts_rig rig = {0};
    parts_open(&rig, NULL, SINK("url: 'http://example.com/{{s}}'"));
    for (size_t i = 0; i < SLEET_COUNT(cases); i++) {
        sleet_buf request = {0};
        describe(&rig, sleet_str_of(cases[i].name), &request);
        assert_string_equal(sleet_buf_text(&request), cases[i].value);
        sleet_buf_free(&request);
    }
    parts_close(&rig);
}

/* Feeds the same event twice, and collects the ids. */
static size_t collect_ids(const char *bolts, char ids[][33])
{
    parts_rig rig = {0};
    parts_open(&rig, NULL, bolts);
    parts_feed(&rig, "{\"s\":\"a a\"}");
    parts_feed(&rig, "{\"s\":\"a a\"}");
    size_t count = 0;
    for (const char *at = sleet_buf_text(&rig.published); (at = strstr(at, "\"id\":\"")); at++)
        snprintf(ids[count++], sizeof *ids, "%.32s", at + strlen("\"id\":\""));
    parts_close(&rig);
    return count;
}

static void equal_tuples_get_different_ids_which_another_run_repeats(void **state)
{
    static const char *const groupings[] = {"shuffle", "global"};
    for (size_t round = 0; round < SLEET_COUNT(groupings); round++) {
        char *bolts =
            sleet_format(PARSE "- {id: w, type: split, field: s, inputs: [{from: p, grouping: %s}]}\n"
                               "- {id: it, type: http_sink, inputs: [{from: w}]}\n",
                         groupings[round]);
        char first[4][33], second[4][33];
        assert_int_equal(collect_ids(bolts, first), 4);
        assert_int_equal(collect_ids(bolts, second), 4);
        assert_memory_equal(first, second, sizeof first);
        for (size_t i = 0; i < 4; i++)
            for (size_t j = 0; j < i; j++)
                assert_string_not_equal(first[i], first[j]);
        free(bolts);
    }
}

static void a_given_idempotency_key_makes_repeats_one_request(void **state)
{
    char ids[2][33];
    assert_int_equal(collect_ids(SINK("idempotency_key: '{{s}}'"), ids), 2);
    assert_string_equal(ids[0], ids[1]);
    assert_request(SINK(URL "idempotency_key: 'order-{{s}}'"), "{\"s\":\"\"}", "!missing_field");
}

static void mistakes_are_named_with_their_line(void **state)
{
    static const sleet_pair cases[] = {
        {SINK("url: 'http://{{s}}/'"), "must come after the host"},
        {SINK("url: 'http://example.com{{s}}'"), "must come after the host"},
        {SINK("url: 'http://example.com:{{n}}/'"), "must come after the host"},
        {SINK("url: '{{s}}://example.com/'"), "must come after the host"},
        {SINK("url: '{{s}}'"), "must come after the host"},
        {SINK("url: 'http:///{{s}}'"), "url must be"},
        {SINK("url: 'http://example.com/%2{{s}}'"), "cannot complete a % escape"},
        {SINK("url: 'ftp://example.com/'"), "url must be"},
        {SINK("url: 'http://example.com/{{s'"), "with no }}"},
        {SINK("json: '{\"a\": {{ss}}}'"), "\"ss\""},
        {SINK("json: '{\"a\": 1{{n}}}'"), "not valid JSON"},
        {SINK("json: '\"\\{{s}}\"'"), "not valid JSON"},
        {SINK("json: {a: b}"), "in single quotes"},
        {SINK("json: '{}', text: a"), "only one of"},
        {SINK("method: GET, text: a"), "a GET has no body"},
        {SINK("method: FETCH"), "FETCH"},
        {SINK("json: '[]', secret_fields: {a: b}"), "secret_fields need"},
        {SINK("headers: {A: \"b\\nC: d\"}"), "holds a line break"},
        {SINK("headers: {'A B': c}"), "a header's name"},
        {SINK("headers: {A: '{{s}}'}"), "headers cannot use fields"},
        {SINK("headers: {idempotency-key: a}"), "itself"},
        {SINK("key: s"), "key needs a fields grouping"},
        {PARSE
         "- {id: it, type: http_sink, key: s, inputs: [{from: p, grouping: partial_key, fields: [s]}]}\n",
         "key needs a fields grouping"},
        {PARSE "- {id: it, type: http_sink, key: n, inputs: [{from: p, grouping: fields, fields: [s]}]}\n",
         "key must include \"s\""},
        {SINK("idempotency_key: s"), "has no {{field}}"},
        {SINK("rate: -1"), "rate must be"},
        {SINK("concurrency: 0"), "concurrency must be"},
        {SINK("timeout: 2m"), "timeout must be"},
        {SINK("retries: -1"), "retries must be"},
    };
    for (size_t i = 0; i < SLEET_COUNT(cases); i++)
        parts_assert_refused(NULL, cases[i].name, 6, cases[i].value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_is_escaped_for_its_place),
        cmocka_unit_test(secrets_join_the_request_but_never_the_record),
        cmocka_unit_test(a_value_cannot_lead_to_another_path),
        cmocka_unit_test(a_request_too_large_to_be_rejected_later_is_rejected_now),
        cmocka_unit_test(stored_records_open_and_damaged_ones_are_rejected),
        cmocka_unit_test(equal_tuples_get_different_ids_which_another_run_repeats),
        cmocka_unit_test(a_given_idempotency_key_makes_repeats_one_request),
        cmocka_unit_test(mistakes_are_named_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
