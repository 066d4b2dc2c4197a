/* What only attribution can do: short jobs, processes, and any number of cgroups. */
#include <errno.h>
#include <stdio.h>

#include "daemon/kernel/attribution.h"
#include "tests/sim/counting/cgroup_support.h"

#define BY_PROCESS ",'by':'process'"
#define ALICE 61000
#define BOB 61001

static struct fixture attributing(struct sim_machine machine)
{
    machine.attribution = true;
    return fixture_new(machine);
}

/* The daemon does not run meanwhile. */
static void run_process(const struct fixture *fixture, pid_t process, const char *cgroup,
                        uint64_t ms)
{
    unsigned load =
        sim_add_load(fixture->sim, 0, &(struct sim_load){.thread = process, .cgroup = cgroup});

    sim_advance(fixture->sim, ms * NS_PER_MS);
    sim_stop_load(fixture->sim, load);
}

static void run_jobs(const struct fixture *fixture, const char *folder, uid_t owner, unsigned count)
{
    char path[64];

    for (unsigned i = 0; i < count; i++) {
        snprintf(path, sizeof(path), "%s/%u", folder, i);
        run_unseen_job(fixture, path, owner);
    }
}

static size_t key_count(const json_t *reading)
{
    return json_array_size(json_object_get(reading, "keys"));
}

static double sum_of_values(const json_t *reading, const char *name)
{
    const json_t *line = json_object_get(json_object_get(reading, "counters"), name);
    const json_t *values = json_object_get(line, "values");
    double sum = 0;

    for (size_t i = 0; i < json_array_size(values); i++)
        sum += json_number_value(json_array_get(values, i));
    return sum;
}

START_TEST(jobs_that_are_gone_before_the_daemon_looks_are_exact_and_have_keys)
{
    FIXTURE fixture = attributing((struct sim_machine){.cpus = "0-1"});
    struct test_session session =
        fixture_open(&fixture, "'events':['ipc','page-faults'],'cgroup':'jobs/*'");

    run_jobs(&fixture, "jobs", 0, 200);
    run_unseen_job(&fixture, "jobs/nested/deep/er", 0);
    run_unseen_job(&fixture, "elsewhere", 0);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_uint_eq(key_count(reading), 201);
    ASSERT_NEAR(value_under(reading, "cycles", "\"jobs/7\""),
                truth_since(&fixture, &session, CYCLES, IN("jobs/7")), 1e-9);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, IN("jobs")), 1e-9);
    ASSERT_COUNT(&fixture, &session, "page-faults", "exact",
                 truth_since(&fixture, &session, PAGE_FAULTS, IN("jobs")), 1e-9);
}
END_TEST

START_TEST(only_the_latest_removed_cgroups_keep_their_keys_and_all_stay_in_the_total)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*'");

    for (char folder[] = "a"; *folder <= 'f'; ++*folder) {
        run_jobs(&fixture, folder, 0, 500);
        json_decref(fixture_read(&fixture, &session, ""));
    }

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_uint_eq(key_count(reading), 2000);
    ck_assert(isnan(value_under(reading, "cycles", "\"a/0\"")));
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 3000 * value_under(reading, "cycles", "\"f/0\""), 1e-6);
}
END_TEST

START_TEST(an_idle_cgroup_in_an_unreadable_folder_keeps_its_count_until_the_folder_is_gone)
{
    FIXTURE fixture = attributing((struct sim_machine){0});

    sim_create_cgroup(fixture.sim, "private/a", ALICE);
    sim_set_cgroup_rights(fixture.sim, "private", ALICE, false);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*'");

    run_process(&fixture, 0, "private/a", 10);
    for (char folder[] = "a"; *folder <= 'f'; ++*folder) {
        run_jobs(&fixture, folder, 0, _i ? 500 : 0);
        json_decref(fixture_read(&fixture, &session, ""));
        fixture_wait_ms(&fixture, _i ? 1 : 200000);
    }
    run_process(&fixture, 0, "private/a", 1);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ASSERT_NEAR(value_under(reading, "cycles", "\"private/a\""),
                sim_truth(fixture.sim, CYCLES, IN("private/a")), 1e-6);
    sim_remove_cgroup(fixture.sim, "private/a");
    sim_remove_cgroup(fixture.sim, "private");
    fixture_wait_ms(&fixture, 301000);

    json_auto_t *later = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_uint_eq(key_count(later), 0);
}
END_TEST

