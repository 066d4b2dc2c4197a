#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/counting/cgroup_support.h"

void assert_near(const char *what, double value, double truth, double tolerance, const char *file,
                 int line)
{
    ck_assert_msg(truth > 0 && fabs(value - truth) <= tolerance * truth,
                  "%s:%d: %s is %.6g, and the truth %.6g", file, line, what, value, truth);
}

static void assert_series(const json_t *reading, const char *name, const char *status, double truth,
                          double tolerance, const char *file, int line)
{
    struct series series = series_of(reading, name);

    ck_assert_msg(!strcmp(series.status, status), "%s:%d: %s is %s, not %s", file, line, name,
                  series.status, status);
    assert_near(name, series.value, truth, tolerance, file, line);
}

void assert_count(const struct fixture *fixture, const struct test_session *session,
                  const char *name, const char *status, double truth, double tolerance,
                  const char *file, int line)
{
    json_auto_t *reading = fixture_read(fixture, session, "");

    assert_series(reading, name, status, truth, tolerance, file, line);
}

void assert_next_window(const struct fixture *fixture, const struct test_session *session,
                        const char *name, struct event_code code, const char *status,
                        double tolerance, const char *file, int line)
{
    json_decref(fixture_read(fixture, session, SINCE_LAST));

    struct sim_scope scope = {.from = kernel_now(fixture->sim)};

    fixture_wait_ms(fixture, 2000);

    double truth = sim_truth(fixture->sim, code, scope);
    json_auto_t *reading = fixture_read(fixture, session, SINCE_LAST);

    assert_series(reading, name, status, truth, tolerance, file, line);
}

void assert_refused(const struct fixture *fixture, const char *reason, const char *words,
                    const char *params, ...)
{
    CLEANUP(free_pointer) char *text = NULL;
    size_t handles = kernel_handle_count(fixture->sim);
    va_list arguments;

    va_start(arguments, params);
    ck_assert_int_ge(vasprintf(&text, params, arguments), 0);
    va_end(arguments);

    json_auto_t *error = harness_refusal(fixture->client, "session.open", "{%s}", text);
    const char *message = json_string_value(json_object_get(error, "message"));

    ck_assert_msg(strstr(message, words), "\"%s\" lacks \"%s\"", message, words);
    ck_assert_pstr_eq(json_string_value(json_object_get(json_object_get(error, "data"), "reason")),
                      reason);
    harness_settle(fixture->harness);
    ck_assert_uint_eq(kernel_handle_count(fixture->sim), handles);
}

size_t hardware_events(const struct fixture *fixture)
{
    size_t count = sim_counts(fixture->sim).events;
    CLEANUP(free_pointer) struct sim_event *events = calloc(count + 1, sizeof(*events));
    size_t hardware = 0;

    sim_list_events(fixture->sim, events, count);
    for (size_t i = 0; i < count; i++)
        hardware += events[i].hardware;
    return hardware;
}

Suite *test_suite(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } cases[] = {
        {"accuracy", add_accuracy_tests},
        {"bounds", add_bound_tests},
        {"filling", add_filling_tests},
        {"scaling", add_scaling_tests},
        {"sharing", add_sharing_tests},
        {"competitors", add_competitor_tests},
        {"processes", add_process_tests},
        {"process_groups", add_process_group_tests},
        {"cgroups", add_cgroup_tests},
        {"attributed-cgroups", add_attributed_cgroup_tests},
        {"attribution", add_attribution_tests},
        {"uncounted", add_uncounted_tests},
        {"machines", add_machine_tests},
        {"reloads", add_reload_tests},
        {"promises", add_promise_tests},
        {"mips", add_mips_tests},
        {"causes", add_cause_tests},
        {"harm", add_harm_tests},
        {"scopes", add_scope_tests},
        {"splitting", add_splitting_tests},
        {"slots", add_slots_tests},
        {"topdown", add_topdown_tests},
        {"levels", add_level_tests},
    };
    Suite *suite = suite_create("counting in the simulator");

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        cases[i].add(suite_add_case(suite, cases[i].name));
    return suite;
}
