/* Sessions on a process. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE, SIM_AMD};

static pid_t spawn(const struct fixture *fixture, pid_t parent)
{
    return sim_spawn_process(fixture->sim, (struct sim_process){.parent = parent});
}

static void work(const struct fixture *fixture, int cpu, pid_t thread)
{
    sim_set_load(fixture->sim, cpu, &(struct sim_load){.thread = thread});
}

START_TEST(threads_and_children_count_whenever_they_were_born)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64, .cpus = "0-5"});
    pid_t process = spawn(&fixture, 0);

    work(&fixture, 0, process);
    work(&fixture, 1, sim_spawn_thread(fixture.sim, process));
    work(&fixture, 2, spawn(&fixture, process));
    work(&fixture, 5, spawn(&fixture, 0));

    struct test_session session = fixture_open(&fixture, "'events':['basic'],'pid':%d", process);

    work(&fixture, 3, sim_spawn_thread(fixture.sim, process));
    work(&fixture, 4, spawn(&fixture, process));
    fixture_wait_ms(&fixture, 1000);
    sim_exit(fixture.sim, process);
    sim_reap(fixture.sim, process);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(
        &fixture, &session, "instructions", "exact",
        truth_since(&fixture, &session, INSTRUCTIONS, (struct sim_scope){.process = process}),
        EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

/* Each busy thread has a CPU to itself, so a CPU's truth is that thread's. */
static double truth_on(const struct fixture *fixture, const struct test_session *session,
                       const char *cpus)
{
    return truth_since(fixture, session, INSTRUCTIONS, (struct sim_scope){.cpus = cpus});
}

START_TEST(processes_threads_and_no_inherit_each_count_their_own_tasks)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64_FULL, .cpus = "0-5"});
    pid_t process = spawn(&fixture, 0);
    pid_t thread = sim_spawn_thread(fixture.sim, process);
    pid_t child = spawn(&fixture, process);
    pid_t stranger = spawn(&fixture, 0);
    const struct test_session several = fixture_open(
        &fixture, "'events':['instructions'],'pid':[%d,%d,%d]", child, process, stranger);
    const struct test_session single =
        fixture_open(&fixture, "'events':['instructions'],'tid':%d", thread);
    const struct test_session alone =
        fixture_open(&fixture, "'events':['instructions'],'pid':%d,'inherit':false", process);

    work(&fixture, 0, process);
    work(&fixture, 1, thread);
    work(&fixture, 2, spawn(&fixture, thread));
    work(&fixture, 3, child);
    work(&fixture, 4, stranger);
    work(&fixture, 5, spawn(&fixture, 0));
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &several, "instructions", "exact", truth_on(&fixture, &several, "0-4"),
                 EXACTLY);
    ASSERT_COUNT(&fixture, &single, "instructions", "exact", truth_on(&fixture, &single, "1-2"),
                 EXACTLY);
    ASSERT_COUNT(&fixture, &alone, "instructions", "exact", truth_on(&fixture, &alone, "0-1"),
                 EXACTLY);
}
END_TEST

START_TEST(the_host_and_its_guests_are_counted_apart)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SKYLAKE});
    pid_t process = spawn(&fixture, 0);
    struct test_session session =
        fixture_open(&fixture, "'events':['cycles:H','cycles:G','cs:G'],'pid':%d", process);

    work(&fixture, 0, process);
    fixture_wait_ms(&fixture, 100);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_double_gt(series_of(reading, "cycles:H").value, 0);
    ck_assert_double_eq(series_of(reading, "cycles:G").value, 0);
    ck_assert_str_eq(series_of(reading, "cs:G").status, "unsupported");
}
END_TEST

