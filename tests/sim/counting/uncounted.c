/* A cgroup's work is counted, or the counts say that it was not. Each test runs on both paths. */
#include <stdio.h>

#include "tests/sim/counting/cgroup_support.h"

enum { NATIVE, ATTRIBUTED, PATHS };

#define ALICE 61000

static void work(const struct stage *stage, int cpu, const char *cgroup, uint64_t milliseconds)
{
    unsigned load = sim_add_load(stage->sim, cpu, &(struct sim_load){.cgroup = cgroup});

    stage_wait_ms(stage, milliseconds);
    sim_stop_load(stage->sim, load);
}

/* Attribution has it all. Native events are partial, for this cause. */
static void assert_counted_or_partial(const struct stage *stage, const struct ticket *ticket,
                                      int path, const char *cgroup, const char *causes,
                                      const char *words)
{
    json_auto_t *reading = stage_read(stage, ticket, "");

    if (path == ATTRIBUTED)
        ASSERT_COUNT(stage, ticket, "cycles", "exact",
                     truth_since(stage, ticket, CYCLES, IN(cgroup)), EXACTLY);
    else
        assert_causes(reading, "cycles", causes, words);
}

static void assert_next_window_is_exact(const struct stage *stage, const struct ticket *ticket,
                                        const char *cgroup)
{
    json_decref(stage_read(stage, ticket, SINCE_LAST));

    struct sim_scope scope = {.cgroup = cgroup, .from = kernel_now(stage->sim)};

    work(stage, 0, cgroup, 100);

    json_auto_t *reading = stage_read(stage, ticket, SINCE_LAST);

    ck_assert_str_eq(figure_of(reading, "cycles").status, "exact");
    ASSERT_NEAR(figure_of(reading, "cycles").value, sim_truth(stage->sim, CYCLES, scope), EXACTLY);
}

static bool has_finding(const struct stage *stage, const char *id)
{
    json_auto_t *result = harness_call(stage->client, "daemon.diagnose", NULL);
    const json_t *findings = json_object_get(result, "findings");

    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(findings, i), "id")), id))
            return true;
    return false;
}

START_TEST(a_job_that_is_gone_before_the_daemon_looks)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "jobs/lasting", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'jobs/*'");

    run_unseen_job(&stage, "jobs/brief", 0);
    assert_counted_or_partial(&stage, &ticket, _i, "jobs", "[\"cgroup_late\"]",
                              "before its counters");

    json_auto_t *reading = stage_read(&stage, &ticket, BY_CGROUP);

    assert_list(reading, "keys", "[\"jobs/lasting\",\"jobs/brief\"]");
    assert_statuses(reading, "cycles", _i == NATIVE ? "[\"exact\",\"partial\"]" : NULL);
    assert_next_window_is_exact(&stage, &ticket, "jobs/lasting");
}
END_TEST

START_TEST(a_service_that_runs_before_the_daemon_hears_of_it)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});
    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*'");

    sim_create_cgroup(stage.sim, "service", 0);
    sim_set_load(stage.sim, 0, &(struct sim_load){.cgroup = "service"});
    sim_advance(stage.sim, 10 * NS_PER_MS);
    stage_wait_ms(&stage, 100);
    assert_counted_or_partial(&stage, &ticket, _i, "service", "[\"cgroup_late\"]",
                              "before its counters");
    assert_next_window_is_exact(&stage, &ticket, "service");
}
END_TEST

START_TEST(a_job_in_a_folder_that_was_not_watched_yet)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "old/job", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*/job'");

    run_unseen_job(&stage, "new/job", 0);
    assert_counted_or_partial(&stage, &ticket, _i, "new", "[\"cgroup_late\"]",
                              "before its counters");
}
END_TEST

START_TEST(a_job_whose_notices_were_lost)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "jobs/old", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'jobs/*'");

    for (unsigned i = 0; i < 20000; i++)
        sim_set_cgroup_rights(stage.sim, "jobs", 0, true);
    run_unseen_job(&stage, "jobs/brief", 0);
    sim_create_cgroup(stage.sim, "jobs/new", 0);
    assert_counted_or_partial(&stage, &ticket, _i, "jobs", "[\"cgroup_late\"]",
                              "before its counters");
    assert_next_window_is_exact(&stage, &ticket, "jobs/new");
}
END_TEST

