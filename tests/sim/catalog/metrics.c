/* Metrics through the whole daemon: a session's own, units, the duration, literals and reasons. */
#include "tests/sim/catalog/fixture.h"
#include "tests/sim/harness/harness.h"

static struct harness *harness;
static struct harness_client *client;

static void start(struct sim_machine machine, const char *config)
{
    harness = harness_new(&machine, config);
    client = harness_connect(harness);
}

static void stop(void)
{
    harness_free(harness);
}

static json_t *read_session(const char *session, const char *since)
{
    return harness_call(client, "session.read", "{'session':'%s','since':'%s'}", session, since);
}

/* Opens a session, and reads it after two seconds. */
static json_t *count(const char *params)
{
    json_auto_t *opened = harness_call(client, "session.open", "%s", params);

    harness_advance(harness, 2 * NS_PER_S);
    return read_session(json_string_value(json_object_get(opened, "session")), "open");
}

static json_t *member(json_t *reading, const char *kind, const char *name, const char *key)
{
    json_t *line = json_object_get(json_object_get(reading, kind), name);

    ck_assert_msg(line, "no %s among the %s", name, kind);
    return json_object_get(line, key);
}

static double value(json_t *reading, const char *metric)
{
    ck_assert_msg(json_is_number(member(reading, "metrics", metric, "value")), "%s has no value",
                  metric);
    return json_number_value(member(reading, "metrics", metric, "value"));
}

static const char *text(json_t *reading, const char *metric, const char *key)
{
    return json_string_value(member(reading, "metrics", metric, key));
}

static void assert_open_refused(const char *params, const char *words)
{
    json_auto_t *refusal = harness_refusal(client, "session.open", "%s", params);

    assert_holds(json_string_value(json_object_get(refusal, "message")), words);
}

START_TEST(a_rate_divides_by_the_span_that_is_read)
{
    start((struct sim_machine){.model = SIM_ARM64, .cpus = "0-3"},
          "[session s]\nevents = busy\n[metric busy]\nexpr = {cpu-clock} / 1e9 / "
          "{duration_time}\nunit = CPUs\n");
    for (uint64_t seconds = 1; seconds <= 3; seconds++) {
        harness_advance(harness, seconds * NS_PER_S);

        json_auto_t *reading = read_session("s", "last");

        ck_assert_double_eq_tol(value(reading, "busy"), 4, 0.01);
        ck_assert_str_eq(text(reading, "busy", "unit"), "CPUs");
        ck_assert_uint_eq(json_object_size(json_object_get(reading, "counters")), 1);
    }
    stop();
}
END_TEST

START_TEST(a_sessions_own_metrics_need_no_events_and_are_its_alone)
{
    start(
        (struct sim_machine){.model = SIM_ARM64, .cpus = "0-1"},
        "[metric two]\nexpr = 2 * {cpu-clock} / {cpu-clock}\n[category both]\nevents = two, ipc\n");

    json_auto_t *alone =
        count("{'metrics':{'six':'3 * {two}','s':{'expr':'{six} * {duration_time}','unit':'s'}}}");
    json_auto_t *hiding =
        count("{'events':['both'],'metrics':{'two':'{config:two} + 1','ipc':'{two}'}}");

    ck_assert_double_eq(value(alone, "six"), 6);
    ck_assert_double_eq_tol(value(alone, "s"), 12, 0.01);
    ck_assert_str_eq(text(alone, "s", "unit"), "s");
    ck_assert_double_eq(value(hiding, "config:two"), 2);
    ck_assert_double_eq(value(hiding, "two"), 3);
    ck_assert_double_eq(value(hiding, "ipc"), 3);
    ck_assert_ptr_nonnull(text(hiding, "builtin:ipc", "status"));
    assert_open_refused("{'events':['six']}", "unknown event");
    assert_open_refused("{'metrics':{}}", "needs the parameter \"events\"");
    assert_open_refused("{'metrics':['a']}", "an object of names and expressions");
    assert_open_refused("{'metrics':{'a':{'unit':'s'}}}", "an object of names and expressions");
    assert_open_refused("{'metrics':{'a':'{b}','b':'{a}'}}", "in terms of itself");
    assert_open_refused("{'metrics':{'cycles':'{cs}'}}", "already stands for an event");
    assert_open_refused("{'metrics':{'a':'{cs} / #cores'}}", "#num_cores");
    stop();
}
END_TEST

#define LITERALS                                                                                   \
    "'metrics':{'m':'{#smt_on} + 10 * #cpu_wide + 100 * #core_wide + 1e3 * #num_cores + 1e4 * "    \
    "#num_cpus_online + 1e5 * #num_packages + 0 * {cs}'}"

START_TEST(literals_describe_the_machine_and_the_target)
{
    static const struct {
        const char *params;
        double value;
    } cases[] = {
        {"{" LITERALS "}", 284111},
        {"{" LITERALS ",'cpus':'0'}", 284011},
        {"{" LITERALS ",'cgroup':'/'}", 284001},
    };

    start(
        (struct sim_machine){
            .model = SIM_SKYLAKE, .cpus = "0-7", .threads_per_core = 2, .packages = 2},
        NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        json_auto_t *reading = count(cases[i].params);

        ck_assert_double_eq(value(reading, "m"), cases[i].value);
    }
    stop();
}
END_TEST

