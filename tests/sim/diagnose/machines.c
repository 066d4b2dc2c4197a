/* Findings about the machine and the daemon's privilege. */
#include <errno.h>

#include "tests/sim/diagnose/findings.h"

START_TEST(a_healthy_machine_has_no_problem)
{
    json_auto_t *findings =
        findings_on(&(struct sim_machine){.model = (enum sim_model)_i, .cpus = "0-3"});

    assert_problems(findings, "");
    assert_finding(findings, "pmu", "ok", "Hardware events count");
    assert_finding(findings, "cgroups", "ok", "can be counted");
}
END_TEST

START_TEST(each_type_of_core_is_described)
{
    json_auto_t *findings = findings_on(
        &(struct sim_machine){.model = SIM_INTEL_HYBRID, .cpus = "0-3", .isolated = "1"});

    assert_finding(findings, "pmu", "ok", "CPUs 0-1: cpu_core");
    assert_finding(findings, "pmu", "ok", "CPUs 2-3: cpu_atom");
    assert_finding(findings, "isolated_cpus", "ok", "CPUs 1 are isolated");
}
END_TEST

START_TEST(a_missing_pmu_is_put_down_to_the_hypervisor_only_in_a_virtual_machine)
{
    struct sim_machine machine = {.model = SIM_NO_PMU};
    json_auto_t *virtual = findings_with_file(&machine, "/proc/cpuinfo", "flags : fpu hypervisor");
    json_auto_t *physical = findings_with_file(&machine, "/proc/cpuinfo", "flags : fpu");

    assert_problems(virtual, "no_pmu ");
    assert_finding(virtual, "no_pmu", "warning", "this is a virtual machine");
    assert_finding(virtual, "other_pmus", "ok", "msr");
    assert_finding(physical, "no_pmu", "warning", "no PMU driver");
}
END_TEST

START_TEST(a_pmu_that_opens_but_does_not_count_is_told_from_none)
{
    static const struct sim_machine machines[] = {
        {.model = SIM_DEAD_PMU},
        {.model = SIM_SKYLAKE, .pmu_loss = 1, .hides_generic_events = true},
        {.model = SIM_SKYLAKE, .pmu_loss = 0.99},
    };
    json_auto_t *findings = findings_on(&machines[_i]);

    assert_problems(findings, "pmu_not_counting ");
}
END_TEST

static const struct {
    int paranoid;
    enum sim_privilege privilege;
    const char *id;
    const char *severity;
    const char *words;
} privileges[] = {
    {3, SIM_SYS_ADMIN, "privilege", "ok", "CAP_SYS_ADMIN (perf_event_paranoid is 3)"},
    {2, SIM_PERFMON, "privilege", "ok", "CAP_PERFMON (perf_event_paranoid is 2)"},
    {3, SIM_PERFMON, "no_permission", "error", "kernel.perf_event_paranoid=2"},
    {3, SIM_UNPRIVILEGED, "no_permission", "error", "give it CAP_SYS_ADMIN"},
    {2, SIM_UNPRIVILEGED, "no_permission", "error", "give it CAP_PERFMON"},
    {0, SIM_UNPRIVILEGED, "no_capability", "warning", "Other users' processes"},
};

START_TEST(the_paranoid_level_and_the_capability_give_the_remedy_and_nothing_else_is_blamed)
{
    json_auto_t *findings = findings_on(&(struct sim_machine){
        .paranoid = privileges[_i].paranoid, .privilege = privileges[_i].privilege});
    CLEANUP(buffer_free) struct buffer problems = {0};

    if (strcmp(privileges[_i].severity, "ok") != 0)
        buffer_printf(&problems, "%s ", privileges[_i].id);
    assert_finding(findings, privileges[_i].id, privileges[_i].severity, privileges[_i].words);
    assert_problems(findings, buffer_text(&problems));
}
END_TEST

static const struct {
    int error;
    const char *id;
    const char *words;
} failures[] = {
    {ENOSYS, "no_perf_events", "CONFIG_PERF_EVENTS"},
    {EPERM, "blocked", "system call filter"},
    {EACCES, "blocked", "security module"},
    {EMFILE, "trial_failed", "Too many open files"},
};

START_TEST(a_kernel_that_refuses_every_event_is_explained)
{
    struct harness *harness = harness_new(&(struct sim_machine){0}, NULL);
    struct harness_client *client = harness_connect(harness);

    sim_fail_calls(harness_sim(harness), 1, 1000, failures[_i].error);

    json_auto_t *findings = findings_of(client);

    assert_finding(findings, failures[_i].id, "error", failures[_i].words);
    harness_free(harness);
}
END_TEST

START_TEST(a_host_with_only_cgroup_v1_is_told_so)
{
    json_auto_t *findings = findings_on(&(struct sim_machine){.cgroup_v1_only = true});

    assert_problems(findings, "no_cgroup2 ");
}
END_TEST

START_TEST(hidden_processes_are_put_down_to_hidepid)
{
    json_auto_t *findings = findings_with_file(&(struct sim_machine){0}, "/proc/self/mountinfo",
                                               "1 1 0:5 / /proc rw - proc proc hidepid=invisible");

    assert_problems(findings, "processes_hidden ");
}
END_TEST

START_TEST(a_low_descriptor_limit_is_named_with_its_numbers)
{
    json_auto_t *findings =
        findings_on(&(struct sim_machine){.cpus = "0-127", .descriptor_limit = 1024});

    assert_problems(findings, "descriptor_limit ");
    assert_finding(findings, "descriptor_limit", "warning", "the limit is 1024");
}
END_TEST

START_TEST(skipped_cgroups_are_a_problem_although_a_glob_leaves_room)
{
    struct harness *harness = harness_new(&(struct sim_machine){.descriptor_limit = 1024}, NULL);
    struct harness_client *client = harness_connect(harness);
    char path[16];

    for (unsigned i = 0; i < 150; i++) {
        snprintf(path, sizeof(path), "s/%u", i);
        sim_create_cgroup(harness_sim(harness), path, 0);
    }
    json_decref(harness_call(client, "session.open", "{'events':['os'],'cgroup':'s/*'}"));

    json_auto_t *result = harness_call(client, "daemon.diagnose", NULL);

    assert_finding(json_object_get(result, "findings"), "descriptor_limit", "warning",
                   "being skipped");
    harness_free(harness);
}
END_TEST

void add_machine_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_healthy_machine_has_no_problem, 0, SIM_NO_PMU);
    tcase_add_loop_test(tests, a_healthy_machine_has_no_problem, SIM_DEAD_PMU + 1, SIM_MODEL_COUNT);
    tcase_add_test(tests, each_type_of_core_is_described);
    tcase_add_test(tests, a_missing_pmu_is_put_down_to_the_hypervisor_only_in_a_virtual_machine);
    tcase_add_loop_test(tests, a_pmu_that_opens_but_does_not_count_is_told_from_none, 0, 3);
    tcase_add_loop_test(
        tests, the_paranoid_level_and_the_capability_give_the_remedy_and_nothing_else_is_blamed, 0,
        ARRAY_LENGTH(privileges));
    tcase_add_loop_test(tests, a_kernel_that_refuses_every_event_is_explained, 0,
                        ARRAY_LENGTH(failures));
    tcase_add_test(tests, a_host_with_only_cgroup_v1_is_told_so);
    tcase_add_test(tests, hidden_processes_are_put_down_to_hidepid);
    tcase_add_test(tests, a_low_descriptor_limit_is_named_with_its_numbers);
    tcase_add_test(tests, skipped_cgroups_are_a_problem_although_a_glob_leaves_room);
}
