/* What estimates gain from cycles, from the cgroups' parts, and from pausing a process's groups. */
#include "base/random.h"
#include "tests/sim/counting/cases.h"
#include "tests/sim/counting/experiment.h"

#define OUTCOME CLEANUP(outcome_free) struct outcome
#define ROWS 4001

/* A program whose speed changes at every tick, with about `ratio` events in a cycle. */
static struct sim_recording make_up_program(double *rows, double ratio, struct random *random)
{
    for (size_t i = 0; i < ROWS; i++) {
        rows[3 * i] = rows[3 * i + 1] = 1e6 + 8e6 * random_fraction(random);
        rows[3 * i + 2] = rows[3 * i] * ratio * (0.9 + 0.2 * random_fraction(random));
    }
    return (struct sim_recording){ROWS, 3, rows};
}

static void assert_beats_perf(const struct outcome *outcome, double factor)
{
    ck_assert_double_le(errors_mean(&outcome->pmud.errors),
                        factor * errors_mean(&outcome->perf.errors));
    ck_assert_double_le(errors_mean(&outcome->pmud_windows.errors),
                        factor * errors_mean(&outcome->perf_windows.errors));
    ck_assert_double_ge(score_coverage(&outcome->pmud_windows), 0.93);
}

static const struct experiment referenced[] = {
    /* With aperf. */
    {.machine = {.model = SIM_ZEN4}},
    {.machine = {.model = SIM_SKYLAKE, .nmi_watchdog = true}},
    {.machine = {.model = SIM_ZEN4}, .target = TARGET_PROCESS},
    {.machine = {.model = SIM_ZEN4}, .target = TARGET_EACH_CGROUP},
    {.machine = {.model = SIM_ZEN4, .attribution = true}, .target = TARGET_EACH_CGROUP},
    /* With the fixed counter. */
    {.machine = {.model = SIM_NEOVERSE_V2}, .target = TARGET_EACH_CGROUP},
    {.machine = {.model = SIM_NEOVERSE_V2, .attribution = true}, .target = TARGET_EACH_CGROUP},
    /* With a general one. */
    {.machine = {.model = SIM_MIPS74K}},
    {.machine = {.model = SIM_XTENSA}},
    {.machine = {.model = SIM_XTENSA}, .target = TARGET_PROCESS},
    {.machine = {.model = SIM_NEOVERSE_V2}, .target = TARGET_PROCESS},
};

START_TEST(every_cpu_and_target_is_scaled_by_cycles)
{
    static double rows[3 * ROWS];
    struct sim_recording recording = make_up_program(rows, 0.01, &(struct random){1});
    struct experiment experiment = referenced[_i];
    OUTCOME outcome = {0};

    experiment.loads = &(struct sim_load){SIM_RECORDED, .recording = &recording};
    experiment.load_count = 1;
    experiment_repeat(experiment, 1, &outcome);
    assert_beats_perf(&outcome, 0.4);
}
END_TEST

START_TEST(a_counter_is_not_spent_on_cycles_if_that_splits_a_metric)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_MIPS74K});

    sim_set_load(fixture.sim, 0, &(struct sim_load){.shape = SIM_BURSTS});

    struct test_session session = fixture_open(
        &fixture, "'events':['all',%s],'metrics':{'all':'{rd} + {r8d} + {re} + {r8e}'}",
        plain_list(SIM_MIPS74K, 4, 4).text);

    fixture_wait_ms(&fixture, 2000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    for (unsigned i = 0; i < 4; i++)
        ck_assert_double_eq(series_of(reading, plain_event(SIM_MIPS74K, i).name).running_s,
                            series_of(reading, "rd").running_s);
    ck_assert_uint_eq(hardware_events(&fixture) % 4, 1);
}
END_TEST

START_TEST(an_explanation_shows_the_groups_that_a_spent_counter_makes)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_XTENSA});
    json_auto_t *result = harness_call(fixture.client, "events.explain", "{'events':[%s]}",
                                       plain_list(SIM_XTENSA, 0, _i ? 16 : 8).text);

    ck_assert_uint_eq(json_array_size(json_object_get(result, "groups")), _i ? 3 : 1);
}
END_TEST

START_TEST(a_shared_cpu_is_the_sum_of_its_cgroups_each_scaled_by_its_own_cycles)
{
    static double rows[4][3 * ROWS];
    struct random random = {2};
    struct sim_recording recordings[ARRAY_LENGTH(rows)];
    struct sim_load loads[ARRAY_LENGTH(rows)];
    OUTCOME outcome = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        recordings[i] = make_up_program(rows[i], pow(0.3, (double)i), &random);
        loads[i] = (struct sim_load){SIM_RECORDED, .recording = &recordings[i]};
    }
    experiment_repeat((struct experiment){{.model = SIM_SKYLAKE, .attribution = true},
                                          _i ? TARGET_EACH_CGROUP : TARGET_CPUS_BESIDE_CGROUPS,
                                          .loads = loads,
                                          .load_count = ARRAY_LENGTH(loads)},
                      1, &outcome);
    assert_beats_perf(&outcome, 0.25);
    ck_assert_double_le(errors_percentile(&outcome.pmud.bounds, 50),
                        5 * errors_percentile(&outcome.pmud.errors, 95));
}
END_TEST

START_TEST(a_process_whose_bursts_meet_no_tick_has_all_its_events_estimated)
{
    struct sim_load load = {SIM_PERIODIC, .period_ns = 32 * NS_PER_MS, .duty = 0.005};
    OUTCOME outcome = {0};

    experiment_repeat(
        (struct experiment){
            {.model = SIM_NEOVERSE_V2}, TARGET_PROCESS, .loads = &load, .load_count = 1},
        2, &outcome);
    ck_assert_double_ge(errors_mean(&outcome.perf.errors), 0.5);
    ck_assert_double_le(errors_percentile(&outcome.pmud.errors, 100), 0.02);
}
END_TEST

/* Twelve events go round in twelve ticks, and this program has its events in half of those. */
START_TEST(a_busy_process_does_not_lock_onto_the_rotation)
{
    double rows[3 * 12];
    struct sim_recording recording = {12, 3, rows};
    struct sim_load load = {SIM_RECORDED, .recording = &recording};
    struct experiment experiment = {{.model = SIM_NEOVERSE_V2},
                                    TARGET_PROCESS,
                                    .groups = 2,
                                    .compared = 3,
                                    .loads = &load,
                                    .load_count = 1};
    OUTCOME outcome = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        rows[i] = i % 3 == 2 && i < 18 ? 0 : 8e6;
    for (; experiment.machine.seed < 8; experiment.machine.seed++)
        experiment_run(&experiment, &outcome);
    ck_assert_double_le(errors_mean(&outcome.pmud.errors), errors_mean(&outcome.perf.errors) / 5);
    ck_assert_double_ge(score_coverage(&outcome.pmud), 0.9);
}
END_TEST

void add_scaling_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_cpu_and_target_is_scaled_by_cycles, 0,
                        ARRAY_LENGTH(referenced));
    tcase_add_test(tests, a_counter_is_not_spent_on_cycles_if_that_splits_a_metric);
    tcase_add_loop_test(tests, a_shared_cpu_is_the_sum_of_its_cgroups_each_scaled_by_its_own_cycles,
                        0, 2);
    tcase_add_loop_test(tests, an_explanation_shows_the_groups_that_a_spent_counter_makes, 0, 2);
    tcase_add_test(tests, a_process_whose_bursts_meet_no_tick_has_all_its_events_estimated);
    tcase_add_test(tests, a_busy_process_does_not_lock_onto_the_rotation);
}
