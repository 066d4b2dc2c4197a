/* A cgroup's work is counted, or the counts say that it was not. Each test runs on both paths. */
#include <errno.h>
#include <stdio.h>

#include "tests/sim/counting/cgroup_support.h"

enum { NATIVE, ATTRIBUTED, PATHS };

#define ALICE 61000

static void work(const struct fixture *fixture, int cpu, const char *cgroup, uint64_t milliseconds)
{
    unsigned load = sim_add_load(fixture->sim, cpu, &(struct sim_load){.cgroup = cgroup});

    fixture_wait_ms(fixture, milliseconds);
    sim_stop_load(fixture->sim, load);
}

/* Attribution has it all. Native events are partial, for this cause. */
static void assert_counted_or_partial(const struct fixture *fixture,
                                      const struct test_session *session, int path,
                                      const char *cgroup, const char *causes, const char *words)
{
    json_auto_t *reading = fixture_read(fixture, session, "");

    if (path == ATTRIBUTED)
        ASSERT_COUNT(fixture, session, "cycles", "exact",
                     truth_since(fixture, session, CYCLES, IN(cgroup)), EXACTLY);
    else
        assert_causes(reading, "cycles", causes, words);
}

static void assert_next_window_is_exact(const struct fixture *fixture,
                                        const struct test_session *session, const char *cgroup)
{
    json_decref(fixture_read(fixture, session, SINCE_LAST));

    struct sim_scope scope = {.cgroup = cgroup, .from = kernel_now(fixture->sim)};

    work(fixture, 0, cgroup, 100);

    json_auto_t *reading = fixture_read(fixture, session, SINCE_LAST);

    ck_assert_str_eq(series_of(reading, "cycles").status, "exact");
    ASSERT_NEAR(series_of(reading, "cycles").value, sim_truth(fixture->sim, CYCLES, scope),
                EXACTLY);
}

static bool has_finding(const struct fixture *fixture, const char *id)
{
    json_auto_t *result = harness_call(fixture->client, "daemon.diagnose", NULL);
    const json_t *findings = json_object_get(result, "findings");

    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(findings, i), "id")), id))
            return true;
    return false;
}

START_TEST(a_job_that_is_gone_before_the_daemon_looks)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "jobs/lasting", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'jobs/*'");

    run_unseen_job(&fixture, "jobs/brief", 0);
    assert_counted_or_partial(&fixture, &session, _i, "jobs", "[\"cgroup_late\"]",
                              "before its counters");

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    assert_list(reading, "keys", "[\"jobs/lasting\",\"jobs/brief\"]");
    assert_statuses(reading, "cycles", _i == NATIVE ? "[\"exact\",\"partial\"]" : NULL);
    assert_next_window_is_exact(&fixture, &session, "jobs/lasting");
}
END_TEST

START_TEST(a_service_that_runs_before_the_daemon_hears_of_it)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});
    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    sim_create_cgroup(fixture.sim, "service", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "service"});
    sim_advance(fixture.sim, 10 * NS_PER_MS);
    fixture_wait_ms(&fixture, 100);
    assert_counted_or_partial(&fixture, &session, _i, "service", "[\"cgroup_late\"]",
                              "before its counters");
    assert_next_window_is_exact(&fixture, &session, "service");
}
END_TEST

START_TEST(a_job_in_a_folder_that_was_not_watched_yet)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "old/job", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/job'");

    run_unseen_job(&fixture, "new/job", 0);
    assert_counted_or_partial(&fixture, &session, _i, "new", "[\"cgroup_late\"]",
                              "before its counters");
}
END_TEST

START_TEST(a_job_whose_notices_were_lost)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "jobs/old", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'jobs/*'");

    for (unsigned i = 0; i < 20000; i++)
        sim_set_cgroup_rights(fixture.sim, "jobs", 0, true);
    run_unseen_job(&fixture, "jobs/brief", 0);
    sim_create_cgroup(fixture.sim, "jobs/new", 0);
    assert_counted_or_partial(&fixture, &session, _i, "jobs", "[\"cgroup_late\"]",
                              "before its counters");
    assert_next_window_is_exact(&fixture, &session, "jobs/new");
}
END_TEST

