/* Levels have a present value in any span. And a CPU's busy time, which is read from a file too. */
#include "tests/sim/counting/cases.h"

#define TEMPERATURE "package-temperature"
#define HWMON "/sys/class/hwmon"

static const json_t *line_of(const json_t *reading, const char *name)
{
    return json_object_get(json_object_get(reading, "counters"), name);
}

static void assert_level(const json_t *reading, const char *name, double degrees)
{
    ck_assert_pstr_eq(json_string_value(json_object_get(line_of(reading, name), "kind")), "level");
    ck_assert_pstr_eq(json_string_value(json_object_get(line_of(reading, name), "unit")),
                      "celsius");
    ck_assert_str_eq(figure_of(reading, name).status, "exact");
    ck_assert_double_eq(figure_of(reading, name).value, degrees);
}

static void assert_level_now(const struct stage *stage, const struct ticket *ticket,
                             const char *more, double degrees)
{
    stage_wait_ms(stage, 1000);

    json_auto_t *reading = stage_read(stage, ticket, more);

    assert_level(reading, TEMPERATURE, degrees);
}

START_TEST(a_temperature_is_the_present_one_in_any_span)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_ZEN4, SIM_ARM64};
    STAGE stage = stage_new((struct sim_machine){.model = models[_i], .cpus = "0-3"});
    struct ticket ticket = stage_open(&stage, "'events':['" TEMPERATURE "']");

    assert_level_now(&stage, &ticket, SINCE_LAST, 50);
    assert_level_now(&stage, &ticket, SINCE_LAST, 50);
    sim_set_temperature(stage.sim, 0, 71);
    assert_level_now(&stage, &ticket, SINCE_LAST, 71);
    sim_set_temperature(stage.sim, 0, -12);
    assert_level_now(&stage, &ticket, "", -12);
    ck_assert_uint_eq(sim_alarm(stage.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(each_package_has_its_own_and_the_total_is_the_highest)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_ZEN4};
    STAGE stage =
        stage_new((struct sim_machine){.model = models[_i], .cpus = "0-5", .packages = 3});
    struct ticket all =
        stage_open(&stage, "'events':['" TEMPERATURE
                           "','cycles'],'metrics':{'margin':'100 - {" TEMPERATURE "}'}");
    struct ticket one = stage_open(&stage, "'events':['" TEMPERATURE "'],'cpus':'1'");

    sim_set_temperature(stage.sim, 1, 80);
    sim_set_cpu_online(stage.sim, 4, false);
    stage_wait_ms(&stage, 1000);
    sim_set_cpu_online(stage.sim, 4, true);
    sim_set_cpu_online(stage.sim, 0, false);
    assert_level_now(&stage, &one, "", 50);

    json_auto_t *reading = stage_read(&stage, &all, ",'by':'package'");

    assert_level(reading, TEMPERATURE, 80);
    ck_assert_double_eq(value_under(reading, TEMPERATURE, "0"), 50);
    ck_assert_double_eq(value_under(reading, TEMPERATURE, "1"), 80);
    ck_assert_double_eq(value_under(reading, TEMPERATURE, "2"), 60);
    ck_assert_double_eq(value_under(reading, "margin", "2"), 40);
    ck_assert_pstr_eq(json_string_value(json_object_get(line_of(reading, TEMPERATURE), "scope")),
                      "package");
    ck_assert_ptr_null(json_object_get(line_of(reading, "cycles"), "kind"));
}
END_TEST

START_TEST(skylake_has_two_temperatures_and_a_reason_for_each_other_entry)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-3"});
    struct ticket ticket = stage_open(&stage, "'events':['pkg:temp']");
    json_auto_t *reading = stage_read(&stage, &ticket, "");

    assert_level(reading, "misc:package_temperature", 50);
    assert_level(reading, "misc:ia_temperature", 47);
    assert_causes(reading, "misc:gt_temperature", NULL, "0x5980");
    assert_refused(&stage, "unsupported", "MSR 0x658", "'events':['all_active_core_cycles']");
}
END_TEST

START_TEST(a_thermal_zone_stands_in_for_hwmon_where_its_package_is_certain)
{
    STAGE stage = stage_new(
        (struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1", .packages = (unsigned)_i});

    sim_set_file(stage.sim, HWMON, NULL);
    assert_refused(&stage, "unsupported", "coretemp", "'events':['misc:ia_temperature']");
    if (_i > 1) {
        assert_refused(&stage, "unsupported", "coretemp", "'events':['" TEMPERATURE "']");
        return;
    }

    struct ticket ticket = stage_open(&stage, "'events':['" TEMPERATURE "']");

    assert_level_now(&stage, &ticket, "", 50);
}
END_TEST

START_TEST(amds_true_temperature_comes_before_the_one_with_an_offset)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ZEN4});
    struct ticket ticket = stage_open(&stage, "'events':['" TEMPERATURE "']");

    sim_set_file(stage.sim, HWMON "/hwmon1/temp2_input", "30125");
    assert_level_now(&stage, &ticket, "", 30.125);
}
END_TEST

