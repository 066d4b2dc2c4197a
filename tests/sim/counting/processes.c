/* Sessions on a process. */
#include "tests/sim/counting/cases.h"

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE, SIM_AMD};

static pid_t spawn(const struct stage *stage, pid_t parent)
{
    return sim_spawn_process(stage->sim, (struct sim_process){.parent = parent});
}

static void work(const struct stage *stage, int cpu, pid_t thread)
{
    sim_set_load(stage->sim, cpu, &(struct sim_load){.thread = thread});
}

START_TEST(threads_and_children_count_whenever_they_were_born)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64, .cpus = "0-5"});
    pid_t process = spawn(&stage, 0);

    work(&stage, 0, process);
    work(&stage, 1, sim_spawn_thread(stage.sim, process));
    work(&stage, 2, spawn(&stage, process));
    work(&stage, 5, spawn(&stage, 0));

    struct ticket ticket = stage_open(&stage, "'events':['basic'],'pid':%d", process);

    work(&stage, 3, sim_spawn_thread(stage.sim, process));
    work(&stage, 4, spawn(&stage, process));
    stage_wait_ms(&stage, 1000);
    sim_exit(stage.sim, process);
    sim_reap(stage.sim, process);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "instructions", "exact",
                 truth_since(&stage, &ticket, INSTRUCTIONS, (struct sim_scope){.process = process}),
                 EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
}
END_TEST

/* Each busy thread has a CPU to itself, so a CPU's truth is that thread's. */
static double truth_on(const struct stage *stage, const struct ticket *ticket, const char *cpus)
{
    return truth_since(stage, ticket, INSTRUCTIONS, (struct sim_scope){.cpus = cpus});
}

START_TEST(processes_threads_and_no_inherit_each_count_their_own_tasks)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64_FULL, .cpus = "0-5"});
    pid_t process = spawn(&stage, 0);
    pid_t thread = sim_spawn_thread(stage.sim, process);
    pid_t child = spawn(&stage, process);
    pid_t stranger = spawn(&stage, 0);
    const struct ticket several =
        stage_open(&stage, "'events':['instructions'],'pid':[%d,%d,%d]", child, process, stranger);
    const struct ticket single = stage_open(&stage, "'events':['instructions'],'tid':%d", thread);
    const struct ticket alone =
        stage_open(&stage, "'events':['instructions'],'pid':%d,'inherit':false", process);

    work(&stage, 0, process);
    work(&stage, 1, thread);
    work(&stage, 2, spawn(&stage, thread));
    work(&stage, 3, child);
    work(&stage, 4, stranger);
    work(&stage, 5, spawn(&stage, 0));
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &several, "instructions", "exact", truth_on(&stage, &several, "0-4"),
                 EXACTLY);
    ASSERT_COUNT(&stage, &single, "instructions", "exact", truth_on(&stage, &single, "1-2"),
                 EXACTLY);
    ASSERT_COUNT(&stage, &alone, "instructions", "exact", truth_on(&stage, &alone, "0-1"), EXACTLY);
}
END_TEST

START_TEST(the_host_and_its_guests_are_counted_apart)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE});
    pid_t process = spawn(&stage, 0);
    struct ticket ticket =
        stage_open(&stage, "'events':['cycles:H','cycles:G','cs:G'],'pid':%d", process);

    work(&stage, 0, process);
    stage_wait_ms(&stage, 100);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_double_gt(figure_of(reading, "cycles:H").value, 0);
    ck_assert_double_eq(figure_of(reading, "cycles:G").value, 0);
    ck_assert_str_eq(figure_of(reading, "cs:G").status, "unsupported");
}
END_TEST

