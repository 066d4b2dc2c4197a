/* Sessions on cgroups. */
#include <stdio.h>

#include "tests/sim/counting/cgroup_support.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE, SIM_AMD};

/* Whether the machines can attribute. */
static bool attributing;

static void begin_attributing(void)
{
    attributing = true;
}

static void end_attributing(void)
{
    attributing = false;
}

static struct fixture fixture_of(struct sim_machine machine)
{
    machine.attribution = attributing;
    return fixture_new(machine);
}

static void create(const struct fixture *fixture, const char *path)
{
    sim_create_cgroup(fixture->sim, path, 0);
    harness_settle(fixture->harness);
}

static void keep_busy(const struct fixture *fixture, const char *cgroup, uint64_t period_ms,
                      double duty)
{
    sim_add_load(fixture->sim, 0,
                 &(struct sim_load){.shape = SIM_PERIODIC,
                                    .period_ns = period_ms * NS_PER_MS,
                                    .duty = duty,
                                    .cgroup = cgroup});
}

START_TEST(a_busy_cgroup_does_not_bias_the_cpu_groups)
{
    enum sim_model model = models[_i / 2];
    FIXTURE fixture =
        fixture_of((struct sim_machine){.model = model, .seed = 12, .cycles_run_while_idle = true});
    bool crowded = _i % 2;
    /* An attributed cgroup shares the groups of its CPU. */
    bool is_shared = crowded || attributing;
    struct plain_event event = plain_event(model, 2);

    create(&fixture, "work");
    keep_busy(&fixture, "work", 100, 0.2);

    struct test_session machine =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 0, 12).text);
    struct test_session session = fixture_open(&fixture, "'events':[%s],'cgroup':'work'",
                                               plain_list(model, 2, crowded ? 6 : 1).text);

    fixture_wait_ms(&fixture, 15000);
    ASSERT_COUNT(&fixture, &session, event.name, is_shared ? "estimated" : "exact",
                 truth_since(&fixture, &session, event.code, IN("work")),
                 is_shared ? 0.02 : EXACTLY);
    ASSERT_COUNT(&fixture, &machine, event.name, "estimated",
                 truth_since(&fixture, &machine, event.code, EVERYWHERE), 0.05);
}
END_TEST

START_TEST(nested_cgroups_each_get_a_share)
{
    enum sim_model model = models[_i];
    FIXTURE fixture = fixture_of((struct sim_machine){.model = model, .seed = 13});
    struct plain_event event = plain_event(model, 0);
    const char *paths[] = {"a/b", "a", "a/b/c"};
    struct test_session sessions[ARRAY_LENGTH(paths)];

    create(&fixture, "a/b/c");
    sim_set_load(fixture.sim, 0, STEADY);
    keep_busy(&fixture, "a", 70, 0.5);
    keep_busy(&fixture, "a/b/c", 100, 0.2);

    struct test_session machine =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 0, 8).text);

    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        sessions[i] = fixture_open(&fixture, "'events':[%s],'cgroup':'%s'",
                                   plain_list(model, 0, 4).text, paths[i]);
    fixture_wait_ms(&fixture, 15000);
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        ASSERT_COUNT(&fixture, &sessions[i], event.name, "estimated",
                     truth_since(&fixture, &sessions[i], event.code, IN(paths[i])), 0.03);
    ASSERT_COUNT(&fixture, &machine, event.name, "estimated",
                 truth_since(&fixture, &machine, event.code, EVERYWHERE), 0.03);
}
END_TEST

