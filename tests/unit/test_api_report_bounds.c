#include "unit.h"

#include <stdio.h>

#include "report/evidence.h"
#include "report/report.h"

#define DEVICES 110000

static const char topology_text[] =
    "name: plant\n"
    "spouts: [{id: readings, type: kafka, topic: readings}]\n"
    "bolts: [{id: validate, type: temperature_reading, inputs: [{from: readings, grouping: shuffle}]}]\n";

static void assert_refused(int devices, bool overdue, const char *cause)
{
    sleet_error err;
    sleet_topology *topology = sleet_topology_parse("plant.yaml", sleet_str_of(topology_text),
                                                    &sleet_builtin_registry, NULL, 0, &err);
    assert_non_null(topology);
    sleet_report *report = sleet_report_new(topology, &(sleet_report_request){.bounded = true}, &err);
    assert_non_null(report);
    struct evidence *evidence = sleet_report_evidence(report);
    for (int i = 0; i < devices; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        sleet_evidence_add_reading(evidence, &(struct reading){.device = sleet_str_of(id)});
    }
    if (overdue)
        evidence->deadline_ms = 0;

    sleet_buf out = {0};
    assert_false(sleet_report_write(report, &out, NULL, &err));
    assert_int_equal(err.kind, SLEET_ERR_CONFIG);
    assert_contains(err.message, cause);
    assert_int_equal(out.len, 0);
    sleet_report_free(report);
    sleet_topology_free(topology);
}

static void refuses_a_request_that_is_too_large(void **state)
{
    (void)state;
    assert_refused(DEVICES, false, "is too large");
}

static void refuses_a_request_that_takes_too_long(void **state)
{
    (void)state;
    assert_refused(1, true, "takes too long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_a_request_that_is_too_large),
        cmocka_unit_test(refuses_a_request_that_takes_too_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
