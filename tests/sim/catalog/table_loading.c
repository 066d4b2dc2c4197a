/* perf's tables through the whole daemon: when they are loaded, and what goes on meanwhile. */
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "tests/sim/catalog/table_files.h"
#include "tests/sim/harness/harness.h"

#define MANY 3000

static struct harness *harness;
static struct harness_client *client;
static const char *folder;

static const char *config_with(const char *rest)
{
    static char text[1024];

    snprintf(text, sizeof(text), "[daemon]\nevent_tables = %s\n%s", folder, rest);
    return text;
}

static void create_large_table(void)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    folder = tables_create();
    for (int i = 0; i < MANY; i++)
        buffer_printf(&text, "%c{'EventName':'many.n%d','EventCode':'0x79','UMask':'%d'}",
                      i ? ',' : '[', i, i % 256);
    buffer_append_text(&text, "]");
    tables_write("x86/server/many.json", text.data);
}

static void start(enum sim_model model, const char *rest)
{
    harness = harness_new(&(struct sim_machine){.model = model, .cpus = "0-1"}, config_with(rest));
    client = harness_connect(harness);
}

static json_t *line_of(json_t *reading, const char *kind, const char *name)
{
    json_t *line = json_object_get(json_object_get(reading, kind), name);

    ck_assert_msg(line, "no %s", name);
    return line;
}

static void assert_status(const char *session, const char *event, const char *status)
{
    json_auto_t *reading = harness_call(client, "session.read", "{'session':'%s'}", session);

    ck_assert_str_eq(
        json_string_value(json_object_get(line_of(reading, "counters", event), "status")), status);
}

/* Whether the file that the inotify descriptor watches has been opened since the last call. */
static bool was_opened(int watcher)
{
    char events[4096];

    return read(watcher, events, sizeof(events)) > 0;
}

START_TEST(a_table_is_read_only_for_a_name_that_it_has_and_dropped_when_idle)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    char path[PATH_MAX];

    folder = tables_create();
    tables_write_index();
    snprintf(path, sizeof(path), "%s/x86/server/pipeline.json", folder);
    ck_assert_int_ge(inotify_add_watch(watcher, path, IN_OPEN), 0);
    start(SIM_SKYLAKE_SERVER,
          "[session s]\nevents = basic, topdown, frequency, arm_only, only.later\n");
    json_decref(harness_refusal(client, "session.open", "{'events':['idq.dsb_cycle']}"));
    assert_status("s", "arm_only", "unsupported");
    ck_assert(!was_opened(watcher));
    for (int round = 0; round < 2; round++) {
        json_decref(harness_call(client, "events.explain", "{'events':['idq.dsb_cycles']}"));
        ck_assert(was_opened(watcher));
        json_decref(harness_call(client, "events.explain", "{'events':['tma_share']}"));
        ck_assert(!was_opened(watcher));
        harness_advance(harness, 121 * NS_PER_S);
    }
    close(watcher);
    harness_free(harness);
}
END_TEST

/* A session's name ends with the number of its opening. */
static long number_of(json_t *reply)
{
    const char *name =
        json_string_value(json_object_get(json_object_get(reply, "result"), "session"));

    ck_assert_ptr_nonnull(name);
    return strtol(strrchr(name, '-') + 1, NULL, 10);
}

START_TEST(others_are_served_while_a_table_loads_or_is_listed)
{
    create_large_table();
    start(SIM_SKYLAKE_SERVER, "");

    struct harness_client *other = harness_connect(harness);
    struct harness_client *leaving = harness_connect(harness);

    harness_send(leaving, "events.list", "{}");
    if (_i) {
        json_decref(harness_call(client, "events.explain", "{'events':['many.n0']}"));
        harness_send(client, "events.list", "{'match':'many.'}");
    }
    harness_send(client, "session.open", "{'events':['many.n2999']}");
    for (int i = 0; i < 10; i++)
        harness_send(other, "daemon.info", NULL);
    harness_send(other, "session.open", "{'events':['cycles']}");
    harness_disconnect(leaving);
    for (int i = 0; i < 10; i++)
        json_decref(harness_receive(other));
    if (_i) {
        json_auto_t *list = harness_receive(client);

        ck_assert_uint_eq(
            json_array_size(json_object_get(json_object_get(list, "result"), "items")), MANY);
    }

    json_auto_t *early = harness_receive(other);
    json_auto_t *late = harness_receive(client);

    ck_assert_int_lt(number_of(early), number_of(late));
    harness_free(harness);
}
END_TEST

