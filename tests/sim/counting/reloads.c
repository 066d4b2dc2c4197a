/* What an edit adds to a standing session begins late, and says so. */
#include "tests/sim/counting/cases.h"

static const struct test_session standing = {.id = "s"};

static void reload(const struct fixture *fixture, const char *config)
{
    struct error error;

    ck_assert_msg(harness_reload(fixture->harness, config, &error), "%s", error.message);
}

static double ratio_since(const struct fixture *fixture, uint64_t from)
{
    struct sim_scope scope = {.from = from};

    return sim_truth(fixture->sim, INSTRUCTIONS, scope) / sim_truth(fixture->sim, CYCLES, scope);
}

static void assert_ipc(const struct fixture *fixture, const char *more, const char *status,
                       double truth)
{
    json_auto_t *reading = fixture_read(fixture, &standing, more);

    ck_assert_str_eq(series_of(reading, "ipc").status, status);
    ASSERT_NEAR(series_of(reading, "ipc").value, truth, 0.01);
}

START_TEST(an_added_event_is_partial_and_a_metric_takes_its_inputs_over_the_same_time)
{
    FIXTURE fixture = fixture_new((struct sim_machine){0});

    sim_set_load(fixture.sim, 0, STEADY);
    reload(&fixture, "[session s]\nevents = cycles\n");

    struct sim_scope whole = {.from = kernel_now(fixture.sim)};

    fixture_wait_ms(&fixture, 9000);
    reload(&fixture, "[session s]\nevents = ipc\n");

    struct sim_scope late = {.from = kernel_now(fixture.sim)};

    fixture_wait_ms(&fixture, 1000);
    assert_ipc(&fixture, "", "partial", ratio_since(&fixture, late.from));
    reload(&fixture, "[session s]\nevents = page-faults, ipc\n");
    fixture_wait_ms(&fixture, 1000);
    assert_ipc(&fixture, SINCE_LAST, "exact", ratio_since(&fixture, late.from));
    assert_ipc(&fixture, "", "partial", ratio_since(&fixture, late.from));
    ASSERT_COUNT(&fixture, &standing, "cycles", "exact", sim_truth(fixture.sim, CYCLES, whole),
                 EXACTLY);
    ASSERT_COUNT(&fixture, &standing, "instructions", "partial",
                 sim_truth(fixture.sim, INSTRUCTIONS, late), EXACTLY);
}
END_TEST

START_TEST(a_metric_over_events_that_were_there_all_along_is_exact)
{
    FIXTURE fixture = fixture_new((struct sim_machine){0});

    sim_set_load(fixture.sim, 0, STEADY);
    reload(&fixture, "[session s]\nevents = basic\n");
    fixture_wait_ms(&fixture, 1000);

    size_t events = hardware_events(&fixture);

    reload(&fixture, "[session s]\nevents = basic, ipc\n");
    sim_set_load(fixture.sim, 0, NULL);
    assert_ipc(&fixture, "", "exact", ratio_since(&fixture, 0));
    ck_assert_uint_eq(hardware_events(&fixture), events);
}
END_TEST

static void work_in_b_on_cpu_1(const struct fixture *fixture)
{
    sim_create_cgroup(fixture->sim, "a", 0);
    sim_create_cgroup(fixture->sim, "b", 0);
    sim_set_load(fixture->sim, 1, &(struct sim_load){.shape = SIM_STEADY, .cgroup = "b"});
}

static const char *const wider_targets[][2] = {
    {"[session s]\nevents = cycles\ncpus = 0\n", "[session s]\nevents = cycles\ncpus = 0-1\n"},
    {"[session s]\nevents = cycles\ncgroup = a\n", "[session s]\nevents = cycles\ncgroup = a, b\n"},
};

START_TEST(an_added_cpu_or_cgroup_makes_the_total_partial)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.cpus = "0-1"});

    work_in_b_on_cpu_1(&fixture);
    reload(&fixture, wider_targets[_i][0]);
    fixture_wait_ms(&fixture, 1000);
    reload(&fixture, wider_targets[_i][1]);

    struct sim_scope late = {.from = kernel_now(fixture.sim)};

    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &standing, "cycles", "partial", sim_truth(fixture.sim, CYCLES, late),
                 0.01);
    ASSERT_NEXT_WINDOW(&fixture, &standing, "cycles", CYCLES, "exact", EXACTLY);
}
END_TEST

