/* What an ordinary user may count and touch, whatever the target. */
#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define PMUS "/sys/bus/event_source/devices/"

static const struct group *find_other_group(void)
{
    const struct group *group;

    setgrent();
    do
        group = getgrent();
    while (group && (group->gr_gid == 0 || group->gr_gid == BOB));
    endgrent();
    return group;
}

START_TEST(the_socket_admits_its_group_and_nobody_else)
{
    struct e2e_daemon daemon;
    struct e2e_client client;
    struct stat socket;
    const struct group *group = find_other_group();
    CLEANUP(buffer_free) struct buffer config = {0};

    buffer_printf(&config, "[daemon]\nsocket_group = %s\n", group->gr_name);
    e2e_daemon_start(&daemon, config.data);
    ck_assert_int_eq(stat(daemon.socket, &socket), 0);
    ck_assert_uint_eq(socket.st_mode & 07777, 0660);
    ck_assert_uint_eq(socket.st_gid, group->gr_gid);
    ck_assert(setgroups(0, NULL) == 0 && setegid(BOB) == 0 && seteuid(BOB) == 0);
    ck_assert(!e2e_try_connect(&client, daemon.socket) && errno == EACCES);
    ck_assert(seteuid(0) == 0 && setegid(socket.st_gid) == 0);
    e2e_connect_as(&client, &daemon, BOB);
    json_decref(e2e_call(&client, PROTO_DAEMON_INFO, "{}"));
    e2e_disconnect(&client);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_user_reads_standing_sessions_and_counts_cpus)
{
    struct world world;

    world_start(&world);

    struct e2e_session own = e2e_open(&world.alice, "{'events':['basic']}");

    E2E_AWAIT(e2e_count(&world.alice, own.id, "context-switches") > 0);
    ck_assert_int_ge(e2e_count(&world.alice, "shared", "page-faults"), 0);
    if (e2e_has_pmu())
        ck_assert_int_gt(e2e_count(&world.alice, own.id, "cycles"), 0);
    json_decref(e2e_call(&world.alice, PROTO_DAEMON_DIAGNOSE, "{}"));
    json_decref(e2e_call(&world.alice, PROTO_SESSION_CLOSE, "{'session':'%s'}", own.id));
    world_stop(&world);
}
END_TEST

START_TEST(a_user_may_neither_pin_nor_reserve)
{
    struct world world;

    world_start(&world);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'pinned':true}");
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_PMU_RESERVE, "{}");
    e2e_open(&world.root, "{'events':['page-faults'],'pinned':true}");
    json_decref(e2e_call(&world.root, PROTO_PMU_RESERVE, "{}"));
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_PMU_RELEASE, "{}");
    world_stop(&world);
}
END_TEST

START_TEST(a_user_may_not_count_other_pmus_under_any_name)
{
    static const char *const lists[] = {"'msr/tsc/'", "'page-faults','MSR/event=0/'", "'stamps'",
                                        "'stamp-rate'"};
    struct world world;

    world_start(&world);
    ck_assert(e2e_daemon_reload(&world.daemon, "[category stamps]\nevents = msr/tsc/\n"
                                               "[metric stamp-rate]\nexpr = {msr/tsc/} / 2\n"));
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        e2e_open(&world.root, "{'events':[%s]}", lists[i]);
        e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN,
                    "{'events':[%s]}", lists[i]);
    }
    world_stop(&world);
}
END_TEST

static void assert_not_opened(struct e2e_client *client, const char *event)
{
    json_auto_t *reply = e2e_request(client, PROTO_SESSION_OPEN, "{'events':['%s']}", event);

    ck_assert_msg(json_object_get(reply, "error"), "%s was opened", event);
    ck_assert_int_ne(E2E_INTEGER(reply, "error", "code"), PROTO_INTERNAL_ERROR);
}

START_TEST(a_user_may_not_count_energy)
{
    struct world world;

    world_start(&world);
    assert_not_opened(&world.alice, "power");
    assert_not_opened(&world.alice, "power/event=2/");
    assert_not_opened(&world.alice, "power/event=5/");
    world_stop(&world);
}
END_TEST