START_TEST(descriptors_and_reads_do_not_depend_on_the_number_of_cgroups)
{
    FIXTURE fixture = attributing((struct sim_machine){.cpus = "0-3"});
    char path[16];

    fixture_open(&fixture, "'events':['ipc','page-faults']");

    size_t handles = kernel_handle_count(fixture.sim);

    for (unsigned i = 0; i < 500; i++) {
        snprintf(path, sizeof(path), "s/%u", i);
        sim_create_cgroup(fixture.sim, path, 0);
    }

    struct test_session session =
        fixture_open(&fixture, "'events':['ipc','page-faults'],'cgroup':'s/*'");

    fixture_wait_ms(&fixture, 10);

    struct sim_counts before = sim_counts(fixture.sim);
    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_uint_eq(key_count(reading), 500);
    ck_assert_uint_eq(kernel_handle_count(fixture.sim), handles);
    ck_assert_uint_eq(sim_counts(fixture.sim).reads - before.reads, 8);
    ck_assert_uint_eq(sim_counts(fixture.sim).collections - before.collections, 4);
}
END_TEST

START_TEST(the_program_is_loaded_only_while_a_session_needs_it)
{
    FIXTURE fixture = attributing((struct sim_machine){0});

    fixture_open(&fixture, "'events':['ipc']");
    ck_assert_uint_eq(sim_counts(fixture.sim).loads, 0);

    struct test_session first = fixture_open(&fixture, "'events':['ipc'],'cgroup':'*'");
    struct test_session second = fixture_open(&fixture, "'events':['ipc'],'processes':true");

    ck_assert_uint_eq(sim_counts(fixture.sim).loads, 1);
    fixture_close(&fixture, &first);
    ck_assert_uint_gt(kernel_attribution_cost(fixture.sim).map_bytes, 0);
    fixture_close(&fixture, &second);
    ck_assert_uint_eq(kernel_attribution_cost(fixture.sim).map_bytes, 0);
}
END_TEST

START_TEST(others_are_served_while_it_loads_and_a_failed_load_falls_back_to_native_events)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    struct harness_client *other = harness_connect(fixture.harness);

    sim_create_cgroup(fixture.sim, "a", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "a"});
    sim_pause_loading(fixture.sim, true);
    harness_send(other, "session.open", "{'events':['cycles'],'cgroup':'a'}");
    harness_settle(fixture.harness);

    json_auto_t *before = harness_call(fixture.client, "daemon.info", NULL);

    ck_assert_str_eq(json_string_value(json_object_get(before, "attribution")), "bpf");
    ck_assert_ptr_null(json_object_get(before, "attribution_reason"));
    sim_pause_loading(fixture.sim, false);
    sim_fail_calls(fixture.sim, 1, 1, EPERM);

    json_auto_t *reply = harness_receive(other);
    json_auto_t *after = harness_call(fixture.client, "daemon.info", NULL);
    struct test_session session = {.opened_at = kernel_now(fixture.sim)};

    snprintf(session.id, sizeof(session.id), "%s",
             json_string_value(json_object_get(json_object_get(reply, "result"), "session")));
    ck_assert_str_eq(json_string_value(json_object_get(after, "attribution")), "native");
    ck_assert_ptr_nonnull(json_object_get(after, "attribution_reason"));
    fixture_wait_ms(&fixture, 1000);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 truth_since(&fixture, &session, CYCLES, IN("a")), EXACTLY);
    assert_refused(&fixture, "unsupported", "needs attribution",
                   "'events':['cycles'],'processes':true");
}
END_TEST

