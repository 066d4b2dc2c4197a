/* Every count that is partial or not counted says why. */
#include <errno.h>

#include "tests/sim/counting/cases.h"

void assert_causes(const json_t *reading, const char *name, const char *causes, const char *words)
{
    const json_t *line = json_object_get(json_object_get(reading, "counters"), name);

    if (!line)
        line = json_object_get(json_object_get(reading, "metrics"), name);

    CLEANUP(free_pointer) char *text = json_dumps(json_object_get(line, "causes"), JSON_COMPACT);
    const char *reason = json_string_value(json_object_get(line, "reason"));

    ck_assert_pstr_eq(text, causes);
    if (words)
        ck_assert_msg(reason && strstr(reason, words), "\"%s\" lacks \"%s\"", reason, words);
    else
        ck_assert_ptr_null(reason);
}

static void assert_window(const struct fixture *fixture, const struct test_session *session,
                          const char *name, const char *causes, const char *words)
{
    json_auto_t *reading = fixture_read(fixture, session, SINCE_LAST);

    assert_causes(reading, name, causes, words);
}

static void skip_window(const struct fixture *fixture, const struct test_session *session)
{
    json_decref(fixture_read(fixture, session, SINCE_LAST));
}

START_TEST(a_window_has_only_its_own_causes_and_the_whole_span_has_all)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_AMD});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){0});
    static const char *const targets[] = {"", ",'pinned':true", ",'cgroup':'work'"};

    sim_create_cgroup(fixture.sim, "work", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.thread = process, .cgroup = "work"});

    struct test_session session =
        _i < (int)ARRAY_LENGTH(targets)
            ? fixture_open(&fixture, "'events':['ipc','cs']%s", targets[_i])
            : fixture_open(&fixture, "'events':['ipc','cs'],'pid':%d", process);

    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "ipc", NULL, NULL);
    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "cycles", "[\"lent\"]", "lent");

    /* The borrower leaves pinned events behind. */
    sim_add_competitor(fixture.sim, (struct sim_competitor){.events = 6, .pinned = true});
    fixture_wait_ms(&fixture, 1000);
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    skip_window(&fixture, &session);
    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "ipc", "[\"other_program\"]", "another program");

    json_auto_t *whole = fixture_read(&fixture, &session, "");

    assert_causes(whole, "ipc", "[\"lent\",\"other_program\"]", "reserved them; another program");
    assert_causes(whole, "cs", NULL, NULL);
}
END_TEST

START_TEST(each_key_has_its_own_causes)
{
    FIXTURE fixture =
        fixture_new((struct sim_machine){.model = SIM_AMD, .cpus = "0-2", .offline = "2"});
    struct test_session session = fixture_open(&fixture, "'events':['ipc']");

    fixture_wait_ms(&fixture, 1000);
    sim_add_competitor(fixture.sim, (struct sim_competitor){.cpu = 1, .events = 6});
    sim_set_cpu_online(fixture.sim, 2, true);
    fixture_wait_ms(&fixture, 1000);

    json_auto_t *reading = fixture_read(&fixture, &session, ",'by':'cpu'");
    const json_t *ipc = json_object_get(json_object_get(reading, "metrics"), "ipc");
    CLEANUP(free_pointer)
    char *keys = json_dumps(json_object_get(ipc, "cause_values"), JSON_COMPACT);

    ck_assert_pstr_eq(keys, "[[],[\"other_program\"],[\"hotplug\"]]");
    assert_causes(reading, "ipc", "[\"other_program\",\"hotplug\"]", "a CPU came online");
}
END_TEST

START_TEST(an_event_whose_only_counter_another_session_has_blames_no_other_program)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_SKYLAKE});

    sim_create_cgroup(fixture.sim, "work", 0);
    sim_set_load(fixture.sim, 0, &(struct sim_load){.cgroup = "work"});
    fixture_open(&fixture, "'events':['ref-cycles']");

    struct test_session session = fixture_open(&fixture, "'events':['ref-cycles'],'cgroup':'work'");

    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "ref-cycles", "[\"no_counter\"]", "other sessions");
    sim_set_load(fixture.sim, 0, NULL);
    skip_window(&fixture, &session);
    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "ref-cycles", "[\"no_counter\"]", "other sessions");
}
END_TEST

START_TEST(an_event_that_waits_for_its_first_turn_says_so)
{
    FIXTURE fixture = fixture_new((struct sim_machine){.model = SIM_CORTEX_A7});
    struct test_session session =
        fixture_open(&fixture, "'events':[%s]", plain_list(SIM_CORTEX_A7, 0, 20).text);
    json_auto_t *reading = fixture_read(&fixture, &session, "");
    unsigned waiting = 0;

    for (unsigned i = 0; i < 20; i++) {
        struct plain_event event = plain_event(SIM_CORTEX_A7, i);

        if (strcmp(series_of(reading, event.name).status, "not_counted") != 0)
            continue;
        waiting++;
        assert_causes(reading, event.name, "[\"no_turn\"]", "count for longer");
    }
    ck_assert_uint_ge(waiting, 12);
}
END_TEST

START_TEST(events_that_cannot_be_opened_again_give_the_kernels_cause)
{
    FIXTURE fixture = fixture_new((struct sim_machine){0});
    struct test_session session = fixture_open(&fixture, "'events':['cycles']");

    fixture_wait_ms(&fixture, 1000);
    json_decref(harness_call(fixture.client, "pmu.reserve", NULL));
    sim_fail_calls(fixture.sim, 1, UINT32_MAX, _i ? EMFILE : EIO);
    json_decref(harness_call(fixture.client, "pmu.release", NULL));
    skip_window(&fixture, &session);
    fixture_wait_ms(&fixture, 500);
    assert_window(&fixture, &session, "cycles", _i ? "[\"descriptors\"]" : "[\"kernel_error\"]",
                  _i ? "LimitNOFILE" : "the kernel refused");
}
END_TEST

START_TEST(a_reload_and_a_setuid_program_are_named)
{
    FIXTURE fixture = fixture_new((struct sim_machine){0});
    pid_t process = sim_spawn_process(fixture.sim, (struct sim_process){.owner = 1000});
    struct test_session session = fixture_open(&fixture, "'events':['cycles'],'pid':%d", process);
    struct error error;

    sim_set_load(fixture.sim, 0, &(struct sim_load){.thread = process});
    ck_assert(harness_reload(fixture.harness, "[session s]\nevents = cycles\n", &error));
    fixture_wait_ms(&fixture, 1000);
    ck_assert(harness_reload(fixture.harness, "[session s]\nevents = ipc\n", &error));
    sim_exec_setuid(fixture.sim, process);
    fixture_wait_ms(&fixture, 1000);
    assert_window(&fixture, &session, "cycles", "[\"privilege\"]", "setuid");
    assert_window(&fixture, &(struct test_session){.id = "s"}, "ipc", "[\"reload\"]",
                  "a reload added");
}
END_TEST

void add_cause_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_window_has_only_its_own_causes_and_the_whole_span_has_all, 0, 4);
    tcase_add_test(tests, each_key_has_its_own_causes);
    tcase_add_test(tests, an_event_whose_only_counter_another_session_has_blames_no_other_program);
    tcase_add_test(tests, an_event_that_waits_for_its_first_turn_says_so);
    tcase_add_loop_test(tests, events_that_cannot_be_opened_again_give_the_kernels_cause, 0, 2);
    tcase_add_test(tests, a_reload_and_a_setuid_program_are_named);
}