START_TEST(a_start_and_a_reload_wait_for_the_table)
{
    static const char before[] =
        "[session s]\nevents = many.n1, mine\n[metric mine]\nexpr = {tma_share}\n";
    struct error error;

    create_large_table();
    start(SIM_SKYLAKE_SERVER, before);
    assert_status("s", "many.n1", "exact");
    harness_advance(harness, 121 * NS_PER_S);
    ck_assert(!harness_reload(harness, config_with("[session s]\nevents = many.n2, many.n99999\n"),
                              &error));
    assert_holds(error.message, "pmud.conf:4: unknown event \"many.n99999\"");
    json_decref(harness_call(client, "events.explain", "{'events':['mine']}"));
    harness_advance(harness, 121 * NS_PER_S);
    ck_assert_msg(harness_reload(harness, config_with("[session s]\nevents = many.n2\n"), &error),
                  "%s", error.message);
    assert_status("s", "many.n2", "partial");
    harness_free(harness);
}
END_TEST

START_TEST(perfs_top_down_metric_counts_as_the_portable_one_does)
{
    folder = tables_create();
    start(SIM_SAPPHIRE_RAPIDS, "[session s]\nevents = tma_retiring, topdown-retiring\n");
    sim_add_load(harness_sim(harness), 0, &(struct sim_load){.work = SIM_MEMORY_BOUND});
    harness_advance(harness, NS_PER_S);

    json_auto_t *reading = harness_call(client, "session.read", "{'session':'s'}");
    double portable = json_number_value(
        json_object_get(line_of(reading, "metrics", "topdown-retiring"), "value"));

    ck_assert_double_gt(portable, 0.01);
    ck_assert_double_eq_tol(
        json_number_value(json_object_get(line_of(reading, "metrics", "tma_retiring"), "value")),
        portable, 1e-6);
    harness_free(harness);
}
END_TEST

/* The first release took this file on every CPU. Each name in it has since been given a resolved
 * definition. */
START_TEST(a_released_configuration_keeps_its_own_names)
{
    static const enum sim_model models[] = {SIM_SKYLAKE_SERVER, SIM_SAPPHIRE_RAPIDS, SIM_ZEN4,
                                            SIM_NEOVERSE_V2};
    static const char *const own[] = {"flops",     "frequency",        "topdown-frontend",
                                      "tma_share", "memory-bandwidth", "package-temperature",
                                      "slots",     "duration_time"};
    CLEANUP(buffer_free) struct buffer text = {0};

    folder = tables_create();
    buffer_append_text(
        &text, "[session s]\nevents = memory, front, topdown\n[category front]\nevents = "
               "cs\n[metric via]\nexpr = {duration_time}\n[category topdown]\nevents = via");
    for (size_t i = 0; i < ARRAY_LENGTH(own); i++)
        buffer_printf(&text, ", %s", own[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(own); i++)
        buffer_printf(&text, "\n[metric %s]\nexpr = 7 + 0 * {cs}", own[i]);
    start(models[_i], text.data);

    json_auto_t *reading = harness_call(client, "session.read", "{'session':'s'}");

    ck_assert_double_eq(
        json_number_value(json_object_get(line_of(reading, "metrics", "via"), "value")), 7);
    for (size_t i = 0; i < ARRAY_LENGTH(own); i++)
        ck_assert_double_eq(
            json_number_value(json_object_get(line_of(reading, "metrics", own[i]), "value")), 7);
    harness_free(harness);
}
END_TEST

void add_table_loading_tests(TCase *tests)
{
    tcase_add_test(tests, a_table_is_read_only_for_a_name_that_it_has_and_dropped_when_idle);
    tcase_add_loop_test(tests, others_are_served_while_a_table_loads_or_is_listed, 0, 2);
    tcase_add_test(tests, a_start_and_a_reload_wait_for_the_table);
    tcase_add_test(tests, perfs_top_down_metric_counts_as_the_portable_one_does);
    tcase_add_loop_test(tests, a_released_configuration_keeps_its_own_names, 0, 4);
}
