/* PMUs whose units are not packages. The simulator counts packages, so these tests look at times.
 */
#include <stdio.h>

#include "base/cpuset.h"
#include "tests/sim/counting/cases.h"

#define PMUS "/sys/bus/event_source/devices/"

/* CPUs 0 and 2 of the first package share an L3 cache, and so do 1 and 3. */
static struct kernel *machine_with(const char *pmu, const char *cpumask)
{
    struct kernel *sim =
        sim_new(&(struct sim_machine){.model = SIM_ZEN4, .cpus = "0-7", .packages = 2});
    static const char *const sharers[] = {"0,2", "1,3", "0,2", "1,3", "4-7", "4-7", "4-7", "4-7"};
    char path[128];

    for (size_t cpu = 0; cpu < ARRAY_LENGTH(sharers); cpu++) {
        snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%zu/cache/index3/shared_cpu_list",
                 cpu);
        sim_set_file(sim, path, sharers[cpu]);
    }
    snprintf(path, sizeof(path), PMUS "%s/type", pmu);
    sim_set_file(sim, path, "14");
    snprintf(path, sizeof(path), PMUS "%s/cpumask", pmu);
    sim_set_file(sim, path, cpumask);
    return sim;
}

static void assert_member(const json_t *line, const char *member, const char *expected)
{
    CLEANUP(free_pointer)
    char *text = json_dumps(json_object_get(line, member), JSON_COMPACT | JSON_ENCODE_ANY);

    ck_assert_pstr_eq(text, expected);
}

static const struct {
    const char *pmu, *cpumask, *cpus, *by;
    const char *scope, *units;
    /* Where its events are opened. */
    const char *opened;
} cases[] = {
    {"amd_l3", "0-1,4", "3", "cpu", "\"l3\"", "[\"1\"]", "1"},
    {"amd_l3", "0-1,4", "2-3,5-6", "cpu", "\"l3\"", "[\"0\",\"1\",\"4\",null]", "0-1,4"},
    {"amd_l3", "0-1,4", "0-7", "package", "\"l3\"", "[\"*\",\"4\"]", "0-1,4"},
    {"unknown", "0-1,4", "3", "cpu", "\"l3\"", "[\"1\"]", "1"},
    {"unknown", "0,4", "5-6", "cpu", "\"package\"", "[\"1\",null]", "4"},
    {"unknown", "0", "5-6", "package", "\"machine\"", "[\"0\"]", "0"},
    {"unknown", "0", "0-7", "package", "\"machine\"", "[\"0\",null]", "0"},
    {"power_core", "0-7", "2,5", "core", "\"core\"", "[\"0:2\",\"1:1\"]", "2,5"},
};

START_TEST(each_unit_that_a_session_touches_is_counted_once)
{
    struct kernel *sim = machine_with(cases[_i].pmu, cases[_i].cpumask);
    struct error error;
    struct harness *harness = harness_start(sim, NULL, &error);
    struct fixture fixture = {harness, sim, harness_connect(harness)};
    CLEANUP(buffer_free) struct buffer opened = {0};
    struct cpuset cpus = {0};
    struct sim_event events[16];
    char name[32];
    char by[32];

    snprintf(name, sizeof(name), "%s/config=4/", cases[_i].pmu);
    snprintf(by, sizeof(by), ",'by':'%s'", cases[_i].by);

    struct test_session session =
        fixture_open(&fixture, "'events':['%s'],'cpus':'%s'", name, cases[_i].cpus);

    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, by);
    const json_t *line = json_object_get(json_object_get(reading, "counters"), name);

    for (size_t i = sim_list_events(sim, events, ARRAY_LENGTH(events)); i--;)
        cpuset_add(&cpus, events[i].request.cpu);
    cpuset_format(&cpus, &opened);
    ck_assert_str_eq(buffer_text(&opened), cases[_i].opened);
    ASSERT_NEAR(series_of(reading, name).running_s, (double)cpuset_count(&cpus), EXACTLY);
    assert_member(line, "scope", cases[_i].scope);
    assert_member(line, "units", cases[_i].units);
    fixture_free(&fixture);
    kernel_free(sim);
}
END_TEST

START_TEST(a_unit_of_another_package_is_unsupported_and_not_zero)
{
    struct kernel *sim = machine_with("amd_umc_7", "0");
    struct error error;
    struct harness *harness =
        harness_start(sim, "[session s]\nevents = amd_umc_7/config=4/\ncpus = 5\n", &error);
    struct fixture fixture = {harness, sim, harness_connect(harness)};

    assert_refused(&fixture, "unsupported", "serves none of the session's CPUs",
                   "'events':['amd_umc_7/config=4/'],'cpus':'5'");

    json_auto_t *reading = fixture_read(&fixture, &(struct test_session){.id = "s"}, "");

    ck_assert_str_eq(series_of(reading, "amd_umc_7/config=4/").status, "unsupported");
    assert_causes(reading, "amd_umc_7/config=4/", NULL, "serves none");
    fixture_free(&fixture);
    kernel_free(sim);
}
END_TEST

void add_scope_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_unit_that_a_session_touches_is_counted_once, 0,
                        ARRAY_LENGTH(cases));
    tcase_add_test(tests, a_unit_of_another_package_is_unsupported_and_not_zero);
}
