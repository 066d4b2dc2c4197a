/* The installed units and configuration, under real systemd on two CPUs. */
#include "tests/guest/guest.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/run/pmud"
#define SOCKET FOLDER "/pmud.sock"
#define CONFIG "/etc/pmud/pmud.conf"
#define MEMBER 1000
#define SYSTEMCTL(...) free(output_of(E2E_ARGV("systemctl", __VA_ARGS__)))

static bool succeeds(const char *const *argv)
{
    CLEANUP(e2e_process_free) struct e2e_process process;

    return e2e_run(&process, argv) == 0;
}

static bool daemon_is_active(void)
{
    return succeeds(E2E_ARGV("systemctl", "is-active", "pmud.service"));
}

static void leave_only_the_socket(void)
{
    e2e_run_on_cpu(0);
    SYSTEMCTL("stop", "pmud.service");
    SYSTEMCTL("reset-failed");
    SYSTEMCTL("start", "pmud.socket");
}

static void become_member(void)
{
    const struct group *group = getgrnam("pmud");

    ck_assert_ptr_nonnull(group);
    e2e_become(MEMBER, group->gr_gid);
}

static struct guest connect_to_service(void)
{
    struct guest guest = {0};

    ck_assert_msg(e2e_try_connect(&guest.client, SOCKET), "connect: %s", strerror(errno));
    return guest;
}

START_TEST(a_member_counts_hardware_events_at_the_first_connection)
{
    CLEANUP(free_pointer) char *paranoid = e2e_read_file("/proc/sys/kernel/perf_event_paranoid");
    char target[32];

    ck_assert_str_eq(paranoid, "3\n");
    ck_assert(!daemon_is_active());
    become_member();
    snprintf(target, sizeof(target), ",'pid':%d", (int)getpid());

    struct guest guest = connect_to_service();
    struct e2e_session cpus = guest_open_instructions(&guest, 1, ",'cpus':'0'");
    struct e2e_session process = guest_open_instructions(&guest, 1, target);

    ck_assert_int_gt(e2e_count(&guest.client, "basic", "instructions"), 0);
    e2e_sleep_ms(1000);
    guest_assert_window(&guest, &cpus, "exact", 0.01);
    guest_assert_window(&guest, &process, "exact", 0.01);
    e2e_refused(&guest.client, PROTO_PERMISSION_DENIED, "", "session.open",
                "{'events':['basic'],'pid':1}");
}
END_TEST

START_TEST(everyone_else_is_refused)
{
    struct e2e_client client;

    e2e_become(E2E_NOBODY, E2E_NOBODY);
    ck_assert(!e2e_try_connect(&client, SOCKET));
    ck_assert_int_eq(errno, EACCES);
}
END_TEST

static bool sees_a_cgroup(struct guest *guest, const struct e2e_session *session)
{
    json_auto_t *reading =
        e2e_call(&guest->client, "session.read", "{'session':'%s','by':'cgroup'}", session->id);

    return json_array_size(E2E_GET(reading, "keys")) > 0;
}

START_TEST(the_sandbox_lets_the_daemon_follow_cgroups_with_its_bpf_program)
{
    struct guest guest = connect_to_service();
    struct e2e_session session = guest_open_instructions(&guest, 1, ",'cgroup':'late*'");
    json_auto_t *info = e2e_call(&guest.client, "daemon.info", "{}");

    ck_assert_pstr_eq(json_string_value(json_object_get(info, "attribution_reason")), NULL);
    ck_assert_str_eq(E2E_TEXT(info, "attribution"), "bpf");
    ck_assert_int_eq(mkdir("/sys/fs/cgroup/latecomer", 0755), 0);
    E2E_AWAIT(sees_a_cgroup(&guest, &session));
    e2e_write_file("/sys/fs/cgroup/latecomer/cgroup.procs", "0");
    guest_assert_window(&guest, &session, "exact", 0.01);
}
END_TEST