START_TEST(on_exec_counts_from_the_exec)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = spawn(&fixture, 0);

    work(&fixture, 0, process);

    struct test_session session =
        fixture_open(&fixture, "'events':['basic'],'pid':%d,'on_exec':true", process);

    fixture_wait_ms(&fixture, 1000);

    json_auto_t *before = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(before, "cycles").status, "exact");
    ck_assert_double_eq(series_of(before, "cycles").value, 0);
    sim_exec(fixture.sim, process);
    session.opened_at = kernel_now(fixture.sim);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(a_process_that_executes_a_setuid_program_is_partial_from_then_on)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){.owner = 1000});
    struct test_session session = fixture_open(&fixture, "'events':['basic'],'pid':%d", process);

    work(&fixture, 0, process);
    fixture_wait_ms(&fixture, 1000);

    double counted =
        truth_since(&fixture, &session, CYCLES, (struct sim_scope){.process = process});

    ASSERT_COUNT(&fixture, &session, "cycles", "exact", counted, EXACTLY);
    sim_exec_setuid(fixture.sim, process);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "partial", counted, EXACTLY);
}
END_TEST

START_TEST(a_process_gets_its_share_beside_rotating_cpu_groups)
{
    enum sim_model model = models[_i / 2];
    FIXTURE fixture = fixture_new((struct sim_machine){.model = model, .seed = 8});
    pid_t process = spawn(&fixture, 0);
    struct plain_event event = plain_event(model, 1);
    bool crowded = _i % 2;

    sim_set_load(fixture.sim, 0, &(struct sim_load){.scale = 0.2});
    sim_add_load(
        fixture.sim, 0,
        &(struct sim_load){
            .shape = SIM_PERIODIC, .period_ns = 100 * NS_PER_MS, .duty = 0.4, .thread = process});

    struct test_session machine =
        fixture_open(&fixture, "'events':[%s]", plain_list(model, 0, 16).text);
    struct test_session session =
        fixture_open(&fixture, "'events':['instructions'%s%s],'pid':%d", crowded ? "," : "",
                     plain_list(model, 0, crowded ? 7 : 0).text, process);

    fixture_wait_ms(&fixture, 15000);
    ASSERT_COUNT(
        &fixture, &session, "instructions", crowded ? "estimated" : "exact",
        truth_since(&fixture, &session, INSTRUCTIONS, (struct sim_scope){.process = process}),
        crowded ? 0.02 : EXACTLY);
    ASSERT_COUNT(&fixture, &machine, event.name, "estimated",
                 truth_since(&fixture, &machine, event.code, EVERYWHERE), 0.05);
}
END_TEST

START_TEST(a_process_with_too_many_events_has_bounds_that_hold)
{
    unsigned held = 0;

    for (unsigned seed = 0; seed < 8; seed++) {
        FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .seed = seed});
        pid_t process = spawn(&fixture, 0);

        sim_set_load(
            fixture.sim, 0,
            &(struct sim_load){.shape = seed % 2 ? SIM_BURSTS : SIM_STEADY, .thread = process});

        struct test_session session = fixture_open(&fixture, "'events':[%s],'pid':%d",
                                                   plain_list(SIM_AMD, 0, 15).text, process);

        fixture_wait_ms(&fixture, 15000);

        json_auto_t *reading = fixture_read(&fixture, &session, "");

        for (unsigned i = 0; i < 15; i++) {
            struct plain_event event = plain_event(SIM_AMD, i);
            struct series series = series_of(reading, event.name);
            double truth =
                truth_since(&fixture, &session, event.code, (struct sim_scope){.process = process});

            ASSERT_NEAR(series.value, truth, 0.06);
            held += fabs(series.value - truth) <= series.error;
        }
    }
    ck_assert_uint_ge(held, 8 * 15 * 9 / 10);
}
END_TEST

START_TEST(two_sessions_on_one_process_take_turns_and_become_exact_again)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});
    pid_t process = spawn(&fixture, 0);
    struct plain_event event = plain_event(SIM_AMD, 0);

    work(&fixture, 0, process);

    struct test_session first =
        fixture_open(&fixture, "'events':[%s],'pid':%d", plain_list(SIM_AMD, 0, 5).text, process);
    struct test_session second =
        fixture_open(&fixture, "'events':[%s],'pid':%d", plain_list(SIM_AMD, 5, 5).text, process);

    ASSERT_NEXT_WINDOW(&fixture, &first, event.name, event.code, "estimated", 0.02);
    fixture_close(&fixture, &second);
    fixture_wait_ms(&fixture, 2500);
    ASSERT_NEXT_WINDOW(&fixture, &first, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(a_process_is_counted_on_both_types_of_core)
{
    FIXTURE fixture = fixture_new(
        (struct sim_machine){.model = _i ? SIM_BIG_LITTLE : SIM_INTEL_HYBRID, .cpus = "0-3"});
    pid_t process = spawn(&fixture, 0);
    struct test_session session = fixture_open(&fixture, "'events':['ipc'],'pid':%d", process);

    for (int cpu = 0; cpu < 4; cpu++) {
        work(&fixture, cpu, process);
        fixture_wait_ms(&fixture, 300);
        json_decref(fixture_read(&fixture, &session, ""));
        sim_set_load(fixture.sim, cpu, NULL);
    }
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, (struct sim_scope){.process = process}),
                 EXACTLY);
}
END_TEST