START_TEST(a_service_that_starts_when_the_watches_have_run_out)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i, .watch_limit = 2});

    sim_create_cgroup(fixture.sim, "first/a.service", 0);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*.service'");

    sim_create_cgroup(fixture.sim, "second", 0);
    harness_settle(fixture.harness);
    sim_create_cgroup(fixture.sim, "second/b.service", 0);
    work(&fixture, 0, "second/b.service", 500);
    assert_counted_or_partial(&fixture, &session, _i, "second", "[\"cgroups_unwatched\"]",
                              "max_user_watches");
    ck_assert(has_finding(&fixture, "cgroups_unwatched") == (_i == NATIVE));
    sim_remove_cgroup(fixture.sim, "first");
    fixture_wait_ms(&fixture, 1000);
    ck_assert(!has_finding(&fixture, "cgroups_unwatched"));
    assert_next_window_is_exact(&fixture, &session, "second/b.service");
}
END_TEST

START_TEST(a_service_in_a_folder_that_the_daemon_may_not_read)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "users/open/a", 0);
    sim_create_cgroup(fixture.sim, "users/private/b", ALICE);
    sim_set_cgroup_rights(fixture.sim, "users/private", ALICE, false);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'users/*/*'");

    work(&fixture, 0, "users/open/a", 100);
    work(&fixture, 0, "users/private/b", 100);
    assert_counted_or_partial(&fixture, &session, _i, "users", "[\"cgroups_unreadable\"]",
                              "may not read");
    ck_assert(has_finding(&fixture, "cgroups_unreadable") == (_i == NATIVE));
    sim_set_cgroup_rights(fixture.sim, "users/private", ALICE, true);
    harness_settle(fixture.harness);
    assert_next_window_is_exact(&fixture, &session, "users/private/b");
}
END_TEST

START_TEST(a_cgroup_that_is_given_to_the_user_after_it_was_made)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    fixture_become(&fixture, ALICE);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    sim_create_cgroup(fixture.sim, "given", 0);
    harness_settle(fixture.harness);
    sim_set_cgroup_rights(fixture.sim, "given", ALICE, true);
    harness_settle(fixture.harness);
    run_unseen_job(&fixture, "roots", 0);
    work(&fixture, 0, "given", 100);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact", sim_truth(fixture.sim, CYCLES, IN("given")),
                 EXACTLY);
}
END_TEST

START_TEST(a_service_on_an_isolated_cpu_is_partial_and_names_the_remedy)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.attribution = _i, .cpus = "0-1", .isolated = "1"});

    sim_create_cgroup(fixture.sim, "ordinary", 0);
    sim_create_cgroup(fixture.sim, "realtime", 0);
    work(&fixture, 1, "ordinary", 100);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");
    struct test_session named =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'realtime','cpus':'0-1'");

    work(&fixture, 0, "ordinary", 1000);
    work(&fixture, 1, "realtime", 2);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    assert_causes(reading, "cycles", "[\"isolated_cpus\"]", "name them in `cpus`");
    assert_statuses(reading, "cycles", "[\"exact\",\"partial\"]");
    ASSERT_COUNT(&fixture, &named, "cycles", "exact",
                 sim_truth(fixture.sim, CYCLES, IN("realtime")), EXACTLY);
    assert_next_window_is_exact(&fixture, &session, "realtime");
}
END_TEST

START_TEST(a_removed_cgroup_is_in_doubt_only_if_the_isolated_cpus_were_busy)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.attribution = _i, .cpus = "0-1", .isolated = "1"});

    sim_create_cgroup(fixture.sim, "first", 0);
    sim_create_cgroup(fixture.sim, "second", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    for (int cpu = 0; cpu < 2; cpu++) {
        work(&fixture, cpu, cpu ? "second" : "first", 100);
        sim_remove_cgroup(fixture.sim, cpu ? "second" : "first");
        harness_settle(fixture.harness);

        json_auto_t *reading = fixture_read(&fixture, &session, SINCE_LAST);

        ck_assert_str_eq(series_of(reading, "cycles").status, cpu ? "partial" : "exact");
    }
}
END_TEST

START_TEST(patterns_that_have_never_matched_are_not_counted_and_named)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "system.slice/a", 0);

    struct test_session session =
        fixture_open(&fixture, "'events':['ipc'],'cgroup':['sytem.slice/*','x*']");
    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, "ipc").status, "not_counted");
    ck_assert(isnan(series_of(reading, "cycles").value));
    assert_causes(reading, "cycles", "[\"no_match\"]", "\"sytem.slice/*\" or \"x*\"");
    sim_create_cgroup(fixture.sim, "x", 0);
    harness_settle(fixture.harness);
    assert_next_window_is_exact(&fixture, &session, "x");
}
END_TEST