START_TEST(a_dropped_cpu_or_cgroup_keeps_its_counts_and_returns_as_partial)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.cpus = "0-1"});

    work_in_b_on_cpu_1(&fixture);
    reload(&fixture, wider_targets[_i][1]);
    fixture_wait_ms(&fixture, 1000);

    double counted = sim_truth(fixture.sim, CYCLES, EVERYWHERE);

    reload(&fixture, wider_targets[_i][0]);
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &standing, "cycles", "exact", counted, 0.01);

    json_auto_t *by_key = fixture_read(&fixture, &standing, _i ? ",'by':'cgroup'" : ",'by':'cpu'");

    ck_assert_uint_eq(json_array_size(json_object_get(by_key, "keys")), 1);
    reload(&fixture, wider_targets[_i][1]);
    ASSERT_COUNT(&fixture, &standing, "cycles", "partial", counted, 0.01);
}
END_TEST

#define PINNED "[session s]\npinned = yes\n"

static const char *const pinned_edits[][2] = {
    {PINNED "events = r1 r2 r3\n", PINNED "events = r1 r4 r5\n"},
    {PINNED "events = r1 r2 r3\ncgroup = b\n", PINNED "events = r1 r4 r5\ncgroup = b\n"},
};

START_TEST(a_pinned_edit_that_does_not_fit_changes_nothing)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_CORTEX_A7, .cpus = "0-1"});
    struct plain_event event = plain_event(SIM_CORTEX_A7, 0);
    struct error error;

    work_in_b_on_cpu_1(&fixture);
    reload(&fixture, pinned_edits[_i][0]);
    ck_assert(!harness_reload(fixture.harness, pinned_edits[_i][1], &error));
    ck_assert_ptr_nonnull(strstr(error.message, "in a reload of their own"));
    ASSERT_NEXT_WINDOW(&fixture, &standing, event.name, event.code, "exact", EXACTLY);
}
END_TEST

#define TWO_METRICS                                                                                \
    "[metric m]\nexpr = {instructions} / {r1} + {r2} + {r3}\n"                                     \
    "[metric n]\nexpr = {r8} / {r4} + {r5} + {r6}\n"                                               \
    "[session s]\nevents = "

START_TEST(two_spellings_with_different_estimates_are_not_mixed_up)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_CORTEX_A7, .seed = (unsigned)_i});

    sim_set_load(fixture.sim, 0, &(struct sim_load){.shape = SIM_BURSTS});
    reload(&fixture, TWO_METRICS "instructions\n");
    reload(&fixture, TWO_METRICS "m, n\n");
    fixture_wait_ms(&fixture, 60000);
    json_decref(fixture_read(&fixture, &standing, SINCE_LAST));

    struct sim_scope window = {.from = kernel_now(fixture.sim)};

    reload(&fixture, TWO_METRICS "m, n, page-faults\n");
    fixture_wait_ms(&fixture, 200);

    json_auto_t *reading = fixture_read(&fixture, &standing, SINCE_LAST);

    ASSERT_NEAR(series_of(reading, "r8").value, sim_truth(fixture.sim, INSTRUCTIONS, window), 0.5);
}
END_TEST

void add_reload_tests(TCase *tests)
{
    tcase_add_test(tests,
                   an_added_event_is_partial_and_a_metric_takes_its_inputs_over_the_same_time);
    tcase_add_test(tests, a_metric_over_events_that_were_there_all_along_is_exact);
    tcase_add_loop_test(tests, an_added_cpu_or_cgroup_makes_the_total_partial, 0,
                        ARRAY_LENGTH(wider_targets));
    tcase_add_loop_test(tests, a_dropped_cpu_or_cgroup_keeps_its_counts_and_returns_as_partial, 0,
                        ARRAY_LENGTH(wider_targets));
    tcase_add_loop_test(tests, a_pinned_edit_that_does_not_fit_changes_nothing, 0,
                        ARRAY_LENGTH(pinned_edits));
    tcase_add_loop_test(tests, two_spellings_with_different_estimates_are_not_mixed_up, 1, 7);
}
