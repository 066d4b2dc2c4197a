/* Plays each scene once for every call that it makes, with that call failing. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/sim/service/run.h"
#include "tests/support/suite.h"

#define COMPLAINTS_SHOWN 40
/* Enough to hit a retry, and the handling of the first failure. */
#define OUTAGE_CALLS 8

static void fail_each_call(const struct scene *scene, enum fault_kind kind, uint64_t count)
{
    static const char *const kinds[FAULT_KIND_COUNT] = {"allocation", "kernel call", "system call"};
    json_auto_t *answers = json_object();
    struct run undisturbed = {.fault = {.kind = kind}, .answers = answers};
    unsigned complaints = 0;

    run_scene(&undisturbed, scene);
    ck_assert_msg(!*undisturbed.complaint, "%s, undisturbed: %s", scene->name,
                  undisturbed.complaint);
    ck_assert_uint_gt(undisturbed.calls, 0);
    for (uint64_t nth = 1; nth <= undisturbed.calls; nth++) {
        struct run run = {.fault = {kind, nth, count}, .answers = answers};

        /* After a crash, Check names this as the last place that the test reached. */
        _mark_point(scene->name, (int)nth);
        run_scene(&run, scene);
        if (run.calls < nth)
            complain(&run, "the call was never made");
        if (*run.complaint && complaints++ < COMPLAINTS_SHOWN)
            printf("%s, %s %" PRIu64 " x%" PRIu64 ": %s\n", scene->name, kinds[kind], nth, count,
                   run.complaint);
    }
    printf("%s: %" PRIu64 " %ss failed in turn\n", scene->name, undisturbed.calls, kinds[kind]);
    fflush(stdout);
    ck_assert_uint_eq(complaints, 0);
}

START_TEST(every_allocation_may_fail)
{
    fail_each_call(&scenes[_i], FAULT_ALLOCATION, 1);
}
END_TEST

START_TEST(every_kernel_call_may_fail)
{
    fail_each_call(&scenes[_i], FAULT_KERNEL, 1);
}
END_TEST

START_TEST(every_system_call_may_fail)
{
    fail_each_call(&scenes[_i], FAULT_SYSTEM, 1);
}
END_TEST

START_TEST(calls_may_fail_several_in_a_row)
{
    fail_each_call(&scenes[_i / FAULT_KIND_COUNT], (enum fault_kind)(_i % FAULT_KIND_COUNT),
                   OUTAGE_CALLS);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("faults", &tests);

    tcase_add_loop_test(tests, every_allocation_may_fail, 0, (int)scene_count);
    tcase_add_loop_test(tests, every_kernel_call_may_fail, 0, (int)scene_count);
    tcase_add_loop_test(tests, every_system_call_may_fail, 0, (int)scene_count);
    tcase_add_loop_test(tests, calls_may_fail_several_in_a_row, 0,
                        (int)scene_count * FAULT_KIND_COUNT);
    return suite;
}