START_TEST(a_sensor_that_goes_leaves_no_stale_value)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ZEN4});
    struct ticket ticket = stage_open(&stage, "'events':['" TEMPERATURE "']");

    sim_set_file(stage.sim, HWMON, NULL);
    stage_wait_ms(&stage, 1000);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_str_eq(figure_of(reading, TEMPERATURE).status, "not_counted");
    ck_assert(isnan(figure_of(reading, TEMPERATURE).value));
    assert_causes(reading, TEMPERATURE, "[\"sensor\"]", "sensor");
    sim_set_temperature(stage.sim, 0, 61);
    assert_level_now(&stage, &ticket, "", 61);
}
END_TEST

START_TEST(a_level_is_refused_where_it_means_nothing)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_ZEN4});
    STAGE without = stage_new((struct sim_machine){.model = SIM_NEOVERSE_V2});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){0});

    assert_refused(&stage, "unsupported", "on CPUs", "'events':['" TEMPERATURE "'],'cgroup':'/'");
    assert_refused(&stage, "unsupported", "on CPUs", "'events':['" TEMPERATURE "'],'pid':%d",
                   process);
    assert_refused(&stage, "unsupported", "task-clock", "'events':['cpu-busy-time'],'pid':%d",
                   process);
    assert_refused(&stage, "unsupported", ":u", "'events':['" TEMPERATURE ":u']");
    assert_refused(&without, "unsupported", "no sensor", "'events':['" TEMPERATURE "']");
}
END_TEST

START_TEST(a_reload_that_adds_a_level_leaves_it_exact)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE});
    struct ticket ticket = {.id = "heat"};
    struct error error;

    ck_assert(harness_reload(stage.harness, "[session heat]\nevents = cycles, core-temperature\n",
                             &error));
    stage_wait_ms(&stage, 1000);
    ck_assert(harness_reload(stage.harness,
                             "[session heat]\nevents = " TEMPERATURE ", cpu-busy-time\n", &error));
    assert_level_now(&stage, &ticket, "", 50);

    json_auto_t *reading = stage_read(&stage, &ticket, "");

    ck_assert_double_lt(figure_of(reading, "cpu-busy-time").value, 2e7);
}
END_TEST

START_TEST(frequency_leaves_out_idle_time_on_every_cpu_and_target)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_SAPPHIRE_RAPIDS_VM, SIM_ZEN4,
                                            SIM_NEOVERSE_V2};
    STAGE stage = stage_new((struct sim_machine){.model = models[_i], .cpus = "0-1"});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){0});

    sim_create_cgroup(stage.sim, "work", 0);
    sim_add_load(
        stage.sim, 1,
        &(struct sim_load){.shape = SIM_BURSTS, .duty = 0.4, .thread = process, .cgroup = "work"});

    const struct ticket tickets[] = {
        stage_open(&stage, "'events':['frequency']"),
        stage_open(&stage, "'events':['frequency'],'cgroup':'work'"),
        stage_open(&stage, "'events':['frequency'],'pid':%d", process),
    };

    for (int i = 0; i < 3000; i++) {
        stage_wait_ms(&stage, 3);
        json_decref(stage_read(&stage, tickets, ""));
    }
    for (size_t i = 0; i < ARRAY_LENGTH(tickets); i++) {
        json_auto_t *reading = stage_read(&stage, &tickets[i], "");

        ASSERT_NEAR(figure_of(reading, "frequency").value, 2e9, 0.01);
    }
}
END_TEST

START_TEST(busy_time_is_an_estimate_within_its_bound_through_hotplug)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_NEOVERSE_V2, .cpus = "0-1"});
    struct ticket ticket = stage_open(&stage, "'events':['cpu-busy-time']");

    sim_add_load(stage.sim, 0,
                 &(struct sim_load){SIM_PERIODIC, .period_ns = 50 * NS_PER_MS, .duty = 0.25});
    stage_wait_ms(&stage, 1000);
    sim_set_cpu_online(stage.sim, 1, false);
    stage_wait_ms(&stage, 1000);
    sim_set_cpu_online(stage.sim, 1, true);
    stage_wait_ms(&stage, 1000);

    json_auto_t *reading = stage_read(&stage, &ticket, "");
    struct figure busy = figure_of(reading, "cpu-busy-time");

    ck_assert_double_le(fabs(busy.value - 0.75e9), busy.error);
    ck_assert_double_lt(busy.error, 3e7);
}
END_TEST

void add_level_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_temperature_is_the_present_one_in_any_span, 0, 3);
    tcase_add_loop_test(tests, each_package_has_its_own_and_the_total_is_the_highest, 0, 2);
    tcase_add_test(tests, skylake_has_two_temperatures_and_a_reason_for_each_other_entry);
    tcase_add_loop_test(tests, a_thermal_zone_stands_in_for_hwmon_where_its_package_is_certain, 1,
                        3);
    tcase_add_test(tests, amds_true_temperature_comes_before_the_one_with_an_offset);
    tcase_add_test(tests, a_sensor_that_goes_leaves_no_stale_value);
    tcase_add_test(tests, a_level_is_refused_where_it_means_nothing);
    tcase_add_test(tests, a_reload_that_adds_a_level_leaves_it_exact);
    tcase_add_loop_test(tests, frequency_leaves_out_idle_time_on_every_cpu_and_target, 0, 4);
    tcase_add_test(tests, busy_time_is_an_estimate_within_its_bound_through_hotplug);
}
