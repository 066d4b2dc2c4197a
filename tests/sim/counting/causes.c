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

static void assert_window(const struct stage *stage, const struct ticket *ticket, const char *name,
                          const char *causes, const char *words)
{
    json_auto_t *reading = stage_read(stage, ticket, SINCE_LAST);

    assert_causes(reading, name, causes, words);
}

static void skip_window(const struct stage *stage, const struct ticket *ticket)
{
    json_decref(stage_read(stage, ticket, SINCE_LAST));
}

START_TEST(a_window_has_only_its_own_causes_and_the_whole_span_has_all)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){0});
    static const char *const targets[] = {"", ",'pinned':true", ",'cgroup':'work'"};

    sim_create_cgroup(stage.sim, "work", 0);
    sim_set_load(stage.sim, 0, &(struct sim_load){.thread = process, .cgroup = "work"});

    struct ticket ticket = _i < (int)ARRAY_LENGTH(targets)
                               ? stage_open(&stage, "'events':['ipc','cs']%s", targets[_i])
                               : stage_open(&stage, "'events':['ipc','cs'],'pid':%d", process);

    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "ipc", NULL, NULL);
    json_decref(harness_call(stage.client, "pmu.reserve", NULL));
    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "cycles", "[\"lent\"]", "lent");

    /* The borrower leaves pinned events behind. */
    sim_add_rival(stage.sim, (struct sim_rival){.events = 6, .pinned = true});
    stage_wait_ms(&stage, 1000);
    json_decref(harness_call(stage.client, "pmu.release", NULL));
    skip_window(&stage, &ticket);
    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "ipc", "[\"other_program\"]", "another program");

    json_auto_t *whole = stage_read(&stage, &ticket, "");

    assert_causes(whole, "ipc", "[\"lent\",\"other_program\"]", "reserved them; another program");
    assert_causes(whole, "cs", NULL, NULL);
}
END_TEST

START_TEST(each_key_has_its_own_causes)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_AMD, .cpus = "0-2", .offline = "2"});
    struct ticket ticket = stage_open(&stage, "'events':['ipc']");

    stage_wait_ms(&stage, 1000);
    sim_add_rival(stage.sim, (struct sim_rival){.cpu = 1, .events = 6});
    sim_set_cpu_online(stage.sim, 2, true);
    stage_wait_ms(&stage, 1000);

    json_auto_t *reading = stage_read(&stage, &ticket, ",'by':'cpu'");
    const json_t *ipc = json_object_get(json_object_get(reading, "metrics"), "ipc");
    CLEANUP(free_pointer)
    char *keys = json_dumps(json_object_get(ipc, "cause_values"), JSON_COMPACT);

    ck_assert_pstr_eq(keys, "[[],[\"other_program\"],[\"hotplug\"]]");
    assert_causes(reading, "ipc", "[\"other_program\",\"hotplug\"]", "a CPU came online");
}
END_TEST

START_TEST(an_event_whose_only_counter_another_session_has_blames_no_other_program)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_SKYLAKE});

    sim_create_cgroup(stage.sim, "work", 0);
    sim_set_load(stage.sim, 0, &(struct sim_load){.cgroup = "work"});
    stage_open(&stage, "'events':['ref-cycles']");

    struct ticket ticket = stage_open(&stage, "'events':['ref-cycles'],'cgroup':'work'");

    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "ref-cycles", "[\"no_counter\"]", "other sessions");
    sim_set_load(stage.sim, 0, NULL);
    skip_window(&stage, &ticket);
    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "ref-cycles", "[\"no_counter\"]", "other sessions");
}
END_TEST

START_TEST(an_event_that_waits_for_its_first_turn_says_so)
{
    STAGE stage = stage_new((struct sim_machine){.model = SIM_CORTEX_A7});
    struct ticket ticket =
        stage_open(&stage, "'events':[%s]", plain_list(SIM_CORTEX_A7, 0, 20).text);
    json_auto_t *reading = stage_read(&stage, &ticket, "");
    unsigned waiting = 0;

    for (unsigned i = 0; i < 20; i++) {
        struct plain_event event = plain_event(SIM_CORTEX_A7, i);

        if (strcmp(figure_of(reading, event.name).status, "not_counted") != 0)
            continue;
        waiting++;
        assert_causes(reading, event.name, "[\"no_turn\"]", "count for longer");
    }
    ck_assert_uint_ge(waiting, 12);
}
END_TEST

START_TEST(events_that_cannot_be_opened_again_give_the_kernels_cause)
{
    STAGE stage = stage_new((struct sim_machine){0});
    struct ticket ticket = stage_open(&stage, "'events':['cycles']");

    stage_wait_ms(&stage, 1000);
    json_decref(harness_call(stage.client, "pmu.reserve", NULL));
    sim_fail_calls(stage.sim, 1, UINT32_MAX, _i ? EMFILE : EIO);
    json_decref(harness_call(stage.client, "pmu.release", NULL));
    skip_window(&stage, &ticket);
    stage_wait_ms(&stage, 500);
    assert_window(&stage, &ticket, "cycles", _i ? "[\"descriptors\"]" : "[\"kernel_error\"]",
                  _i ? "LimitNOFILE" : "the kernel refused");
}
END_TEST

START_TEST(a_reload_and_a_setuid_program_are_named)
{
    STAGE stage = stage_new((struct sim_machine){0});
    pid_t process = sim_spawn_process(stage.sim, (struct sim_process){.owner = 1000});
    struct ticket ticket = stage_open(&stage, "'events':['cycles'],'pid':%d", process);
    struct error error;

    sim_set_load(stage.sim, 0, &(struct sim_load){.thread = process});
    ck_assert(harness_reload(stage.harness, "[session s]\nevents = cycles\n", &error));
    stage_wait_ms(&stage, 1000);
    ck_assert(harness_reload(stage.harness, "[session s]\nevents = ipc\n", &error));
    sim_exec_setuid(stage.sim, process);
    stage_wait_ms(&stage, 1000);
    assert_window(&stage, &ticket, "cycles", "[\"privilege\"]", "setuid");
    assert_window(&stage, &(struct ticket){.id = "s"}, "ipc", "[\"reload\"]", "a reload added");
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