START_TEST(a_cgroup_is_partial_for_the_time_of_a_loan)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "busy", 0);
    sim_create_cgroup(fixture.sim, "idle", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    work(&fixture, 0, "busy", 100);
    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    work(&fixture, 0, "busy", 100);
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    harness_settle(fixture.harness);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    assert_causes(reading, "cycles", "[\"lent\"]", "lent");
    ASSERT_NEAR(series_of(reading, "cycles").enabled_s, 0.2, 0.01);
    ASSERT_NEAR(series_of(reading, "cycles").value, sim_truth(fixture.sim, CYCLES, IN("busy")) / 2,
                0.01);
    assert_next_window_is_exact(&fixture, &session, "busy");
}
END_TEST

START_TEST(a_cgroup_is_partial_when_its_cpu_returns_or_wakes_from_hibernation)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i % PATHS, .cpus = "0-1"});

    sim_create_cgroup(fixture.sim, "a", 0);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles','page-faults'],'cgroup':'a'");

    work(&fixture, 1, "a", 100);
    if (_i < PATHS) {
        sim_set_cpu_online(fixture.sim, 1, false);
        fixture_wait_ms(&fixture, 100);
        ASSERT_COUNT(&fixture, &session, "cycles", "exact", sim_truth(fixture.sim, CYCLES, IN("a")),
                     EXACTLY);
        sim_set_cpu_online(fixture.sim, 1, true);
    } else {
        sim_hibernate(fixture.sim);
    }
    sim_set_load(fixture.sim, 1, &(struct sim_load){.cgroup = "a"});
    sim_advance(fixture.sim, 100 * NS_PER_MS);
    sim_set_load(fixture.sim, 1, NULL);
    harness_settle(fixture.harness);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    for (size_t i = 0; i < 2; i++) {
        assert_causes(reading, i ? "cycles" : "page-faults", "[\"hotplug\"]", "CPU");
        assert_statuses(reading, i ? "cycles" : "page-faults", NULL);
    }
    json_decref(fixture_read(&fixture, &session, ""));

    struct sim_scope later = {.cgroup = "a", .from = kernel_now(fixture.sim)};

    work(&fixture, 1, "a", 100);

    json_auto_t *window = fixture_read(&fixture, &session, SINCE_LAST);

    ck_assert_str_eq(series_of(window, "page-faults").status, "exact");
    ASSERT_NEAR(series_of(window, "cycles").value, sim_truth(fixture.sim, CYCLES, later), EXACTLY);
}
END_TEST

START_TEST(a_users_service_in_a_folder_of_theirs_that_the_daemon_may_not_read)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "alice/open/a", ALICE);
    sim_create_cgroup(fixture.sim, "alice/private/b", ALICE);
    sim_set_cgroup_rights(fixture.sim, "alice/private", ALICE, false);
    fixture_become(&fixture, ALICE);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'alice/*/*'");

    work(&fixture, 0, "alice/private/b", 100);
    assert_counted_or_partial(&fixture, &session, _i, "alice", "[\"cgroups_unreadable\"]",
                              "may not read");
}
END_TEST

START_TEST(work_whose_owner_cannot_be_looked_up_is_counted_or_partial)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = true});

    sim_create_cgroup(fixture.sim, "alice/inner", ALICE);
    fixture_become(&fixture, ALICE);

    struct test_session session =
        fixture_open(&fixture, "'events':['page-faults'],'cgroup':'alice'");

    work(&fixture, 0, "alice/inner", 100);
    sim_fail_calls(fixture.sim, (uint64_t)_i, 2, EMFILE);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    if (strcmp(series_of(reading, "page-faults").status, "partial") != 0)
        ASSERT_NEAR(series_of(reading, "page-faults").value,
                    sim_truth(fixture.sim, PAGE_FAULTS, IN("alice")), EXACTLY);
}
END_TEST

START_TEST(a_cgroup_that_is_given_to_another_user_is_counted_until_then)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "given", ALICE);
    fixture_become(&fixture, ALICE);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    work(&fixture, 0, "given", 100);

    double own = sim_truth(fixture.sim, CYCLES, IN("given"));

    sim_set_cgroup_rights(fixture.sim, "given", ALICE + 1, true);
    harness_settle(fixture.harness);
    work(&fixture, 0, "given", 100);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact", own, EXACTLY);
}
END_TEST

