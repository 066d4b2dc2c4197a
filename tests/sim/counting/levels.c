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
    ck_assert_str_eq(series_of(reading, name).status, "exact");
    ck_assert_double_eq(series_of(reading, name).value, degrees);
}

static void assert_level_now(const struct fixture *fixture, const struct test_session *session,
                             const char *more, double degrees)
{
    fixture_wait_ms(fixture, 1000);

    json_auto_t *reading = fixture_read(fixture, session, more);

    assert_level(reading, TEMPERATURE, degrees);
}

START_TEST(a_temperature_is_the_present_one_in_any_span)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_ZEN4, SIM_ARM64};
    FIXTURE fixture = fixture_new((struct sim_machine){.model = models[_i], .cpus = "0-3"});
    struct test_session session = fixture_open(&fixture, "'events':['" TEMPERATURE "']");

    assert_level_now(&fixture, &session, SINCE_LAST, 50);
    assert_level_now(&fixture, &session, SINCE_LAST, 50);
    sim_set_temperature(fixture.sim, 0, 71);
    assert_level_now(&fixture, &session, SINCE_LAST, 71);
    sim_set_temperature(fixture.sim, 0, -12);
    assert_level_now(&fixture, &session, "", -12);
    ck_assert_uint_eq(sim_alarm(fixture.sim), KERNEL_NEVER);
}
END_TEST

START_TEST(each_package_has_its_own_and_the_total_is_the_highest)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_ZEN4};
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = models[_i], .cpus = "0-5", .packages = 3});
    struct test_session all =
        fixture_open(&fixture, "'events':['" TEMPERATURE
                               "','cycles'],'metrics':{'margin':'100 - {" TEMPERATURE "}'}");
    struct test_session one = fixture_open(&fixture, "'events':['" TEMPERATURE "'],'cpus':'1'");

    sim_set_temperature(fixture.sim, 1, 80);
    sim_set_cpu_online(fixture.sim, 4, false);
    fixture_wait_ms(&fixture, 1000);
    sim_set_cpu_online(fixture.sim, 4, true);
    sim_set_cpu_online(fixture.sim, 0, false);
    assert_level_now(&fixture, &one, "", 50);

    json_auto_t *reading = fixture_read(&fixture, &all, ",'by':'package'");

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
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-3"});
    struct test_session session = fixture_open(&fixture, "'events':['pkg:temp']");
    json_auto_t *reading = fixture_read(&fixture, &session, "");

    assert_level(reading, "misc:package_temperature", 50);
    assert_level(reading, "misc:ia_temperature", 47);
    assert_causes(reading, "misc:gt_temperature", NULL, "0x5980");
    assert_refused(&fixture, "unsupported", "MSR 0x658", "'events':['all_active_core_cycles']");
}
END_TEST

START_TEST(a_thermal_zone_stands_in_for_hwmon_where_its_package_is_certain)
{
    FIXTURE fixture = fixture_new(
        (struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1", .packages = (unsigned)_i});

    sim_set_file(fixture.sim, HWMON, NULL);
    assert_refused(&fixture, "unsupported", "coretemp", "'events':['misc:ia_temperature']");
    if (_i > 1) {
        assert_refused(&fixture, "unsupported", "coretemp", "'events':['" TEMPERATURE "']");
        return;
    }

    struct test_session session = fixture_open(&fixture, "'events':['" TEMPERATURE "']");

    assert_level_now(&fixture, &session, "", 50);
}
END_TEST

START_TEST(amds_true_temperature_comes_before_the_one_with_an_offset)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ZEN4});
    struct test_session session = fixture_open(&fixture, "'events':['" TEMPERATURE "']");

    sim_set_file(fixture.sim, HWMON "/hwmon1/temp2_input", "30125");
    assert_level_now(&fixture, &session, "", 30.125);
}
END_TEST

