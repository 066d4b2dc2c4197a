/* --exact and -r under a real driver, where a loop's user instructions are the same in every run.
 */
#include <stdio.h>

#include "tests/e2e/perf/world.h"

#define LOOP "workload 100000 >>runs"
#define FILLERS "r40,r41,r42,r43,r44,r45,r46,r47,r48,r49,r4a,r4b,r4c,r4d,r4e,r4f,r50,r51"
#define TWENTY FILLERS ",instructions:u,r52"

static json_t *measure(const char *options)
{
    CLEANUP(e2e_process_free) struct e2e_process run = {0};
    char script[256];

    snprintf(script, sizeof(script), ": >runs; $STAT --json -o out %s -- " LOOP " && cat out",
             options);
    world_run(&run, "pmuctl", script);

    json_t *reading = json_loads(run.out, 0, NULL);

    ck_assert_msg(reading, "%s%s", run.out, run.err);
    return reading;
}

static int count_runs(void)
{
    CLEANUP(free_pointer) char *text = e2e_read_file("runs");
    int lines = 0;

    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    return lines;
}

static json_int_t instructions_in(json_t *reading)
{
    return E2E_INTEGER(reading, "counters", "instructions:u", "value");
}

static json_int_t true_instructions(void)
{
    json_auto_t *alone = measure("-e instructions:u");

    ck_assert_str_eq(E2E_TEXT(alone, "counters", "instructions:u", "status"), "exact");
    ck_assert_int_ge(instructions_in(alone), 100000);
    return instructions_in(alone);
}

static void assert_all_exact(json_t *reading, size_t count)
{
    const char *name;
    json_t *counter;

    ck_assert_uint_eq(json_object_size(E2E_GET(reading, "counters")), count);
    json_object_foreach (E2E_GET(reading, "counters"), name, counter)
        ck_assert_msg(strcmp(E2E_TEXT(counter, "status"), "exact") == 0, "%s is not exact", name);
}

START_TEST(twenty_events_of_a_short_command_are_exact_in_four_runs)
{
    CLEANUP(world_close) struct world world;

    world_open(&world, NULL, WORLD_PLAIN);

    json_int_t truth = true_instructions();
    json_auto_t *reading = measure("--exact -e " TWENTY);

    printf("--exact: %lld instructions in %d runs, %lld alone\n",
           (long long)instructions_in(reading), count_runs(), (long long)truth);
    assert_all_exact(reading, 20);
    ck_assert_int_eq(instructions_in(reading), truth);
    ck_assert_int_eq(count_runs(), 4);
}
END_TEST

START_TEST(runs_get_smaller_where_other_sessions_hold_counters)
{
    CLEANUP(world_close) struct world world;

    world_open(&world, "[session other]\nevents = basic, r60, r61\n", WORLD_PLAIN);

    json_int_t truth = true_instructions();
    json_auto_t *reading = measure("--exact -e " TWENTY);

    printf("--exact beside another session: %d runs\n", count_runs());
    assert_all_exact(reading, 20);
    ck_assert_int_eq(instructions_in(reading), truth);
    ck_assert_int_le(count_runs(), 10);
}
END_TEST

START_TEST(a_metrics_inputs_come_from_one_run)
{
    CLEANUP(world_close) struct world world;

    world_open(&world, "[metric twice]\nexpr = ({instructions:u} + {r08:u} + {r40}) / {r08:u}\n",
               WORLD_PLAIN);

    json_auto_t *reading = measure("--exact -e instructions:u," FILLERS ",r08:u,twice");

    assert_all_exact(reading, 20);
    ck_assert_str_eq(E2E_TEXT(reading, "metrics", "twice", "status"), "exact");
    ck_assert_double_eq(json_number_value(E2E_GET(reading, "metrics", "twice", "value")), 2);
}
END_TEST

START_TEST(ten_runs_of_a_fixed_loop_show_no_spread)
{
    CLEANUP(world_close) struct world world;

    world_open(&world, NULL, WORLD_PLAIN);

    json_int_t truth = true_instructions();
    json_auto_t *reading = measure("-r 10 -e instructions:u");

    ck_assert_int_eq(count_runs(), 10);
    ck_assert_int_eq(instructions_in(reading), truth);
    ck_assert_double_eq(json_number_value(E2E_GET(reading, "counters", "instructions:u", "spread")),
                        0);
}
END_TEST

START_TEST(the_table_suggests_exact_only_for_estimates)
{
    CLEANUP(world_close) struct world world;
    CLEANUP(e2e_process_free) struct e2e_process many = {0};
    CLEANUP(e2e_process_free) struct e2e_process few = {0};

    world_open(&world, NULL, WORLD_PLAIN);
    world_run(&many, "pmuctl", "$STAT -e " TWENTY " -- " LOOP);
    e2e_assert_holds(many.err, "with --exact");
    world_run(&few, "pmuctl", "$STAT -e instructions:u,r40 -- " LOOP);
    e2e_assert_holds(few.err, "instructions:u");
    ck_assert_ptr_null(strstr(few.err, "--exact"));
}
END_TEST

void add_exact_cases(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "exact");

    tcase_add_test(tests, twenty_events_of_a_short_command_are_exact_in_four_runs);
    tcase_add_test(tests, runs_get_smaller_where_other_sessions_hold_counters);
    tcase_add_test(tests, a_metrics_inputs_come_from_one_run);
    tcase_add_test(tests, ten_runs_of_a_fixed_loop_show_no_spread);
    tcase_add_test(tests, the_table_suggests_exact_only_for_estimates);
}