START_TEST(on_exec_counts_from_the_exec)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = spawn(&stage, 0);

    work(&stage, 0, process);

    struct ticket ticket =
        stage_open(&stage, "'events':['basic'],'pid':%d,'on_exec':true", process);

    stage_wait_ms(&stage, 1000);

    json_auto_t *before = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(before, "cycles").status, "exact");
    ck_assert_double_eq(figure_of(before, "cycles").value, 0);
    sim_exec(stage.sim, process);
    ticket.opened_at = kernel_now(stage.sim);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(a_process_that_executes_a_setuid_program_is_partial_from_then_on)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){.owner = 1000});
    struct ticket ticket = stage_open(&stage, "'events':['basic'],'pid':%d", process);

    work(&stage, 0, process);
    stage_wait_ms(&stage, 1000);

    double counted = truth_since(&stage, &ticket, CYCLES, (struct sim_scope){.process = process});

    ASSERT_COUNT(&stage, &ticket, "cycles", "exact", counted, EXACTLY);
    sim_exec_setuid(stage.sim, process);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "partial", counted, EXACTLY);
}
END_TEST

START_TEST(a_process_gets_its_share_beside_rotating_cpu_groups)
{
    enum sim_model model = models[_i / 2];
    STAGE stage = stage_new((struct sim_machine){.model = model, .seed = 8});
    pid_t process = spawn(&stage, 0);
    struct plain_event event = plain_event(model, 1);
    bool crowded = _i % 2;

    sim_set_load(stage.sim, 0, &(struct sim_load){.scale = 0.2});
    sim_add_load(
        stage.sim, 0,
        &(struct sim_load){
            .shape = SIM_PERIODIC, .period_ns = 100 * NS_PER_MS, .duty = 0.4, .thread = process});

    struct ticket machine = stage_open(&stage, "'events':[%s]", plain_list(model, 0, 16).text);
    struct ticket ticket =
        stage_open(&stage, "'events':['instructions'%s%s],'pid':%d", crowded ? "," : "",
                   plain_list(model, 0, crowded ? 7 : 0).text, process);

    stage_wait_ms(&stage, 15000);
    ASSERT_COUNT(&stage, &ticket, "instructions", crowded ? "estimated" : "exact",
                 truth_since(&stage, &ticket, INSTRUCTIONS, (struct sim_scope){.process = process}),
                 crowded ? 0.02 : EXACTLY);
    ASSERT_COUNT(&stage, &machine, event.name, "estimated",
                 truth_since(&stage, &machine, event.code, EVERYWHERE), 0.05);
}
END_TEST

START_TEST(a_process_with_too_many_events_has_bounds_that_hold)
{
    unsigned held = 0;

    for (unsigned seed = 0; seed < 8; seed++) {
        STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .seed = seed});
        pid_t process = spawn(&stage, 0);

        sim_set_load(
            stage.sim, 0,
            &(struct sim_load){.shape = seed % 2 ? SIM_BURSTS : SIM_STEADY, .thread = process});

        struct ticket ticket =
            stage_open(&stage, "'events':[%s],'pid':%d", plain_list(SIM_AMD, 0, 15).text, process);

        stage_wait_ms(&stage, 15000);

        json_auto_t *reading = stage_read(&stage, &ticket, "");

        for (unsigned i = 0; i < 15; i++) {
            struct plain_event event = plain_event(SIM_AMD, i);
            struct figure figure = figure_of(reading, event.name);
            double truth =
                truth_since(&stage, &ticket, event.code, (struct sim_scope){.process = process});

            ASSERT_NEAR(figure.value, truth, 0.06);
            held += fabs(figure.value - truth) <= figure.error;
        }
    }
    ck_assert_uint_ge(held, 8 * 15 * 9 / 10);
}
END_TEST