START_TEST(a_metric_for_whole_cores_has_no_value_for_a_part_of_one)
{
    static const struct {
        const char *by;
        unsigned threads;
        bool supported;
    } cases[] = {{"cpu", 2, false},    {"process", 2, false}, {"core", 2, true},
                 {"package", 2, true}, {"node", 2, true},     {"cpu", 1, true}};

    start((struct sim_machine){.model = SIM_SKYLAKE,
                               .cpus = "0-3",
                               .threads_per_core = cases[_i].threads,
                               .attribution = true},
          NULL);

    json_auto_t *opened = harness_call(
        client, "session.open",
        "{'processes':true,'metrics':{'wide':'{cs} * #core_wide','m':'2 * {wide}','any':'{cs}'}}");

    harness_advance(harness, NS_PER_S);

    json_auto_t *reading =
        harness_call(client, "session.read", "{'session':'%s','by':'%s'}",
                     json_string_value(json_object_get(opened, "session")), cases[_i].by);

    ck_assert_str_eq(text(reading, "m", "status"), "exact");
    ck_assert(json_is_number(json_array_get(member(reading, "metrics", "any", "values"), 0)));
    ck_assert_int_eq(json_is_number(json_array_get(member(reading, "metrics", "m", "values"), 0)),
                     cases[_i].supported);
    if (!cases[_i].supported) {
        ck_assert_pstr_eq(
            json_string_value(json_array_get(member(reading, "metrics", "m", "statuses"), 0)),
            "unsupported");
        assert_holds(text(reading, "m", "reason"), "whole cores");
    }
    stop();
}
END_TEST

START_TEST(a_metric_can_ask_about_an_event_and_undo_its_scale)
{
    start((struct sim_machine){.model = SIM_SKYLAKE, .cpus = "0-1"}, NULL);

    json_auto_t *reading =
        count("{'metrics':{'has':'has_event({cycles}) + 2 * has_event({stalled-cycles-backend}) + "
              "4 * has_event({nonsense})','scale':'raw({power/energy-pkg/}) / "
              "{power/energy-pkg/}','boxes':'source_count({cycles})'}}");

    ck_assert_double_eq(value(reading, "has"), 1);
    ck_assert_double_eq(value(reading, "scale"), 0x1p32);
    ck_assert_double_eq(value(reading, "boxes"), 1);
    ck_assert_uint_eq(json_object_size(json_object_get(reading, "counters")), 1);
    stop();
}
END_TEST

START_TEST(a_metric_that_can_never_have_a_value_is_unsupported_with_its_reason)
{
    static const char *const cases[][2] = {
        {"{cs} / (1 - 1)", "divides by zero"},
        {"{cs} / {user_time}", "task-clock"},
        {"{duration_time} * {#system_tsc_freq}", "#system_tsc_freq"},
        {"source_count({imc/none/})\n[session c]\nevents = m\ncgroup = /", "no such event"},
    };
    CLEANUP(buffer_free) struct buffer config = {0};

    buffer_printf(&config, "[session s]\nevents = m\n[metric m]\nexpr = %s\n", cases[_i][0]);
    start((struct sim_machine){.model = SIM_ARM64, .cpus = "0-1"}, config.data);
    harness_advance(harness, NS_PER_S);

    json_auto_t *reading = read_session(_i < 3 ? "s" : "c", "last");

    ck_assert_str_eq(text(reading, "m", "status"), "unsupported");
    assert_holds(text(reading, "m", "reason"), cases[_i][1]);
    stop();
}
END_TEST

START_TEST(a_session_may_have_metrics_and_no_event)
{
    start((struct sim_machine){.model = SIM_ARM64, .cpus = "0-1"}, NULL);
    sim_spawn_process(harness_sim(harness), (struct sim_process){.id = 77});

    json_auto_t *cpus = count("{'metrics':{'m':'{duration_time}'}}");
    json_auto_t *cgroup = count("{'metrics':{'m':'{duration_time}'},'cgroup':'/'}");
    json_auto_t *process = count("{'metrics':{'m':'{duration_time}'},'pid':77}");

    ck_assert_double_eq_tol(value(cpus, "m"), 2, 0.01);
    ck_assert_double_eq_tol(value(cgroup, "m"), 2, 0.01);
    ck_assert_double_eq_tol(value(process, "m"), 2, 0.01);
    assert_open_refused("{'metrics':{'m':'{duration_time} / 0'}}",
                        "\"m\" cannot be counted: it divides by zero");
    stop();
}
END_TEST

void add_metric_tests(TCase *tests)
{
    tcase_add_test(tests, a_rate_divides_by_the_span_that_is_read);
    tcase_add_test(tests, a_sessions_own_metrics_need_no_events_and_are_its_alone);
    tcase_add_test(tests, a_session_may_have_metrics_and_no_event);
    tcase_add_test(tests, literals_describe_the_machine_and_the_target);
    tcase_add_loop_test(tests, a_metric_for_whole_cores_has_no_value_for_a_part_of_one, 0, 6);
    tcase_add_test(tests, a_metric_can_ask_about_an_event_and_undo_its_scale);
    tcase_add_loop_test(tests, a_metric_that_can_never_have_a_value_is_unsupported_with_its_reason,
                        0, 4);
}
