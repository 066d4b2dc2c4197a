/* pmuctl selftest, on PMUs that work and on those that do not. */
#include "tests/guest/guest.h"

static json_t *run_selftest(int expected_status)
{
    CLEANUP(guest_stop) struct guest guest;
    struct e2e_process process;

    guest_start(&guest);
    e2e_spawn(&process, E2E_ARGV("pmuctl", "selftest", "--json"), NULL, NULL);

    int status = e2e_wait(&process);
    json_t *report = json_loads(process.out, 0, NULL);

    ck_assert_msg(status == expected_status && report, "status %d: %.3000s%.500s", status,
                  process.out, process.err);
    e2e_process_free(&process);
    return report;
}

static bool has_finding(json_t *report, const char *id)
{
    size_t index;
    json_t *finding;

    json_array_foreach (E2E_GET(report, "findings"), index, finding)
        if (strcmp(E2E_TEXT(finding, "id"), id) == 0)
            return true;
    return false;
}

START_TEST(the_selftest_passes_and_skips_nothing)
{
    json_auto_t *report = run_selftest(0);
    size_t index;
    json_t *check;

    ck_assert_uint_eq(json_array_size(E2E_GET(report, "checks")), 9);
    json_array_foreach (E2E_GET(report, "checks"), index, check)
        ck_assert_msg(strcmp(E2E_TEXT(check, "outcome"), "passed") == 0, "%s",
                      E2E_TEXT(check, "summary"));
    ck_assert_uint_gt(json_object_size(E2E_GET(report, "cpuinfo")), 0);
    ck_assert(has_finding(report, "pmu"));
}
END_TEST

static void assert_fails_for(const char *finding)
{
    json_auto_t *report = run_selftest(1);

    ck_assert_str_eq(E2E_TEXT(json_array_get(E2E_GET(report, "checks"), 0), "outcome"), "failed");
    ck_assert(has_finding(report, finding));
}

START_TEST(the_selftest_fails_without_a_pmu)
{
    assert_fails_for("no_pmu");
}
END_TEST

/* Without -icount, QEMU's Cortex-A7 counts cycles, and accepts instructions but leaves them at 0.
 */
START_TEST(the_selftest_fails_on_a_pmu_that_does_not_count)
{
    assert_fails_for("pmu_not_counting");
}
END_TEST

void add_selftest_cases(Suite *suite)
{
    tcase_add_test(add_tagged_case(suite, "selftest", "counting"),
                   the_selftest_passes_and_skips_nothing);
    tcase_add_test(add_tagged_case(suite, "selftest without a PMU", "no-pmu"),
                   the_selftest_fails_without_a_pmu);
    tcase_add_test(add_tagged_case(suite, "selftest on a dead PMU", "dead-pmu"),
                   the_selftest_fails_on_a_pmu_that_does_not_count);
}