START_TEST(two_sessions_on_one_process_take_turns_and_become_exact_again)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});
    pid_t process = spawn(&stage, 0);
    struct plain_event event = plain_event(SIM_AMD, 0);

    work(&stage, 0, process);

    struct ticket first =
        stage_open(&stage, "'events':[%s],'pid':%d", plain_list(SIM_AMD, 0, 5).text, process);
    struct ticket second =
        stage_open(&stage, "'events':[%s],'pid':%d", plain_list(SIM_AMD, 5, 5).text, process);

    ASSERT_NEXT_WINDOW(&stage, &first, event.name, event.code, "estimated", 0.02);
    stage_close(&stage, &second);
    stage_wait_ms(&stage, 2500);
    ASSERT_NEXT_WINDOW(&stage, &first, event.name, event.code, "exact", EXACTLY);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(a_process_is_counted_on_both_types_of_core)
{
    STAGE stage = stage_new(
        (struct sim_machine){.model = _i ? SIM_BIG_LITTLE : SIM_INTEL_HYBRID, .cpus = "0-3"});
    pid_t process = spawn(&stage, 0);
    struct ticket ticket = stage_open(&stage, "'events':['ipc'],'pid':%d", process);

    for (int cpu = 0; cpu < 4; cpu++) {
        work(&stage, cpu, process);
        stage_wait_ms(&stage, 300);
        json_decref(stage_read(&stage, &ticket, ""));
        sim_set_load(stage.sim, cpu, NULL);
    }
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact",
                 truth_since(&stage, &ticket, CYCLES, (struct sim_scope){.process = process}),
                 EXACTLY);
}
END_TEST

START_TEST(what_is_not_a_running_process_is_refused)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE, .descriptor_limit = 64});
    pid_t process = spawn(&stage, 0);
    pid_t thread = sim_spawn_thread(stage.sim, process);

    assert_refused(&stage, "no_such_target", "no running process 99999",
                   "'events':['basic'],'pid':99999");
    assert_refused(&stage, "no_such_target", "is a thread", "'events':['basic'],'pid':%d", thread);
    assert_refused(&stage, "unsupported", "whole package",
                   "'events':['power/energy-pkg/'],'pid':%d", process);
    for (unsigned i = 0; i < 8; i++)
        sim_spawn_thread(stage.sim, process);
    assert_refused(&stage, "limit", "needs 50 more descriptors", "'events':['basic'],'pid':%d",
                   process);
    sim_exit(stage.sim, process);
    assert_refused(&stage, "no_such_target", "no running process", "'events':['basic'],'pid':%d",
                   process);
}
END_TEST

START_TEST(an_unrelated_process_session_does_not_excuse_a_rivals_time)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64_FULL});
    pid_t process = spawn(&stage, 0);
    struct ticket ticket = stage_open(&stage, "'events':['instructions'],'pid':%d", process);

    stage_open(&stage, "'events':['instructions'],'pid':%d", spawn(&stage, 0));
    work(&stage, 0, process);
    stage_wait_ms(&stage, 1000);

    double counted = truth_since(&stage, &ticket, INSTRUCTIONS, EVERYWHERE);

    sim_add_rival(stage.sim, (struct sim_rival){.events = 6, .pinned = true});
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "instructions", "partial", counted, 0.01);
}
END_TEST

START_TEST(sessions_on_a_parent_and_its_child_take_turns)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_CORTEX_A7});
    pid_t parent = spawn(&stage, 0);
    pid_t family[] = {parent, spawn(&stage, parent)};
    struct plain_event event = plain_event(SIM_CORTEX_A7, 0);
    struct ticket ticket = stage_open(&stage, "'events':[%s],'pid':%d",
                                      plain_list(SIM_CORTEX_A7, 0, 4).text, family[_i]);

    stage_open(&stage, "'events':[%s],'pid':%d", plain_list(SIM_CORTEX_A7, 4, 4).text, family[!_i]);
    work(&stage, 0, family[1]);
    stage_wait_ms(&stage, 2000);
    ASSERT_COUNT(&stage, &ticket, event.name, "estimated",
                 truth_since(&stage, &ticket, event.code, EVERYWHERE), 0.02);
}
END_TEST

START_TEST(a_loan_that_ends_before_the_exec_does_not_start_the_counting)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = spawn(&stage, 0);
    struct ticket ticket =
        stage_open(&stage, "'events':['basic'],'pid':%d,'on_exec':true", process);

    work(&stage, 0, process);
    json_decref(harness_call(stage.client, "pmu.reserve", NULL));
    json_decref(harness_call(stage.client, "pmu.release", NULL));
    stage_wait_ms(&stage, 1000);
    sim_exec(stage.sim, process);
    ticket.opened_at = kernel_now(stage.sim);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact",
                 truth_since(&stage, &ticket, CYCLES, EVERYWHERE), EXACTLY);
}
END_TEST