START_TEST(sibling_cgroups_need_only_one_share)
{
    FIXTURE fixture = fixture_of((struct sim_machine){.model = SIM_CORTEX_A7});

    create(&fixture, "s/one");
    create(&fixture, "s/two");
    create(&fixture, "s/idle");
    keep_busy(&fixture, "s/one", 10, 0.9);
    keep_busy(&fixture, "s/two", 30, 0.5);
    fixture_open(&fixture, "'events':['basic']");

    struct test_session session = fixture_open(&fixture, "'events':['ipc'],'cgroup':'s/*'");

    fixture_wait_ms(&fixture, 1000);

    double truth = truth_since(&fixture, &session, CYCLES, IN("s/two"));
    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_str_eq(series_of(reading, "ipc").status, "exact");
    ASSERT_NEAR(value_under(reading, "cycles", "\"s/two\""), truth, EXACTLY);
    ck_assert_double_eq(value_under(reading, "cycles", "\"s/idle\""), 0);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

static const char *const globs[][2] = {
    {"'/'", "[\"/\"]"},
    {"'*.slice'", "[\"system.slice\",\"user.slice\"]"},
    {"'system.slice/**/*.service'",
     "[\"system.slice/a.service\",\"system.slice/deep/er/b\\\\x2d.service\"]"},
    {"'**/inner.service'", "[\"system.slice/a.service/inner.service\"]"},
    {"['/system.slice//a.service/','user.slice/./*','user.slice/u[1]']",
     "[\"system.slice/a.service\",\"user.slice/u[1]\"]"},
    {"['system.slice/deep','**/b*']", "[\"system.slice/deep\"]"},
    {"'system.slice/deep/er/b\\\\x2d.service'", "[\"system.slice/deep/er/b\\\\x2d.service\"]"},
    {"'nothing/*'", "[]"},
};

START_TEST(globs_match_outermost_cgroups)
{
    FIXTURE fixture = fixture_of((struct sim_machine){0});

    create(&fixture, "system.slice/a.service/inner.service");
    create(&fixture, "system.slice/deep/er/b\\x2d.service");
    create(&fixture, "user.slice/u[1]");

    struct test_session session =
        fixture_open(&fixture, "'events':['page-faults'],'cgroup':%s", globs[_i][0]);
    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    assert_list(reading, "keys", globs[_i][1]);
    ck_assert_str_eq(series_of(reading, "page-faults").status,
                     strcmp(globs[_i][1], "[]") ? "exact" : "not_counted");
}
END_TEST

static void live_for_a_second(const struct fixture *fixture, const char *path)
{
    create(fixture, path);
    keep_busy(fixture, path, 10, 0.5);
    fixture_wait_ms(fixture, 1000);
    sim_remove_cgroup(fixture->sim, path);
    harness_settle(fixture->harness);
}

START_TEST(a_removed_cgroup_keeps_its_key_for_five_minutes_and_its_counts_for_good)
{
    FIXTURE fixture = fixture_of((struct sim_machine){.cpus = "0-1"});
    struct test_session session = fixture_open(&fixture, "'events':['basic'],'cgroup':'jobs/*'");
    size_t handles = attributing ? kernel_handle_count(fixture.sim) : 0;

    live_for_a_second(&fixture, "jobs/x");
    ck_assert_uint_eq(kernel_handle_count(fixture.sim), handles);
    json_decref(fixture_read(&fixture, &session, ""));
    fixture_wait_ms(&fixture, 200000);
    live_for_a_second(&fixture, "jobs/x");
    json_decref(fixture_read(&fixture, &session, ""));
    fixture_wait_ms(&fixture, 299000);

    double truth = truth_since(&fixture, &session, CYCLES, IN("jobs/x"));
    json_auto_t *kept = fixture_read(&fixture, &session, BY_CGROUP);

    ASSERT_NEAR(value_under(kept, "cycles", "\"jobs/x\""), truth, EXACTLY);
    fixture_wait_ms(&fixture, 2000);

    json_auto_t *expired = fixture_read(&fixture, &session, BY_CGROUP SINCE_LAST);

    assert_list(expired, "keys", "[]");
    ck_assert_double_eq(series_of(expired, "cycles").value, 0);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact", truth, EXACTLY);
}
END_TEST

START_TEST(a_cgroup_replaced_between_two_notices_is_counted_again)
{
    FIXTURE fixture = fixture_of((struct sim_machine){0});

    create(&fixture, "x");
    keep_busy(&fixture, "x", 10, 0.5);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'x'");

    fixture_wait_ms(&fixture, 1000);
    sim_remove_cgroup(fixture.sim, "x");
    live_for_a_second(&fixture, "x");
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, IN("x")), EXACTLY);
}
END_TEST