START_TEST(a_service_that_starts_when_the_watches_have_run_out)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i, .watch_limit = 2});

    sim_create_cgroup(stage.sim, "first/a.service", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*/*.service'");

    sim_create_cgroup(stage.sim, "second", 0);
    harness_settle(stage.harness);
    sim_create_cgroup(stage.sim, "second/b.service", 0);
    work(&stage, 0, "second/b.service", 500);
    assert_counted_or_partial(&stage, &ticket, _i, "second", "[\"cgroups_unwatched\"]",
                              "max_user_watches");
    ck_assert(has_finding(&stage, "cgroups_unwatched") == (_i == NATIVE));
    sim_remove_cgroup(stage.sim, "first");
    stage_wait_ms(&stage, 1000);
    ck_assert(!has_finding(&stage, "cgroups_unwatched"));
    assert_next_window_is_exact(&stage, &ticket, "second/b.service");
}
END_TEST

START_TEST(a_service_in_a_folder_that_the_daemon_may_not_read)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "users/open/a", 0);
    sim_create_cgroup(stage.sim, "users/private/b", ALICE);
    sim_set_cgroup_rights(stage.sim, "users/private", ALICE, false);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'users/*/*'");

    work(&stage, 0, "users/open/a", 100);
    work(&stage, 0, "users/private/b", 100);
    assert_counted_or_partial(&stage, &ticket, _i, "users", "[\"cgroups_unreadable\"]",
                              "may not read");
    ck_assert(has_finding(&stage, "cgroups_unreadable") == (_i == NATIVE));
    sim_set_cgroup_rights(stage.sim, "users/private", ALICE, true);
    harness_settle(stage.harness);
    assert_next_window_is_exact(&stage, &ticket, "users/private/b");
}
END_TEST

START_TEST(a_cgroup_that_is_given_to_the_user_after_it_was_made)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    stage_become(&stage, ALICE);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*'");

    sim_create_cgroup(stage.sim, "given", 0);
    harness_settle(stage.harness);
    sim_set_cgroup_rights(stage.sim, "given", ALICE, true);
    harness_settle(stage.harness);
    run_unseen_job(&stage, "roots", 0);
    work(&stage, 0, "given", 100);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact", sim_truth(stage.sim, CYCLES, IN("given")),
                 EXACTLY);
}
END_TEST

START_TEST(a_service_on_an_isolated_cpu_is_partial_and_names_the_remedy)
{
    STAGE stage =
        stage_new((struct sim_machine){.attribution = _i, .cpus = "0-1", .isolated = "1"});

    sim_create_cgroup(stage.sim, "ordinary", 0);
    sim_create_cgroup(stage.sim, "realtime", 0);
    work(&stage, 1, "ordinary", 100);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*'");
    struct ticket named =
        stage_open(&stage, "'events':['cycles'],'cgroup':'realtime','cpus':'0-1'");

    work(&stage, 0, "ordinary", 1000);
    work(&stage, 1, "realtime", 2);

    json_auto_t *reading = stage_read(&stage, &ticket, BY_CGROUP);

    assert_causes(reading, "cycles", "[\"isolated_cpus\"]", "name them in `cpus`");
    assert_statuses(reading, "cycles", "[\"exact\",\"partial\"]");
    ASSERT_COUNT(&stage, &named, "cycles", "exact", sim_truth(stage.sim, CYCLES, IN("realtime")),
                 EXACTLY);
    assert_next_window_is_exact(&stage, &ticket, "realtime");
}
END_TEST

START_TEST(a_removed_cgroup_is_in_doubt_only_if_the_isolated_cpus_were_busy)
{
    STAGE stage =
        stage_new((struct sim_machine){.attribution = _i, .cpus = "0-1", .isolated = "1"});

    sim_create_cgroup(stage.sim, "first", 0);
    sim_create_cgroup(stage.sim, "second", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*'");

    for (int cpu = 0; cpu < 2; cpu++) {
        work(&stage, cpu, cpu ? "second" : "first", 100);
        sim_remove_cgroup(stage.sim, cpu ? "second" : "first");
        harness_settle(stage.harness);

        json_auto_t *reading = stage_read(&stage, &ticket, SINCE_LAST);

        ck_assert_str_eq(figure_of(reading, "cycles").status, cpu ? "partial" : "exact");
    }
}
END_TEST

START_TEST(patterns_that_have_never_matched_are_not_counted_and_named)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "system.slice/a", 0);

    struct ticket ticket = stage_open(&stage, "'events':['ipc'],'cgroup':['sytem.slice/*','x*']");
    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(reading, "ipc").status, "not_counted");
    ck_assert(isnan(figure_of(reading, "cycles").value));
    assert_causes(reading, "cycles", "[\"no_match\"]", "\"sytem.slice/*\" or \"x*\"");
    sim_create_cgroup(stage.sim, "x", 0);
    harness_settle(stage.harness);
    assert_next_window_is_exact(&stage, &ticket, "x");
}
END_TEST