START_TEST(a_reload_changes_between_attribution_and_native_events_and_the_counts_go_on)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    struct test_session session = {.id = "s"};
    size_t handles[3];
    struct error error;

    sim_create_cgroup(fixture.sim, "a", 0);
    sim_create_cgroup(fixture.sim, "b", 0);
    for (size_t i = 0; i < ARRAY_LENGTH(handles); i++) {
        char config[128];

        snprintf(config, sizeof(config),
                 "[daemon]\nattribution = %s\n[session s]\nevents = cycles\ncgroup = *\n",
                 i % 2 ? "native" : "auto");
        ck_assert_msg(harness_reload(fixture.harness, config, &error), "%s", error.message);
        handles[i] = kernel_handle_count(fixture.sim);
        sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "a"});
        fixture_wait_ms(&fixture, 1000);
    }
    ck_assert_uint_gt(handles[1], 2 * handles[0]);
    ck_assert_uint_eq(handles[2], handles[0]);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact", sim_truth(fixture.sim, CYCLES, IN("a")),
                 EXACTLY);
    ck_assert(!harness_reload(fixture.harness, "[daemon]\nattribution = bpf\n", &error));
    ck_assert_ptr_nonnull(strstr(error.message, "write auto or native"));
}
END_TEST

START_TEST(a_missed_switch_makes_the_two_cgroups_partial_and_no_other)
{
    FIXTURE fixture = attributing((struct sim_machine){0});

    sim_create_cgroup(fixture.sim, "a", 0);
    sim_create_cgroup(fixture.sim, "b", 0);
    sim_create_cgroup(fixture.sim, "c", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*'");

    run_process(&fixture, 0, "c", 5);
    sim_add_load(fixture.sim, 0, &(struct sim_load){.cgroup = "a"});
    fixture_wait_ms(&fixture, 5);
    sim_miss_switch(fixture.sim, 0);
    run_process(&fixture, 0, "b", 5);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    assert_causes(reading, "cycles", "[\"switch_missed\"]", "switch was missed");
    assert_statuses(reading, "cycles", "[\"partial\",\"partial\",\"exact\"]");
}
END_TEST

START_TEST(a_missed_switch_spares_the_root_only_if_nothing_can_run_outside_it)
{
    FIXTURE fixture = attributing((struct sim_machine){.cgroup_namespace = _i});

    sim_create_cgroup(fixture.sim, "a", 0);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'/'");

    sim_miss_switch(fixture.sim, 0);
    run_process(&fixture, 0, "a", 5);

    json_auto_t *reading = fixture_read(&fixture, &session, "");

    ck_assert_str_eq(series_of(reading, "cycles").status, _i ? "partial" : "exact");
}
END_TEST

START_TEST(a_filling_buffer_is_collected_before_it_loses_anything)
{
    FIXTURE fixture = attributing((struct sim_machine){.attribution_buffer = 16384});
    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*'");

    for (char folder[] = "a"; *folder <= 'z'; ++*folder) {
        run_jobs(&fixture, folder, 0, 20);
        harness_settle(fixture.harness);
    }

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_str_eq(series_of(reading, "cycles").status, "exact");
    ck_assert_uint_eq(key_count(reading), 520);
}
END_TEST

START_TEST(one_users_churn_makes_only_that_users_jobs_partial)
{
    FIXTURE fixture = attributing((struct sim_machine){.attribution_buffer = 32768});

    sim_create_cgroup(fixture.sim, "alice", ALICE);
    sim_create_cgroup(fixture.sim, "bob", BOB);

    struct test_session whole = fixture_open(&fixture, "'events':['cycles'],'cgroup':'alice'");
    struct test_session alice = fixture_open(&fixture, "'events':['cycles'],'cgroup':'alice/*'");
    struct test_session bob = fixture_open(&fixture, "'events':['cycles'],'cgroup':'bob/*'");

    run_jobs(&fixture, "alice", ALICE, 1000);
    run_jobs(&fixture, "bob", BOB, 10);

    json_auto_t *reading = fixture_read(&fixture, &alice, "");

    assert_causes(reading, "cycles", "[\"attribution_full\"]", "too many cgroups");
    ASSERT_COUNT(&fixture, &whole, "cycles", "exact", sim_truth(fixture.sim, CYCLES, IN("alice")),
                 1e-9);
    ASSERT_COUNT(&fixture, &bob, "cycles", "exact", sim_truth(fixture.sim, CYCLES, IN("bob")),
                 1e-9);
}
END_TEST

START_TEST(a_vanished_cgroup_is_a_users_own_only_below_one_that_is)
{
    FIXTURE fixture = attributing((struct sim_machine){0});

    sim_create_cgroup(fixture.sim, "alice", ALICE);
    sim_create_cgroup(fixture.sim, "bob", BOB);
    sim_create_cgroup(fixture.sim, "system", 0);
    sim_create_cgroup(fixture.sim, "system/delegated", ALICE);
    fixture_become(&fixture, ALICE);

    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'cgroup':'*/*'");

    run_unseen_job(&fixture, "alice/job", ALICE);
    run_unseen_job(&fixture, "bob/job", BOB);
    run_unseen_job(&fixture, "system/job", ALICE);
    run_unseen_job(&fixture, "system/delegated", ALICE);
    sim_create_cgroup(fixture.sim, "bob/lasting", BOB);
    run_process(&fixture, 0, "bob/lasting", 2);
    harness_settle(fixture.harness);
    run_unseen_job(&fixture, "system/delegated", BOB);

    json_auto_t *reading = fixture_read(&fixture, &session, BY_CGROUP);

    ck_assert_uint_eq(key_count(reading), 2);
    ASSERT_NEAR(value_under(reading, "cycles", "\"system/delegated\""),
                value_under(reading, "cycles", "\"alice/job\""), 1e-6);
    ASSERT_COUNT(&fixture, &session, "cycles", "exact",
                 2 * sim_truth(fixture.sim, CYCLES, IN("alice")), 1e-6);
    assert_refused(&fixture, "permission_denied", "not yours",
                   "'events':['cycles'],'cgroup':'bob/*'");
    assert_refused(&fixture, "permission_denied", "by process",
                   "'events':['cycles'],'processes':true");
}
END_TEST

START_TEST(multiplexed_counts_add_up_alike_by_cgroup_and_by_cpu)
{
    enum sim_model model = _i ? SIM_SKYLAKE : SIM_CORTEX_A7;
    FIXTURE fixture = attributing((struct sim_machine){.model = model, .cpus = "0-3", .seed = 5});
    struct plain_event event = plain_event(model, 1);

    sim_create_cgroup(fixture.sim, "s/a", 0);
    sim_create_cgroup(fixture.sim, "s/b", 0);
    for (int cpu = 0; cpu < 3; cpu++) {
        sim_add_load(fixture.sim, cpu, &(struct sim_load){.cgroup = "s/a", .scale = 1 + cpu});
        sim_add_load(fixture.sim, cpu, &(struct sim_load){.shape = SIM_BURSTS, .cgroup = "s/b"});
    }
    /* CPU 0 has more groups than the others. */
    fixture_open(&fixture, "'events':[%s],'cpus':'0'", plain_list(model, 12, 12).text);

    struct test_session session =
        fixture_open(&fixture, "'events':[%s],'cgroup':'s/*'", plain_list(model, 0, 12).text);

    fixture_wait_ms(&fixture, 15000);

    json_auto_t *by_cgroup = fixture_read(&fixture, &session, BY_CGROUP);
    json_auto_t *by_cpu = fixture_read(&fixture, &session, ",'by':'cpu'");
    struct series total = series_of(by_cgroup, event.name);
    double truth = truth_since(&fixture, &session, event.code, IN("s"));

    ck_assert_str_eq(total.status, "estimated");
    ck_assert_double_le(fabs(total.value - truth), total.error);
    ck_assert_double_le(total.error, 0.05 * truth);
    ASSERT_NEAR(sum_of_values(by_cgroup, event.name), total.value, 1e-12);
    ASSERT_NEAR(value_under(by_cgroup, event.name, "\"s/b\""),
                truth_since(&fixture, &session, event.code, IN("s/b")), 0.05);
    ASSERT_NEAR(value_under(by_cpu, event.name, "2"),
                truth_since(&fixture, &session, event.code, (struct sim_scope){.cpus = "2"}), 0.03);
    ck_assert_double_eq(value_under(by_cpu, event.name, "3"), 0);
}
END_TEST

START_TEST(events_that_a_cpu_has_no_room_to_attribute_are_counted_natively_or_partial)
{
    FIXTURE fixture = attributing((struct sim_machine){.model = SIM_SKYLAKE});
    struct test_session sessions[3];

    sim_create_cgroup(fixture.sim, "a", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "a"});

    struct test_session wide =
        fixture_open(&fixture, "'events':[%s],'cgroup':'a'", plain_list(SIM_SKYLAKE, 0, 49).text);

    ck_assert_uint_eq(sim_counts(fixture.sim).loads, 0);
    fixture_close(&fixture, &wide);
    for (unsigned i = 0; i < ARRAY_LENGTH(sessions); i++) {
        CLEANUP(buffer_free) struct buffer events = {0};

        for (unsigned event = 0; event < 20; event++)
            buffer_printf(&events, "%s'r%x24'", event ? "," : "", 1 + 20 * i + event);
        sessions[i] = fixture_open(&fixture, "'events':[%s],'cgroup':'a'", buffer_text(&events));
    }
    fixture_wait_ms(&fixture, 3000);

    json_auto_t *oldest = fixture_read(&fixture, &sessions[0], "");
    json_auto_t *newest = fixture_read(&fixture, &sessions[2], "");

    ck_assert_str_eq(series_of(oldest, "r1424").status, "estimated");
    assert_causes(newest, "r3c24", "[\"too_many_events\"]", "attribution = native");
}
END_TEST