START_TEST(a_user_may_not_count_a_simulated_skylakes_energy_or_memory_controller)
{
    static const char *const names[] = {"power", "power/energy-pkg/", "uncore_imc/data_reads/"};
    struct e2e_daemon daemon;
    struct e2e_client root;
    struct e2e_client alice;

    e2e_daemon_init(&daemon, NULL);
    e2e_spawn(&daemon.process, E2E_ARGV(PMUD_SIM, "--socket", daemon.socket), NULL, NULL);
    E2E_AWAIT(strstr(e2e_peek(&daemon.process)->err, "listening on"));
    e2e_connect(&root, &daemon);
    e2e_connect_as(&alice, &daemon, ALICE);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        e2e_open(&root, "{'events':['%s']}", names[i]);
        e2e_refused(&alice, PROTO_PERMISSION_DENIED, "only an administrator", PROTO_SESSION_OPEN,
                    "{'events':['%s']}", names[i]);
    }
    e2e_disconnect(&root);
    e2e_disconnect(&alice);
    e2e_daemon_stop(&daemon);
}
END_TEST

START_TEST(no_name_reaches_a_probe_or_leads_out_of_the_pmus)
{
    static const char *const names[] = {
        "tracepoint/config=1/",
        "breakpoint/config=0/",
        "uprobe/config1=1/",
        "kprobe/config1=1/",
        "../devices/software/config=2/",
        "software/../type/",
        "./config=2/",
        "software/../",
    };
    struct world world;

    world_start(&world);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        assert_not_opened(&world.alice, names[i]);
        assert_not_opened(&world.root, names[i]);
    }
    world_stop(&world);
}
END_TEST

static bool is_listed(struct e2e_client *client, const char *session)
{
    json_auto_t *result = e2e_call(client, PROTO_SESSION_LIST, "{}");
    json_t *sessions = E2E_GET(result, "sessions");

    for (size_t i = 0; i < json_array_size(sessions); i++)
        if (strcmp(E2E_TEXT(json_array_get(sessions, i), "session"), session) == 0)
            return true;
    return false;
}

static void assert_out_of_reach(struct e2e_client *client, const char *session)
{
    static const char *const methods[] = {PROTO_SESSION_READ, PROTO_SESSION_UNSUBSCRIBE,
                                          PROTO_SESSION_CLOSE};

    ck_assert(!is_listed(client, session));
    for (size_t i = 0; i < ARRAY_LENGTH(methods); i++)
        e2e_refused(client, PROTO_UNKNOWN_SESSION, "", methods[i], "{'session':'%s'}", session);
    e2e_refused(client, PROTO_UNKNOWN_SESSION, "", PROTO_SESSION_SUBSCRIBE,
                "{'session':'%s','interval_ms':100}", session);
}

START_TEST(a_user_neither_sees_nor_touches_others_sessions)
{
    struct world world;

    world_start(&world);

    struct e2e_session bobs = e2e_open(&world.bob, "{'events':['page-faults']}");
    struct e2e_session roots = e2e_open(&world.root, "{'events':['page-faults']}");

    assert_out_of_reach(&world.alice, bobs.id);
    assert_out_of_reach(&world.alice, roots.id);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_CLOSE,
                "{'session':'shared'}");
    ck_assert(is_listed(&world.alice, "shared"));
    ck_assert(is_listed(&world.bob, bobs.id));
    ck_assert(is_listed(&world.root, bobs.id));
    ck_assert_int_ge(e2e_count(&world.bob, bobs.id, "page-faults"), 0);
    world_stop(&world);
}
END_TEST

static void add_pmu_test(TCase *tests, const TTest *test, const char *folder)
{
    if (access(folder, F_OK) == 0)
        e2e_add_root_test(tests, test);
    else
        skip_test(test, "this machine lacks that PMU");
}

void add_rights_tests(TCase *tests)
{
    if (find_other_group())
        e2e_add_root_test(tests, the_socket_admits_its_group_and_nobody_else);
    else
        skip_test(the_socket_admits_its_group_and_nobody_else, "this machine has no other group");
    e2e_add_root_test(tests, a_user_reads_standing_sessions_and_counts_cpus);
    e2e_add_root_test(tests, a_user_may_neither_pin_nor_reserve);
    add_pmu_test(tests, a_user_may_not_count_other_pmus_under_any_name, PMUS "msr");
    add_pmu_test(tests, a_user_may_not_count_energy, PMUS "power");
    e2e_add_root_test(tests, a_user_may_not_count_a_simulated_skylakes_energy_or_memory_controller);
    e2e_add_root_test(tests, no_name_reaches_a_probe_or_leads_out_of_the_pmus);
    e2e_add_root_test(tests, a_user_neither_sees_nor_touches_others_sessions);
}