START_TEST(a_cgroup_is_partial_for_the_time_of_a_loan)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(stage.sim, "busy", 0);
    sim_create_cgroup(stage.sim, "idle", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'cgroup':'*'");

    work(&stage, 0, "busy", 100);
    json_decref(harness_call(stage.client, "pmu.reserve", NULL));
    work(&stage, 0, "busy", 100);
    json_decref(harness_call(stage.client, "pmu.release", NULL));
    harness_settle(stage.harness);

    json_auto_t *reading = stage_read(&stage, &ticket, BY_CGROUP);

    assert_causes(reading, "cycles", "[\"lent\"]", "lent");
    ASSERT_NEAR(figure_of(reading, "cycles").enabled_s, 0.2, 0.01);
    ASSERT_NEAR(figure_of(reading, "cycles").value, sim_truth(stage.sim, CYCLES, IN("busy")) / 2,
                0.01);
    assert_next_window_is_exact(&stage, &ticket, "busy");
}
END_TEST

START_TEST(a_cgroup_is_partial_when_its_cpu_returns_or_wakes_from_hibernation)
{
    STAGE stage = stage_new((struct sim_machine){.attribution = _i % PATHS, .cpus = "0-1"});

    sim_create_cgroup(stage.sim, "a", 0);

    struct ticket ticket = stage_open(&stage, "'events':['cycles','page-faults'],'cgroup':'a'");

    work(&stage, 1, "a", 100);
    if (_i < PATHS) {
        sim_set_cpu_online(stage.sim, 1, false);
        stage_wait_ms(&stage, 100);
        ASSERT_COUNT(&stage, &ticket, "cycles", "exact", sim_truth(stage.sim, CYCLES, IN("a")),
                     EXACTLY);
        sim_set_cpu_online(stage.sim, 1, true);
    } else {
        sim_hibernate(stage.sim);
    }
    sim_set_load(stage.sim, 1, &(struct sim_load){.cgroup = "a"});
    sim_advance(stage.sim, 100 * NS_PER_MS);
    sim_set_load(stage.sim, 1, NULL);
    harness_settle(stage.harness);

    json_auto_t *reading = stage_read(&stage, &ticket, BY_CGROUP);

    for (size_t i = 0; i < 2; i++) {
        assert_causes(reading, i ? "cycles" : "page-faults", "[\"hotplug\"]", "CPU");
        assert_statuses(reading, i ? "cycles" : "page-faults", NULL);
    }
    json_decref(stage_read(&stage, &ticket, ""));

    struct sim_scope later = {.cgroup = "a", .from = kernel_now(stage.sim)};

    work(&stage, 1, "a", 100);

    json_auto_t *window = stage_read(&stage, &ticket, SINCE_LAST);

    ck_assert_str_eq(figure_of(window, "page-faults").status, "exact");
    ASSERT_NEAR(figure_of(window, "cycles").value, sim_truth(stage.sim, CYCLES, later), EXACTLY);
}
END_TEST

void add_uncounted_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_job_that_is_gone_before_the_daemon_looks, 0, PATHS);
    tcase_add_loop_test(tests, a_service_that_runs_before_the_daemon_hears_of_it, 0, PATHS);
    tcase_add_loop_test(tests, a_job_in_a_folder_that_was_not_watched_yet, 0, PATHS);
    tcase_add_loop_test(tests, a_job_whose_notices_were_lost, 0, PATHS);
    tcase_add_loop_test(tests, a_service_that_starts_when_the_watches_have_run_out, 0, PATHS);
    tcase_add_loop_test(tests, a_service_in_a_folder_that_the_daemon_may_not_read, 0, PATHS);
    tcase_add_loop_test(tests, a_cgroup_that_is_given_to_the_user_after_it_was_made, 0, PATHS);
    tcase_add_loop_test(tests, a_service_on_an_isolated_cpu_is_partial_and_names_the_remedy, 0,
                        PATHS);
    tcase_add_loop_test(tests, a_removed_cgroup_is_in_doubt_only_if_the_isolated_cpus_were_busy, 0,
                        PATHS);
    tcase_add_loop_test(tests, patterns_that_have_never_matched_are_not_counted_and_named, 0,
                        PATHS);
    tcase_add_loop_test(tests, a_cgroup_is_partial_for_the_time_of_a_loan, 0, PATHS);
    tcase_add_loop_test(tests, a_cgroup_is_partial_when_its_cpu_returns_or_wakes_from_hibernation,
                        0, 2 * PATHS);
}