START_TEST(doctor_says_how_cgroups_are_counted_and_what_it_costs)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.attribution = _i});

    sim_create_cgroup(fixture.sim, "a", 0);
    fixture_open(&fixture, "'events':['cycles'],'cgroup':'a'");
    run_process(&fixture, 0, "a", 10);

    json_auto_t *result = harness_call(fixture.client, "daemon.diagnose", NULL);
    CLEANUP(free_pointer) char *text = json_dumps(result, 0);

    ck_assert_ptr_nonnull(
        strstr(text, _i ? "0.40 microseconds at each of" : "gets events of its own"));
}
END_TEST

START_TEST(processes_are_told_apart_after_their_end_and_when_a_pid_is_reused)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    struct test_session session = fixture_open(&fixture, "'events':['ipc'],'processes':true");

    for (uint64_t life = 1; life <= 2; life++) {
        pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){.id = 700});

        run_process(&fixture, process, NULL, life * 10);
        run_process(&fixture, sim_spawn_thread(fixture.sim, process), NULL, life * 10);
        sim_exit(fixture.sim, process);
        sim_reap(fixture.sim, process);
    }

    json_auto_t *reading = fixture_read(&fixture, &session, BY_PROCESS);
    const json_t *values =
        json_object_get(json_object_get(json_object_get(reading, "counters"), "cycles"), "values");
    double lives[2];
    size_t found = 0;

    ck_assert_uint_eq(key_count(reading), 3);
    for (size_t i = 0; i < 3; i++) {
        bool is_job =
            json_integer_value(json_array_get(json_object_get(reading, "keys"), i)) == 700;

        ck_assert_str_eq(json_string_value(json_array_get(json_object_get(reading, "names"), i)),
                         is_job ? "job-700" : "idle");
        if (is_job && found < 2)
            lives[found++] = json_number_value(json_array_get(values, i));
    }
    ck_assert_uint_eq(found, 2);
    ASSERT_NEAR(fmax(lives[0], lives[1]),
                sim_truth(fixture.sim, CYCLES, (struct sim_scope){.process = 700}), 1e-9);
    ASSERT_NEAR(fmax(lives[0], lives[1]), 2 * fmin(lives[0], lives[1]), 1e-6);
    ASSERT_NEAR(sum_of_values(reading, "cycles"), series_of(reading, "cycles").value, EXACTLY);
}
END_TEST