START_TEST(the_sandbox_lets_the_daemon_hear_of_hotplug)
{
    struct guest guest = connect_to_service();
    struct e2e_session session = guest_open_instructions(&guest, 1, ",'cpus':'1'");

    set_cpu_online(1, false);
    set_cpu_online(1, true);
    e2e_sleep_ms(1000);
    e2e_run_on_cpu(1);

    uint64_t work = spin(WORK);

    /* The daemon and systemd may have run there too. */
    ck_assert_int_ge(e2e_count(&guest.client, session.id, INSTRUCTIONS), (json_int_t)work);
}
END_TEST

START_TEST(a_reload_takes_a_good_file_and_fails_on_a_bad_one)
{
    CLEANUP(free_pointer) char *shipped = e2e_read_file(CONFIG);

    SYSTEMCTL("start", "pmud.service");

    struct guest guest = connect_to_service();
    json_int_t before = e2e_count(&guest.client, "basic", "instructions");

    e2e_write_file(CONFIG, "[session basic]\nevents = basic\n[session added]\nevents = os\n");
    SYSTEMCTL("reload", "pmud.service");
    E2E_AWAIT(succeeds(E2E_ARGV("pmuctl", "read", "added")));
    e2e_write_file(CONFIG, "[session basic]\nevents = cylces\n");

    bool took_bad_file = succeeds(E2E_ARGV("systemctl", "reload", "pmud.service"));

    e2e_write_file(CONFIG, shipped);
    ck_assert(!took_bad_file);
    ck_assert_int_gt(e2e_count(&guest.client, "basic", "instructions"), before);
}
END_TEST

START_TEST(the_sockets_folder_survives_a_clean_stop_and_a_start)
{
    struct stat before;
    struct stat after;

    SYSTEMCTL("start", "pmud.service");
    ck_assert_int_eq(stat(FOLDER, &before), 0);
    SYSTEMCTL("stop", "pmud.service", "pmud.socket");
    ck_assert(!succeeds(E2E_ARGV("systemctl", "is-failed", "pmud.service")));
    SYSTEMCTL("start", "pmud.service");
    ck_assert_int_eq(stat(FOLDER, &after), 0);
    ck_assert_uint_eq(after.st_ino, before.st_ino);
    free(output_of(E2E_ARGV("pmuctl", "read", "basic")));
}
END_TEST

START_TEST(the_bridge_takes_its_flags_from_the_defaults_file)
{
    const char *const *scrape = E2E_ARGV("wget", "-qO-", "http://127.0.0.1:9999/metrics");

    e2e_write_file("/etc/default/pmud-exporter", "ARGS=\"--listen 127.0.0.1:9999\"\n");
    SYSTEMCTL("start", "pmud.service", "pmud-exporter.service");
    E2E_AWAIT(succeeds(scrape));

    CLEANUP(free_pointer) char *page = output_of(scrape);

    e2e_assert_holds(page, "\npmu_up 1\n");
    e2e_assert_holds(page, "\npmu_events_total{session=\"basic\",event=\"instructions\"");
    SYSTEMCTL("stop", "pmud-exporter.service");
}
END_TEST

START_TEST(both_services_are_rated_2_0_or_lower)
{
    CLEANUP(free_pointer)
    char *report = output_of(E2E_ARGV("systemd-analyze", "security", "--threshold=20",
                                      _i ? "pmud-exporter.service" : "pmud.service"));

    e2e_assert_holds(report, "Overall");
    printf("%s: %s", tcase_name(), strstr(report, "Overall"));
}
END_TEST

void add_systemd_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "systemd", "systemd");

    tcase_add_checked_fixture(tests, leave_only_the_socket, NULL);
    tcase_add_test(tests, a_member_counts_hardware_events_at_the_first_connection);
    tcase_add_test(tests, everyone_else_is_refused);
    tcase_add_test(tests, the_sandbox_lets_the_daemon_follow_cgroups_with_its_bpf_program);
    tcase_add_test(tests, the_sandbox_lets_the_daemon_hear_of_hotplug);
    tcase_add_test(tests, a_reload_takes_a_good_file_and_fails_on_a_bad_one);
    tcase_add_test(tests, the_sockets_folder_survives_a_clean_stop_and_a_start);
    tcase_add_test(tests, the_bridge_takes_its_flags_from_the_defaults_file);
    tcase_add_loop_test(tests, both_services_are_rated_2_0_or_lower, 0, 2);
}