START_TEST(cgroups_past_the_budget_are_skipped_until_there_is_room)
{
    FIXTURE fixture = fixture_of((struct sim_machine){.cpus = "0-3", .descriptor_limit = 64});
    char path[8];

    for (unsigned i = 0; i < 5; i++) {
        snprintf(path, sizeof(path), "s/%u", i);
        create(&fixture, path);
    }

    struct test_session session = fixture_open(&fixture, "'events':['page-faults'],'cgroup':'s/*'");
    json_auto_t *crowded = fixture_read(&fixture, &session, BY_CGROUP);

    assert_list(crowded, "skipped", "[\"s/3\",\"s/4\"]");
    assert_refused(&fixture, "limit", "already holds 27 of its budget of 40",
                   "'events':['os'],'cgroup':'s/4'");
    sim_remove_cgroup(fixture.sim, "s/0");
    sim_remove_cgroup(fixture.sim, "s/1");
    harness_settle(fixture.harness);

    json_auto_t *roomy = fixture_read(&fixture, &session, BY_CGROUP);

    assert_list(roomy, "skipped", NULL);
    assert_list(roomy, "keys", "[\"s/0\",\"s/1\",\"s/2\",\"s/3\",\"s/4\"]");

    json_auto_t *later = fixture_read(&fixture, &session, SINCE_LAST);

    ck_assert_str_eq(series_of(crowded, "page-faults").status, "partial");
    ck_assert_str_eq(series_of(roomy, "page-faults").status, "partial");
    ck_assert_str_eq(series_of(later, "page-faults").status, "exact");
    assert_statuses(crowded, "page-faults", "[\"exact\",\"exact\",\"exact\"]");
    assert_statuses(roomy, "page-faults",
                    "[\"exact\",\"exact\",\"exact\",\"partial\",\"partial\"]");
}
END_TEST

START_TEST(a_total_is_partial_while_some_of_its_cgroups_wait_for_a_first_turn)
{
    FIXTURE fixture =
        fixture_of((struct sim_machine){.model = SIM_CORTEX_A7, .cpus = "0-1", .seed = 3});
    size_t partial = 0;

    create(&fixture, "s/0");
    create(&fixture, "s/1");
    sim_set_load(fixture.sim, 0, &(struct sim_load){.shape = SIM_STEADY, .cgroup = "s/0"});
    sim_set_load(fixture.sim, 1, &(struct sim_load){.shape = SIM_STEADY, .cgroup = "s/1"});

    struct test_session session = fixture_open(&fixture, "'events':[%s],'cgroup':'s/*'",
                                               plain_list(SIM_CORTEX_A7, 0, 16).text);
    struct plain_event event = plain_event(SIM_CORTEX_A7, 0);

    for (int reads = 0; reads < 30; reads++) {
        fixture_wait_ms(&fixture, 20);

        double truth = truth_since(&fixture, &session, event.code, IN("s"));
        json_auto_t *reading = fixture_read(&fixture, &session, "");
        struct series series = series_of(reading, event.name);

        for (unsigned i = 0; i < 16; i++)
            partial +=
                !strcmp(series_of(reading, plain_event(SIM_CORTEX_A7, i).name).status, "partial");
        if (!strcmp(series.status, "estimated"))
            ASSERT_NEAR(series.value, truth, 0.1);
    }
    ck_assert_uint_gt(partial, 0);
    ASSERT_COUNT(&fixture, &session, event.name, "estimated",
                 truth_since(&fixture, &session, event.code, IN("s")), 0.1);
}
END_TEST