START_TEST(a_cgroups_processes_are_keys_in_the_spans_in_which_they_ran)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    pid_t inside = sim_spawn_process(fixture.sim, (struct sim_process){.id = 10});
    pid_t later = sim_spawn_process(fixture.sim, (struct sim_process){.id = 11});
    pid_t outside = sim_spawn_process(fixture.sim, (struct sim_process){.id = 12});

    sim_create_cgroup(fixture.sim, "a/b", 0);

    struct test_session plain = fixture_open(&fixture, "'events':['cycles'],'cgroup':'a'");
    struct test_session session =
        fixture_open(&fixture, "'events':['cycles'],'cgroup':'a','processes':true");

    run_process(&fixture, inside, "a/b", 5);
    run_process(&fixture, outside, NULL, 5);

    json_auto_t *first = fixture_read(&fixture, &session, BY_PROCESS);

    run_process(&fixture, later, "a", 5);

    json_auto_t *second = fixture_read(&fixture, &session, BY_PROCESS SINCE_LAST);
    json_auto_t *refusal =
        harness_refusal(fixture.client, "session.read", "{'session':'%s'" BY_PROCESS "}", plain.id);

    assert_list(first, "keys", "[10]");
    assert_list(second, "keys", "[11]");
    ASSERT_NEAR(value_under(second, "cycles", "11"), series_of(second, "cycles").value, 1e-12);
    ck_assert_ptr_nonnull(
        strstr(json_string_value(json_object_get(refusal, "message")), "`processes`"));
    assert_refused(&fixture, NULL, "cannot go with",
                   "'events':['cycles'],'pid':10,'processes':true");
}
END_TEST