/* A child's copies of the events fail by themselves, and no read shows it. */
static struct ticket pin_a_worker(const struct stage *stage, bool child)
{
    pid_t process = spawn(stage, 0);
    struct ticket ticket =
        stage_open(stage, "'events':['branches'],'pid':%d,'pinned':true", process);

    work(stage, 0, child ? spawn(stage, process) : process);
    return ticket;
}

#define BRANCHES hardware_code(PERF_COUNT_HW_BRANCH_INSTRUCTIONS)

START_TEST(a_pinned_process_that_loses_its_counter_says_so_and_recovers)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});
    struct ticket ticket = pin_a_worker(&stage, _i);

    stage_wait_ms(&stage, 1000);

    double counted = truth_since(&stage, &ticket, BRANCHES, EVERYWHERE);
    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 6, .pinned = true});

    stage_wait_ms(&stage, 1000);
    sim_remove_rival(stage.sim, rival);
    ASSERT_COUNT(&stage, &ticket, "branches", "partial", counted, 0.01);
    stage_wait_ms(&stage, 100);
    ASSERT_NEXT_WINDOW(&stage, &ticket, "branches", BRANCHES, "exact", EXACTLY);
}
END_TEST

START_TEST(looking_for_free_counters_does_not_unseat_a_pinned_process)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .nmi_watchdog = true});

    stage_open(&stage, "'events':[%s]", plain_list(SIM_AMD, 0, 12).text);

    struct ticket ticket = pin_a_worker(&stage, _i);

    stage_wait_ms(&stage, 15000);
    ASSERT_COUNT(&stage, &ticket, "branches", "exact",
                 truth_since(&stage, &ticket, BRANCHES, EVERYWHERE), EXACTLY);
}
END_TEST

START_TEST(counts_from_before_a_lost_counter_do_not_swell_a_later_window)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});
    struct ticket ticket = pin_a_worker(&stage, false);

    stage_wait_ms(&stage, 5000);

    unsigned rival = sim_add_rival(stage.sim, (struct sim_rival){.events = 6, .pinned = true});

    json_decref(harness_call(stage.client, "pmu.reserve", NULL));
    json_decref(stage_read(&stage, &ticket, SINCE_LAST));
    sim_remove_rival(stage.sim, rival);
    ticket.opened_at = kernel_now(stage.sim);
    json_decref(harness_call(stage.client, "pmu.release", NULL));
    stage_wait_ms(&stage, 1000);

    json_auto_t *window = stage_read(&stage, &ticket, SINCE_LAST);

    ASSERT_NEAR(figure_of(window, "branches").value,
                truth_since(&stage, &ticket, BRANCHES, EVERYWHERE), 0.01);
}
END_TEST

START_TEST(a_process_that_forks_all_the_time_is_counted)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ARM64});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){.restless = true});
    struct ticket ticket = stage_open(&stage, "'events':['ipc','os'],'pid':%d", process);
    struct sim_scope scope = {.process = process};

    work(&stage, 0, process);
    stage_wait_ms(&stage, 1000);
    ASSERT_COUNT(&stage, &ticket, "cycles", "exact", truth_since(&stage, &ticket, CYCLES, scope),
                 EXACTLY);
    ASSERT_COUNT(&stage, &ticket, "page-faults", "exact",
                 truth_since(&stage, &ticket, PAGE_FAULTS, scope), EXACTLY);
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
    tcase_add_test(tests, an_unrelated_process_session_does_not_excuse_a_rivals_time);
    tcase_add_loop_test(tests, sessions_on_a_parent_and_its_child_take_turns, 0, 2);
    tcase_add_test(tests, a_loan_that_ends_before_the_exec_does_not_start_the_counting);
    tcase_add_loop_test(tests, a_pinned_process_that_loses_its_counter_says_so_and_recovers, 0, 2);
    tcase_add_loop_test(tests, looking_for_free_counters_does_not_unseat_a_pinned_process, 0, 2);
    tcase_add_test(tests, counts_from_before_a_lost_counter_do_not_swell_a_later_window);
    tcase_add_test(tests, a_process_that_forks_all_the_time_is_counted);
}