START_TEST(a_user_gets_no_work_of_an_earlier_cgroup_of_the_same_name)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "slots", 0);
    fixture_become(&fixture, ALICE);

    struct test_session session =
        fixture_open(&fixture, "'events':['page-faults'],'cgroup':'slots/*'");

    run_unseen_job(&fixture, "slots/1", ALICE + 1);
    run_unseen_job(&fixture, "slots/1/inner", ALICE + 1);
    sim_remove_cgroup(fixture.sim, "slots/1");
    harness_settle(fixture.harness);

    struct sim_scope own = {.cgroup = "slots/1", .from = kernel_now(fixture.sim)};

    sim_create_cgroup(fixture.sim, "slots/1", ALICE);
    harness_settle(fixture.harness);
    work(&fixture, 0, "slots/1", 10);
    ASSERT_COUNT(&fixture, &session, "page-faults", "exact",
                 sim_truth(fixture.sim, PAGE_FAULTS, own), EXACTLY);
}
END_TEST

START_TEST(a_cgroup_whose_name_is_longer_than_a_files_may_be)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});
    char name[320];

    snprintf(name, sizeof(name), "%0300d.service", 0);
    sim_create_cgroup(fixture.sim, name, 0);

    struct test_session session =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'*.service'");

    assert_next_window_is_exact(&fixture, &session, name);
}
END_TEST

START_TEST(work_on_an_isolated_cpu_is_partial_when_its_cgroups_account_is_out_of_reach)
{
    enum { RESTARTED, UNSEEN, UNSEEN_FOLDER, UNREADABLE };
    int story = _i / PATHS;
    FIXTURE fixture = fixture_new(
        (struct sim_machine){.attribution = _i % PATHS, .cpus = "0-1", .isolated = "1"});
    static const char *const paths[] = {"open/a", "open/b", "new/a", "private/a"};

    sim_create_cgroup(fixture.sim, "open/a", 0);
    sim_create_cgroup(fixture.sim, "private/a", 0);
    sim_set_cgroup_rights(fixture.sim, "private", 0, story != UNREADABLE);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*'");

    sim_create_cgroup(fixture.sim, paths[story], 0);
    sim_set_load(fixture.sim, 1, &(struct sim_load){.cgroup = paths[story]});
    sim_advance(fixture.sim, 100 * NS_PER_MS);
    if (story != UNREADABLE)
        sim_remove_cgroup(fixture.sim, paths[story]);
    if (story == RESTARTED)
        sim_create_cgroup(fixture.sim, paths[story], 0);
    harness_settle(fixture.harness);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, "cycles").status, "partial");
}
END_TEST

START_TEST(a_cpu_that_has_returned_is_partial_before_the_kernel_announces_it)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i % PATHS, .cpus = "0-1"});
    struct test_session sessions[2];

    sim_create_cgroup(fixture.sim, "a", 0);
    for (size_t i = 0; i < ARRAY_LENGTH(sessions); i++) {
        sessions[i] =
            fixture_open(&fixture, "'events':['cycles']%s", _i < PATHS ? ",'cgroup':'a'" : "");
        sim_set_cpu_online(fixture.sim, 1, false);
        fixture_wait_ms(&fixture, 100);
        json_decref(fixture_read(&fixture, &sessions[i], ""));
    }
    sim_set_cpu_online(fixture.sim, 1, true);
    kernel_take_notices(fixture.sim);
    work(&fixture, 1, "a", 10);
    for (size_t i = 0; i < ARRAY_LENGTH(sessions); i++) {
        json_auto_t *reading = fixture_read(&fixture, &sessions[i], SINCE_LAST);

        assert_causes(reading, "cycles", "[\"hotplug\"]", "CPU");
    }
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
    tcase_add_loop_test(tests, a_users_service_in_a_folder_of_theirs_that_the_daemon_may_not_read,
                        0, PATHS);
    tcase_add_loop_test(tests, work_whose_owner_cannot_be_looked_up_is_counted_or_partial, 1, 6);
    tcase_add_loop_test(tests, a_cgroup_that_is_given_to_another_user_is_counted_until_then, 0,
                        PATHS);
    tcase_add_loop_test(tests, a_user_gets_no_work_of_an_earlier_cgroup_of_the_same_name, 0, PATHS);
    tcase_add_loop_test(tests, a_cgroup_whose_name_is_longer_than_a_files_may_be, 0, PATHS);
    tcase_add_loop_test(tests,
                        work_on_an_isolated_cpu_is_partial_when_its_cgroups_account_is_out_of_reach,
                        0, 4 * PATHS);
    tcase_add_loop_test(tests, a_cpu_that_has_returned_is_partial_before_the_kernel_announces_it, 0,
                        PATHS + 1);
}