static const char *status_of_process(const json_t *reading, pid_t process)
{
    const json_t *line = json_object_get(json_object_get(reading, "counters"), "cycles");
    const json_t *statuses = json_object_get(line, "statuses");

    for (size_t i = 0; i < key_count(reading); i++)
        if (json_integer_value(json_array_get(json_object_get(reading, "keys"), i)) == process)
            return json_string_value(statuses ? json_array_get(statuses, i)
                                              : json_object_get(line, "status"));
    return NULL;
}

/* First past the buffer, and then past the processes that a session keeps. */
START_TEST(one_users_churn_makes_only_that_users_processes_partial)
{
    FIXTURE fixture = attributing((struct sim_machine){.attribution_buffer = 65536});
    pid_t alices = sim_spawn_process(fixture.sim, (struct sim_process){.owner = ALICE});
    pid_t bobs = sim_spawn_process(fixture.sim, (struct sim_process){.owner = BOB});
    pid_t sleeper = sim_spawn_process(fixture.sim, (struct sim_process){.owner = BOB});
    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'processes':true");

    run_process(&fixture, alices, NULL, 1);
    run_process(&fixture, bobs, NULL, 1);
    for (unsigned i = 0; i < (_i ? 16500 : 300); i++) {
        pid_t job = sim_spawn_process(fixture.sim, (struct sim_process){.owner = ALICE});

        run_process(&fixture, job, NULL, 1);
        sim_exit(fixture.sim, job);
        sim_reap(fixture.sim, job);
        if (_i && i % 50 == 0)
            harness_settle(fixture.harness);
    }
    json_decref(fixture_read(&fixture, &session, ""));
    json_decref(fixture_read(&fixture, &session, ""));
    run_process(&fixture, alices, NULL, 1);
    run_process(&fixture, bobs, NULL, 1);
    run_process(&fixture, sleeper, NULL, 1);

    json_auto_t *whole = fixture_read(&fixture, &session, BY_PROCESS);

    ck_assert_pstr_eq(status_of_process(whole, sleeper), "exact");
    ck_assert_pstr_eq(status_of_process(whole, bobs), "exact");
    ck_assert_pstr_eq(status_of_process(whole, alices), "partial");
}
END_TEST