START_TEST(missing_cgroups_and_cgroup_v1_are_refused)
{
    FIXTURE fixture = fixture_of((struct sim_machine){0});
    FIXTURE old = fixture_of((struct sim_machine){.cgroup_v1_only = true});

    assert_refused(&fixture, "no_such_target", "no cgroup \"nope\"",
                   "'events':['os'],'cgroup':'nope'");
    assert_refused(&fixture, NULL, "\"..\"", "'events':['os'],'cgroup':'a/../../etc'");
    assert_refused(&fixture, NULL, "mount point", "'events':['os'],'cgroup':'/sys/fs/cgroup/*'");
    assert_refused(&old, "unsupported", "cgroup v2 is not mounted", "'events':['os'],'cgroup':'*'");
}
END_TEST

START_TEST(a_cgroup_that_returns_and_cannot_be_pinned_is_skipped)
{
    FIXTURE fixture = fixture_of((struct sim_machine){.model = SIM_CORTEX_A7});

    create(&fixture, "job");

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'j*','pinned':true",
                     plain_list(SIM_CORTEX_A7, 0, 4).text);

    sim_remove_cgroup(fixture.sim, "job");
    harness_settle(fixture.harness);
    fixture_open(&fixture, "'events':['%s']", plain_event(SIM_CORTEX_A7, 4).name);
    create(&fixture, "job");

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    assert_list(reading, "skipped", "[\"job\"]");
    ck_assert_str_eq(series_of(reading, plain_event(SIM_CORTEX_A7, 0).name).status, "partial");
}
END_TEST

START_TEST(the_bound_holds_in_the_window_that_makes_up_for_a_late_first_turn)
{
    FIXTURE fixture = fixture_of((struct sim_machine){.model = SIM_CORTEX_A7, .seed = 1});

    create(&fixture, "a");
    sim_set_load(fixture.sim, 0, &(struct sim_load){.shape = SIM_STEADY, .cgroup = "a"});
    fixture_open(&fixture, "'events':[%s]", plain_list(SIM_CORTEX_A7, 0, 4).text);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'a'", plain_list(SIM_CORTEX_A7, 0, 10).text);
    size_t late = 0;

    fixture_wait_ms(&fixture, 20);

    json_auto_t *first = fixture_read(&fixture, &session, "");

    session.opened_at = kernel_now(fixture.sim);
    fixture_wait_ms(&fixture, 5000);

    json_auto_t *second = fixture_read(&fixture, &session, SINCE_LAST);

    for (unsigned i = 0; i < 10; i++) {
        struct plain_event event = plain_event(SIM_CORTEX_A7, i);
        struct series series = series_of(second, event.name);

        if (!isnan(series_of(first, event.name).value))
            continue;
        late++;
        ck_assert_double_le(
            fabs(series.value - truth_since(&fixture, &session, event.code, IN("a"))),
            series.error);
    }
    ck_assert_uint_gt(late, 0);
}
END_TEST

static void add_common_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_busy_cgroup_does_not_bias_the_cpu_groups, 0,
                        2 * ARRAY_LENGTH(models));
    tcase_add_loop_test(tests, nested_cgroups_each_get_a_share, 0, ARRAY_LENGTH(models));
    tcase_add_test(tests, sibling_cgroups_need_only_one_share);
    tcase_add_loop_test(tests, globs_match_outermost_cgroups, 0, ARRAY_LENGTH(globs));
    tcase_add_test(tests, a_removed_cgroup_keeps_its_key_for_five_minutes_and_its_counts_for_good);
    tcase_add_test(tests, a_cgroup_replaced_between_two_notices_is_counted_again);
    tcase_add_test(tests, missing_cgroups_and_cgroup_v1_are_refused);
}

void add_cgroup_tests(TCase *tests)
{
    add_common_tests(tests);
    tcase_add_test(tests, cgroups_past_the_budget_are_skipped_until_there_is_room);
    tcase_add_test(tests, a_total_is_partial_while_some_of_its_cgroups_wait_for_a_first_turn);
    tcase_add_test(tests, a_cgroup_that_returns_and_cannot_be_pinned_is_skipped);
    tcase_add_test(tests, the_bound_holds_in_the_window_that_makes_up_for_a_late_first_turn);
}

void add_attributed_cgroup_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, begin_attributing, end_attributing);
    add_common_tests(tests);
}