START_TEST(what_is_not_a_running_process_is_refused)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .descriptor_limit = 64});
    pid_t process = spawn(&fixture, 0);
    pid_t thread = sim_spawn_thread(fixture.sim, process);

    assert_refused(&fixture, "no_such_target", "no running process 99999",
                   "'events':['basic'],'pid':99999");
    assert_refused(&fixture, "no_such_target", "is a thread", "'events':['basic'],'pid':%d",
                   thread);
    assert_refused(&fixture, "unsupported", "whole package",
                   "'events':['power/energy-pkg/'],'pid':%d", process);
    for (unsigned i = 0; i < 8; i++)
        sim_spawn_thread(fixture.sim, process);
    assert_refused(&fixture, "limit", "needs 50 more descriptors", "'events':['basic'],'pid':%d",
                   process);
    sim_exit(fixture.sim, process);
    assert_refused(&fixture, "no_such_target", "no running process", "'events':['basic'],'pid':%d",
                   process);
}
END_TEST

START_TEST(an_unrelated_process_session_does_not_excuse_a_competitors_time)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64_FULL});
    pid_t process = spawn(&fixture, 0);
    struct test_session session =
        fixture_open(&fixture, "'events':['instructions'],'pid':%d", process);

    fixture_open(&fixture, "'events':['instructions'],'pid':%d", spawn(&fixture, 0));
    work(&fixture, 0, process);
    fixture_wait_ms(&fixture, 1000);

    double counted = truth_since(&fixture, &session, INSTRUCTIONS, EVERYWHERE);

    sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6, .pinned = true});
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "instructions", "partial", counted, 0.01);
}
END_TEST

START_TEST(sessions_on_a_parent_and_its_child_take_turns)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_CORTEX_A7});
    pid_t parent = spawn(&fixture, 0);
    pid_t family[] = {parent, spawn(&fixture, parent)};
    struct plain_event event = plain_event(SIM_CORTEX_A7, 0);
    struct test_session session = fixture_open(&fixture, "'events':[%s],'pid':%d",
                                               plain_list(SIM_CORTEX_A7, 0, 4).text, family[_i]);

    fixture_open(&fixture, "'events':[%s],'pid':%d", plain_list(SIM_CORTEX_A7, 4, 4).text,
                 family[!_i]);
    work(&fixture, 0, family[1]);
    fixture_wait_ms(&fixture, 2000);
    ASSERT_COUNT(&fixture, &session, event.name, "estimated",
                 truth_since(&fixture, &session, event.code, EVERYWHERE), 0.02);
}
END_TEST

START_TEST(a_loan_that_ends_before_the_exec_does_not_start_the_counting)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = spawn(&fixture, 0);
    struct test_session session =
        fixture_open(&fixture, "'events':['basic'],'pid':%d,'on_exec':true", process);

    work(&fixture, 0, process);
    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    fixture_wait_ms(&fixture, 1000);
    sim_exec(fixture.sim, process);
    session.opened_at = kernel_now(fixture.sim);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

/* A child's copies of the events fail by themselves, and no read shows it. */
static struct test_session pin_a_worker(const struct fixture *fixture, bool child)
{
    pid_t process = spawn(fixture, 0);
    struct test_session session =
        fixture_open(fixture, "'events':['branches'],'pid':%d,'pinned':true", process);

    work(fixture, 0, child ? spawn(fixture, process) : process);
    return session;
}