START_TEST(processes_are_told_apart_only_while_someone_asks)
{
    FIXTURE fixture = attributing((struct sim_machine){0});
    pid_t first = sim_spawn_process(fixture.sim, (struct sim_process){0});
    pid_t second = sim_spawn_process(fixture.sim, (struct sim_process){0});
    struct test_session session = {0};
    uint64_t switches[3];

    fixture_open(&fixture, "'events':['cycles'],'cgroup':'/'");
    for (size_t round = 0; round < 3; round++) {
        if (round == 1)
            session = fixture_open(&fixture, "'events':['cycles'],'processes':true");
        if (round == 2)
            fixture_close(&fixture, &session);
        switches[round] = kernel_attribution_cost(fixture.sim).switches;
        run_process(&fixture, first, NULL, 1);
        run_process(&fixture, second, NULL, 1);
        switches[round] = kernel_attribution_cost(fixture.sim).switches - switches[round];
    }
    ck_assert(switches[0] == 0 && switches[1] > 0 && switches[2] == 0);
}
END_TEST

void add_attribution_tests(TCase *tests)
{
    tcase_add_test(tests, jobs_that_are_gone_before_the_daemon_looks_are_exact_and_have_keys);
    tcase_add_test(tests,
                   only_the_latest_removed_cgroups_keep_their_keys_and_all_stay_in_the_total);
    tcase_add_loop_test(
        tests, an_idle_cgroup_in_an_unreadable_folder_keeps_its_count_until_the_folder_is_gone, 0,
        2);
    tcase_add_test(tests, descriptors_and_reads_do_not_depend_on_the_number_of_cgroups);
    tcase_add_test(tests, the_program_is_loaded_only_while_a_session_needs_it);
    tcase_add_test(tests,
                   others_are_served_while_it_loads_and_a_failed_load_falls_back_to_native_events);
    tcase_add_test(tests,
                   a_reload_changes_between_attribution_and_native_events_and_the_counts_go_on);
    tcase_add_test(tests, a_missed_switch_makes_the_two_cgroups_partial_and_no_other);
    tcase_add_loop_test(tests, a_missed_switch_spares_the_root_only_if_nothing_can_run_outside_it,
                        0, 2);
    tcase_add_test(tests, a_filling_buffer_is_collected_before_it_loses_anything);
    tcase_add_test(tests, one_users_churn_makes_only_that_users_jobs_partial);
    tcase_add_test(tests, a_vanished_cgroup_is_a_users_own_only_below_one_that_is);
    tcase_add_loop_test(tests, multiplexed_counts_add_up_alike_by_cgroup_and_by_cpu, 0, 2);
    tcase_add_test(tests,
                   events_that_a_cpu_has_no_room_to_attribute_are_counted_natively_or_partial);
    tcase_add_loop_test(tests, doctor_says_how_cgroups_are_counted_and_what_it_costs, 0, 2);
    tcase_add_test(tests, processes_are_told_apart_after_their_end_and_when_a_pid_is_reused);
    tcase_add_test(tests, a_cgroups_processes_are_keys_in_the_spans_in_which_they_ran);
    tcase_add_loop_test(tests, one_users_churn_makes_only_that_users_processes_partial, 0, 2);
    tcase_add_test(tests, processes_are_told_apart_only_while_someone_asks);
}
