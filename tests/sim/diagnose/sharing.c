/* Findings about who holds the counters. */
#include "tests/sim/diagnose/findings.h"

#define FULL_PMU "[session s]\nevents = cycles, r40, r41, r42, r43, r44, r45\n"

START_TEST(the_nmi_watchdog_is_named_and_no_other_program_is_blamed)
{
    json_auto_t *findings = findings_on(
        &(struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1", .nmi_watchdog = true});

    assert_problems(findings, "nmi_watchdog ");
    assert_finding(findings, "nmi_watchdog", "warning", "sysctl kernel.nmi_watchdog=0");
}
END_TEST

START_TEST(another_holder_is_found_with_its_cpus_until_it_leaves)
{
    struct harness *harness = harness_new(&(struct sim_machine){.cpus = "0-3"}, NULL);
    struct harness_client *client = harness_connect(harness);
    unsigned competitor = sim_add_competitor(
        harness_sim(harness), (struct sim_competitor){.cpu = 2, .events = 2, .pinned = true});
    json_auto_t *during = findings_of(client);

    sim_remove_competitor(harness_sim(harness), competitor);
    harness_advance(harness, 10 * NS_PER_S);

    json_auto_t *after = findings_of(client);

    assert_finding(during, "counters_held", "warning", "up to 2 of the counters on CPUs 2");
    assert_problems(after, "");
    harness_free(harness);
}
END_TEST

START_TEST(a_holder_that_starves_a_session_is_found)
{
    struct harness *harness = harness_new(&(struct sim_machine){0}, FULL_PMU);
    struct harness_client *client = harness_connect(harness);

    sim_add_competitor(harness_sim(harness), (struct sim_competitor){.events = 3, .pinned = true});
    harness_advance(harness, NS_PER_S);
    json_decref(harness_call(client, "session.read", "{'session':'s'}"));
    harness_advance(harness, 3 * NS_PER_S);

    json_auto_t *findings = findings_of(client);

    assert_problems(findings, "counters_held multiplexing ");
    harness_free(harness);
}
END_TEST

START_TEST(lent_counters_are_named_and_the_borrower_is_left_alone)
{
    struct harness *harness = harness_new(&(struct sim_machine){0}, FULL_PMU);
    struct harness_client *client = harness_connect(harness);

    json_decref(harness_call(client, "pmu.reserve", NULL));
    sim_set_call_cost(harness_sim(harness), 20 * NS_PER_US);

    unsigned profiler =
        sim_add_competitor(harness_sim(harness), (struct sim_competitor){.events = 6});
    json_auto_t *findings = findings_of(client);

    assert_problems(findings, "counters_lent ");
    ck_assert(sim_competitor_coverage(harness_sim(harness), profiler) == 1);
    harness_free(harness);
}
END_TEST

START_TEST(a_diagnosis_costs_a_full_pmu_no_count)
{
    struct harness *harness = harness_new(&(struct sim_machine){.cpus = "0-1"}, FULL_PMU);
    struct harness_client *client = harness_connect(harness);
    const char *name;
    json_t *counter;

    sim_set_load(harness_sim(harness), SIM_ALL_CPUS, &(struct sim_load){0});
    sim_set_call_cost(harness_sim(harness), NS_PER_MS);
    for (int i = 0; i < 5; i++) {
        json_auto_t *findings = findings_of(client);

        assert_problems(findings, "");
        harness_advance(harness, 2 * NS_PER_S);
    }

    json_auto_t *reading = harness_call(client, "session.read", "{'session':'s'}");

    ck_assert_uint_eq(json_object_size(json_object_get(reading, "counters")), 7);
    json_object_foreach (json_object_get(reading, "counters"), name, counter) {
        ck_assert_str_eq(json_string_value(json_object_get(counter, "status")), "exact");
        ck_assert(json_equal(json_object_get(counter, "enabled_s"),
                             json_object_get(counter, "running_s")));
    }
    harness_free(harness);
}
END_TEST

START_TEST(the_watchdogs_setting_alone_is_no_finding)
{
    struct harness *harness = harness_new(&(struct sim_machine){.cpus = "0-1"}, NULL);
    struct harness_client *client = harness_connect(harness);

    sim_set_file(harness_sim(harness), "/proc/sys/kernel/nmi_watchdog", "1");

    json_auto_t *alone = findings_of(client);

    sim_add_competitor(harness_sim(harness), (struct sim_competitor){.cpu = 1, .pinned = true});

    json_auto_t *with_holder = findings_of(client);

    assert_problems(alone, "");
    assert_finding(alone, "counters_free", "ok", "No other program");
    assert_problems(with_holder, "counters_held ");
    harness_free(harness);
}
END_TEST

START_TEST(holders_that_come_and_go_beside_an_exact_session_are_followed)
{
    struct harness *harness =
        harness_new(&(struct sim_machine){.cpus = "0-7"}, "[session s]\nevents = ipc\n");
    struct harness_client *client = harness_connect(harness);
    struct kernel *sim = harness_sim(harness);
    unsigned competitor =
        sim_add_competitor(sim, (struct sim_competitor){.cpu = SIM_ALL_CPUS, .pinned = true});
    json_auto_t *during = findings_of(client);

    sim_remove_competitor(sim, competitor);
    harness_advance(harness, NS_PER_S);
    /* Too slow to look for new holders everywhere. */
    sim_set_call_cost(sim, 100 * NS_PER_US);

    json_auto_t *after = findings_of(client);
    json_auto_t *reading = harness_call(client, "session.read", "{'session':'s'}");
    const json_t *ipc = json_object_get(json_object_get(reading, "metrics"), "ipc");

    assert_finding(during, "counters_held", "warning", "up to 1 of the counters on CPUs 0-7");
    assert_problems(after, "");
    ck_assert_pstr_eq(json_string_value(json_object_get(ipc, "status")), "exact");
    harness_free(harness);
}
END_TEST

/* KVM starts a machine with a mediated PMU only if this is 0. */
static size_t events_that_count_guests(struct kernel *sim, size_t expected_hardware)
{
    struct sim_event events[32];
    size_t hardware = 0;
    size_t with_guests = 0;

    for (size_t i = sim_list_events(sim, events, ARRAY_LENGTH(events)); i--;) {
        hardware += events[i].hardware;
        with_guests += events[i].hardware && !events[i].request.code.exclude_guest;
    }
    ck_assert_uint_eq(hardware, expected_hardware);
    return with_guests;
}

START_TEST(events_make_way_for_kvms_mediated_pmu)
{
    struct harness *harness = harness_new(&(struct sim_machine){.model = SIM_SKYLAKE},
                                          "[session s]\nevents = ipc, power/energy-pkg/\n"
                                          "[session p]\nevents = branches\npinned = yes\n");
    struct harness_client *client = harness_connect(harness);
    struct kernel *sim = harness_sim(harness);
    pid_t process = sim_spawn_process(sim, (struct sim_process){0});

    ck_assert_uint_eq(events_that_count_guests(sim, 3), 3);
    sim_set_file(sim, "/sys/module/kvm_intel/parameters/enable_mediated_pmu", "Y");
    sim_post_notices(sim, KERNEL_NOTICE_CPUS);
    harness_settle(harness);
    json_decref(
        harness_call(client, "session.open", "{'events':['branch-misses'],'pid':%d}", process));
    ck_assert_uint_eq(events_that_count_guests(sim, 4), 0);

    json_auto_t *findings = findings_of(client);

    assert_problems(findings, "kvm_mediated_pmu ");
    assert_finding(findings, "kvm_mediated_pmu", "warning", "enable_mediated_pmu=0");
    harness_free(harness);
}
END_TEST

void add_sharing_tests(TCase *tests)
{
    tcase_add_test(tests, events_make_way_for_kvms_mediated_pmu);
    tcase_add_test(tests, the_watchdogs_setting_alone_is_no_finding);
    tcase_add_test(tests, holders_that_come_and_go_beside_an_exact_session_are_followed);
    tcase_add_test(tests, the_nmi_watchdog_is_named_and_no_other_program_is_blamed);
    tcase_add_test(tests, another_holder_is_found_with_its_cpus_until_it_leaves);
    tcase_add_test(tests, a_holder_that_starves_a_session_is_found);
    tcase_add_test(tests, lent_counters_are_named_and_the_borrower_is_left_alone);
    tcase_add_test(tests, a_diagnosis_costs_a_full_pmu_no_count);
}