#define BRANCHES hardware_code(PERF_COUNT_HW_BRANCH_INSTRUCTIONS)

START_TEST(a_pinned_process_that_loses_its_counter_says_so_and_recovers)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});
    struct test_session session = pin_a_worker(&fixture, _i);

    fixture_wait_ms(&fixture, 1000);

    double counted = truth_since(&fixture, &session, BRANCHES, EVERYWHERE);
    unsigned competitor =
        sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6, .pinned = true});

    fixture_wait_ms(&fixture, 1000);
    sim_remove_competitor(fixture.sim, competitor);
    ASSERT_COUNT(&fixture, &session, "branches", "partial", counted, 0.01);
    fixture_wait_ms(&fixture, 100);
    ASSERT_NEXT_WINDOW(&fixture, &session, "branches", BRANCHES, "exact", EXACTLY);
}
END_TEST

START_TEST(looking_for_free_counters_does_not_displace_a_pinned_process)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD, .nmi_watchdog = true});

    fixture_open(&fixture, "'events':[%s]", plain_list(SIM_AMD, 0, 12).text);

    struct test_session session = pin_a_worker(&fixture, _i);

    fixture_wait_ms(&fixture, 15000);
    ASSERT_COUNT(&fixture, &session, "branches", "exact",
                 truth_since(&fixture, &session, BRANCHES, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(counts_from_before_a_lost_counter_do_not_swell_a_later_window)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});
    struct test_session session = pin_a_worker(&fixture, false);

    fixture_wait_ms(&fixture, 5000);

    unsigned competitor =
        sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6, .pinned = true});

    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    json_decref(fixture_read(&fixture, &session, SINCE_LAST));
    sim_remove_competitor(fixture.sim, competitor);
    session.opened_at = kernel_now(fixture.sim);
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *window = fixture_read(&fixture, &session, SINCE_LAST);

    ASSERT_NEAR(series_of(window, "branches").value,
                truth_since(&fixture, &session, BRANCHES, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(a_process_that_forks_all_the_time_is_counted)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){.restless = true});
    struct test_session session = fixture_open(&fixture, "'events':['ipc','os'],'pid':%d", process);
    struct sim_scope scope = {.process = process};

    work(&fixture, 0, process);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, scope), EXACTLY);
    ASSERT_COUNT(&fixture, &session, "page-faults", "exact",
                 truth_since(&fixture, &session, PAGE_FAULTS, scope), EXACTLY);
}
END_TEST

void add_process_tests(TCase *tests)
{
    tcase_add_test(tests, threads_and_children_count_whenever_they_were_born);
    tcase_add_test(tests, processes_threads_and_no_inherit_each_count_their_own_tasks);
    tcase_add_test(tests, the_host_and_its_guests_are_counted_apart);
    tcase_add_test(tests, on_exec_counts_from_the_exec);
    tcase_add_test(tests, a_process_that_executes_a_setuid_program_is_partial_from_then_on);
    tcase_add_loop_test(tests, a_process_gets_its_share_beside_rotating_cpu_groups, 0,
                        2 * ARRAY_LENGTH(models));
    tcase_add_test(tests, a_process_with_too_many_events_has_bounds_that_hold);
    tcase_add_test(tests, two_sessions_on_one_process_take_turns_and_become_exact_again);
    tcase_add_loop_test(tests, a_process_is_counted_on_both_types_of_core, 0, 2);
    tcase_add_test(tests, what_is_not_a_running_process_is_refused);
    tcase_add_test(tests, an_unrelated_process_session_does_not_excuse_a_competitors_time);
    tcase_add_loop_test(tests, sessions_on_a_parent_and_its_child_take_turns, 0, 2);
    tcase_add_test(tests, a_loan_that_ends_before_the_exec_does_not_start_the_counting);
    tcase_add_loop_test(tests, a_pinned_process_that_loses_its_counter_says_so_and_recovers, 0, 2);
    tcase_add_loop_test(tests, looking_for_free_counters_does_not_displace_a_pinned_process, 0, 2);
    tcase_add_test(tests, counts_from_before_a_lost_counter_do_not_swell_a_later_window);
    tcase_add_test(tests, a_process_that_forks_all_the_time_is_counted);
}
