/* The judgement of pmuctl selftest, given the measurements of sound and of faulty machines. */
#include <stdio.h>
#include <string.h>

#include "client/pmuctl/selftest/judge.h"
#include "tests/support/suite.h"

#define WORK 1e8

static struct measurement counted(double work, double error, double bound)
{
    return (struct measurement){.work = work, .value = work * (1 + error), .bound = work * bound};
}

static void set_missing(struct measurement *measurement, const char *reason)
{
    snprintf(measurement->missing, sizeof(measurement->missing), "%s", reason);
}

static struct measurements sound_machine(void)
{
    struct measurements measured = {
        .work_is_known = true,
        .user_only = true,
        .cycles = counted(WORK, -0.7, 0),
        .long_run = counted(LONG_RUN_FACTOR * WORK, 0, 0),
        .cpu = counted(WORK, 0.005, 0),
        .cgroup = counted(WORK, 0, 0),
    };

    for (size_t i = 0; i < REPEATS; i++)
        measured.repeats[i] = counted(WORK, 0, 0);
    for (size_t target = 0; target < MEASURED_TARGET_COUNT; target++)
        for (size_t i = 0; i < WINDOWS; i++)
            measured.estimates[target][i] = counted(WORK, i % 2 ? 0.01 : -0.01, 0.02);
    return measured;
}

/* Asserts which checks failed and which were skipped, each id followed by a space. */
static void assert_judged(const struct measurements *measured, const char *failed,
                          const char *skipped)
{
    struct check checks[CHECK_COUNT];
    char ids[CHECK_SKIPPED + 1][200] = {0};
    bool passed = judge(measured, checks);

    for (size_t i = 0; i < CHECK_COUNT; i++) {
        char *list = ids[checks[i].outcome];

        snprintf(list + strlen(list), sizeof(ids[0]) - strlen(list), "%s ", checks[i].id);
    }
    ck_assert_str_eq(ids[CHECK_FAILED], failed);
    ck_assert_str_eq(ids[CHECK_SKIPPED], skipped);
    ck_assert_int_eq(passed, !*failed);
}

START_TEST(a_sound_machine_passes_every_check)
{
    struct measurements measured = sound_machine();

    assert_judged(&measured, "", "");
}
END_TEST

START_TEST(counts_that_are_all_halved_fail_although_they_agree)
{
    struct measurements measured = sound_machine();

    measured.long_run.value /= 2;
    measured.cpu.value /= 2;
    measured.cgroup.value /= 2;
    for (size_t i = 0; i < REPEATS; i++)
        measured.repeats[i].value /= 2;
    for (size_t target = 0; target < MEASURED_TARGET_COUNT; target++)
        for (size_t i = 0; i < WINDOWS; i++)
            measured.estimates[target][i].value /= 2;
    assert_judged(&measured, "match ", "");
    measured.work_is_known = false;
    assert_judged(&measured, "", "match ");
}
END_TEST

START_TEST(one_halved_count_fails_its_own_check)
{
    static const char *const ids[] = {"scale ", "cpu ", "cgroup "};
    struct measurements measured = sound_machine();
    struct measurement *counts[] = {&measured.long_run, &measured.cpu, &measured.cgroup};

    counts[_i]->value /= 2;
    counts[_i]->foreign = 1;
    assert_judged(&measured, ids[_i], "");
}
END_TEST

START_TEST(counts_that_do_not_repeat_fail)
{
    struct measurements measured = sound_machine();

    measured.repeats[1].value *= 1.02;
    measured.repeats[2].value *= 0.98;
    assert_judged(&measured, "repeat ", "");
}
END_TEST

START_TEST(estimates_just_outside_their_bounds_fail)
{
    static const char *const ids[] = {"process_bounds ", "cpu_bounds ", "cgroup_bounds "};
    struct measurements measured = sound_machine();

    for (size_t i = 0; i < WINDOWS; i++)
        measured.estimates[_i][i] = counted(WORK, i % 2 ? 0.023 : -0.023, 0.02);
    assert_judged(&measured, ids[_i], "");
}
END_TEST

START_TEST(one_bound_may_miss_but_not_grossly)
{
    struct measurements measured = sound_machine();

    measured.estimates[MEASURED_CPU][2] = counted(WORK, -0.03, 0.02);
    assert_judged(&measured, "", "");
    measured.estimates[MEASURED_CPU][2] = counted(WORK, -0.12, 0.005);
    assert_judged(&measured, "cpu_bounds ", "");
}
END_TEST

START_TEST(a_high_cpu_count_is_a_failure_only_if_nothing_else_ran)
{
    struct measurements measured = sound_machine();

    measured.cpu.value *= 1.3;
    assert_judged(&measured, "cpu ", "");
    measured.cpu.foreign = 0.5;
    assert_judged(&measured, "", "cpu ");
}
END_TEST

START_TEST(what_was_not_counted_is_skipped_but_no_hardware_at_all_fails)
{
    const char *all = "match repeat scale cpu cgroup process_bounds cpu_bounds cgroup_bounds ";
    struct measurements measured = sound_machine();

    set_missing(&measured.cgroup, "no cgroup");
    set_missing(&measured.estimates[MEASURED_CGROUP][0], "no cgroup");
    assert_judged(&measured, "", "cgroup cgroup_bounds ");
    set_missing(&measured.repeats[0], "no instructions");
    assert_judged(&measured, "", all);
    measured.cycles.value = 400;
    assert_judged(&measured, "hardware ", all);
    set_missing(&measured.cycles, "no PMU");
    assert_judged(&measured, "hardware ", all);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("selftest", &tests);

    tcase_add_test(tests, a_sound_machine_passes_every_check);
    tcase_add_test(tests, counts_that_are_all_halved_fail_although_they_agree);
    tcase_add_loop_test(tests, one_halved_count_fails_its_own_check, 0, 3);
    tcase_add_test(tests, counts_that_do_not_repeat_fail);
    tcase_add_loop_test(tests, estimates_just_outside_their_bounds_fail, 0, MEASURED_TARGET_COUNT);
    tcase_add_test(tests, one_bound_may_miss_but_not_grossly);
    tcase_add_test(tests, a_high_cpu_count_is_a_failure_only_if_nothing_else_ran);
    tcase_add_test(tests, what_was_not_counted_is_skipped_but_no_hardware_at_all_fails);
    return suite;
}