START_TEST(a_sensor_that_goes_leaves_no_stale_value)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ZEN4});
    struct test_session session = fixture_open(&fixture, "'events':['" TEMPERATURE "']");

    sim_set_file(fixture.sim, HWMON, NULL);
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, TEMPERATURE).status, "not_counted");
    ck_assert(isnan(series_of(reading, TEMPERATURE).value));
    assert_causes(reading, TEMPERATURE, "[\"sensor\"]", "sensor");
    sim_set_temperature(fixture.sim, 0, 61);
    assert_level_now(&fixture, &session, "", 61);
}
END_TEST

START_TEST(a_level_is_refused_where_it_means_nothing)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_ZEN4});
    FIXTURE without = fixture_new((struct sim_machine){.model = SIM_NEOVERSE_V2});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});

    assert_refused(&fixture, "unsupported", "on CPUs", "'events':['" TEMPERATURE "'],'cgroup':'/'");
    assert_refused(&fixture, "unsupported", "on CPUs", "'events':['" TEMPERATURE "'],'pid':%d",
                   process);
    assert_refused(&fixture, "unsupported", "task-clock", "'events':['cpu-busy-time'],'pid':%d",
                   process);
    assert_refused(&fixture, "unsupported", ":u", "'events':['" TEMPERATURE ":u']");
    assert_refused(&without, "unsupported", "no sensor", "'events':['" TEMPERATURE "']");
}
END_TEST

START_TEST(a_reload_that_adds_a_level_leaves_it_exact)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SKYLAKE});
    struct test_session session = {.id = "heat"};
    struct error error;

    ck_assert(harness_reload(fixture.harness, "[session heat]\nevents = cycles, core-temperature\n",
                             &error));
    fixture_wait_ms(&fixture, 1000);
    ck_assert(harness_reload(fixture.harness,
                             "[session heat]\nevents = " TEMPERATURE ", cpu-busy-time\n", &error));
    assert_level_now(&fixture, &session, "", 50);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_double_lt(series_of(reading, "cpu-busy-time").value, 2e7);
}
END_TEST

START_TEST(frequency_leaves_out_idle_time_on_every_cpu_and_target)
{
    static const enum sim_model models[] = {SIM_SAPPHIRE_RAPIDS, SIM_SAPPHIRE_RAPIDS_VM, SIM_ZEN4,
                                            SIM_NEOVERSE_V2};
    FIXTURE fixture = fixture_new((struct sim_machine){.model = models[_i], .cpus = "0-1"});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});

    sim_create_cgroup(fixture.sim, "work", 0);
    sim_add_load(
        fixture.sim, 1,
        &(struct sim_load){.shape = SIM_BURSTS, .duty = 0.4, .thread = process, .cgroup = "work"});

    const struct test_session sessions[] = {
        fixture_open(&fixture, "'events':['frequency']"),
        fixture_open(&fixture, "'events':['frequency'],'cgroup':'work'"),
        fixture_open(&fixture, "'events':['frequency'],'pid':%d", process),
    };

    for (int i = 0; i < 3000; i++) {
        fixture_wait_ms(&fixture, 3);
        json_decref(fixture_read(&fixture, sessions, ""));
    }
    for (size_t i = 0; i < ARRAY_LENGTH(sessions); i++) {
        json_auto_t *reading = fixture_read(&fixture, &sessions[i], "");

        ASSERT_NEAR(series_of(reading, "frequency").value, 2e9, 0.01);
    }
}
END_TEST

START_TEST(busy_time_is_an_estimate_within_its_bound_through_hotplug)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_NEOVERSE_V2, .cpus = "0-1"});
    struct test_session session = fixture_open(&fixture, "'events':['cpu-busy-time']");

    sim_add_load(fixture.sim, 0,
                 &(struct sim_load){SIM_PERIODIC, .period_ns = 50 * NS_PER_MS, .duty = 0.25});
    fixture_wait_ms(&fixture, 1000);
    sim_set_cpu_online(fixture.sim, 1, false);
    fixture_wait_ms(&fixture, 1000);
    sim_set_cpu_online(fixture.sim, 1, true);
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, "");
    struct series busy = series_of(reading, "cpu-busy-time");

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
