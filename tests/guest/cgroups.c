/*
 * A cgroup's work is counted or partial, natively and by attribution. There are three CPUs, of
 * which the last is isolated.
 */
#include "tests/guest/guest.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup/"
#define ISOLATED_CPU 2
#define NOTICE_MS 500
#define JOB 20000000

enum { NATIVE, ATTRIBUTED };

/* Returns the child's pid, or 0 in the child, which is then in the cgroup and on the CPU. */
static pid_t fork_into(const char *cgroup, unsigned cpu)
{
    char path[128];
    pid_t child = fork();

    if (child == 0) {
        e2e_run_on_cpu(cpu);
        snprintf(path, sizeof(path), CGROUPS "%s/cgroup.procs", cgroup);
        e2e_write_file(path, "0");
    }
    return child;
}

static void run_job(const char *cgroup, unsigned cpu)
{
    pid_t child = fork_into(cgroup, cpu);

    if (child == 0) {
        spin(JOB);
        _exit(EXIT_SUCCESS);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

/* Short runs, in which the kernel's account and the counted time differ most. */
static void run_naps(const char *cgroup, unsigned cpu)
{
    pid_t child = fork_into(cgroup, cpu);

    if (child == 0) {
        for (int i = 0; i < 500; i++)
            usleep(100);
        _exit(EXIT_SUCCESS);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

static void assert_window(struct guest *guest, const struct e2e_session *session, const char *cause)
{
    json_auto_t *reading = guest_read_window(guest, session);

    assert_status(reading, INSTRUCTIONS, cause ? "partial" : "exact");
    if (cause)
        ck_assert_str_eq(json_string_value(json_array_get(
                             E2E_GET(reading, "counters", INSTRUCTIONS, "causes"), 0)),
                         cause);
}

static void assert_job_is_counted(struct guest *guest, const struct e2e_session *session,
                                  const char *cgroup, unsigned cpu)
{
    run_job(cgroup, cpu);

    json_auto_t *reading = guest_read_window(guest, session);

    /* QEMU's CPUs share one instruction clock, so each also counts the others' ticks. */
    assert_instructions(reading, JOB, "exact", 0.1);
}

static void check_isolated_cpu(struct guest *guest, const struct e2e_session *session)
{
    assert_job_is_counted(guest, session, "s/a", 1);
    run_naps("s/a", 1);
    assert_window(guest, session, NULL);
    run_job("s/a", ISOLATED_CPU);
    assert_window(guest, session, "isolated_cpus");
}

static void check_hotplug(struct guest *guest, const struct e2e_session *session)
{
    set_cpu_online(1, false);
    e2e_sleep_ms(NOTICE_MS);
    assert_job_is_counted(guest, session, "s/a", 0);
    set_cpu_online(1, true);
    e2e_sleep_ms(NOTICE_MS);
    assert_window(guest, session, "hotplug");
    assert_job_is_counted(guest, session, "s/a", 1);
}

static void check_lack_of_watches(struct guest *guest, const struct e2e_session *session, int path)
{
    e2e_write_file("/proc/sys/fs/inotify/max_user_watches", "1");
    ck_assert_int_eq(mkdir(CGROUPS "s-late", 0755), 0);
    e2e_sleep_ms(NOTICE_MS);
    ck_assert_int_eq(mkdir(CGROUPS "s-late/b", 0755), 0);
    if (path == ATTRIBUTED) {
        assert_job_is_counted(guest, session, "s-late/b", 1);
    } else {
        run_job("s-late/b", 1);

        json_auto_t *reading = guest_read_window(guest, session);

        e2e_assert_holds(E2E_TEXT(reading, "counters", INSTRUCTIONS, "reason"), "max_user_watches");
    }
    e2e_write_file("/proc/sys/fs/inotify/max_user_watches", "8192");
    ck_assert(rmdir(CGROUPS "s-late/b") == 0 && rmdir(CGROUPS "s-late") == 0);
}

/* One test, since loading the BPF program takes a guest some seconds. */
START_TEST(isolated_cpus_hotplug_and_a_lack_of_watches_hide_no_work)
{
    CLEANUP(guest_stop) struct guest guest;

    e2e_run_on_cpu(0);
    guest_start(&guest);
    ck_assert(
        e2e_daemon_reload(&guest.daemon, _i == NATIVE ? "[daemon]\nattribution = native\n" : ""));
    mkdir(CGROUPS "s", 0755);
    mkdir(CGROUPS "s/a", 0755);

    struct e2e_session session = guest_open_instructions(&guest, 1, ",'cgroup':'s*/*'");
    json_auto_t *info = e2e_call(&guest.client, "daemon.info", "{}");

    ck_assert_str_eq(E2E_TEXT(info, "attribution"), _i == NATIVE ? "native" : "bpf");
    check_isolated_cpu(&guest, &session);
    check_hotplug(&guest, &session);
    check_lack_of_watches(&guest, &session, _i);
}
END_TEST

void add_cgroup_cases(Suite *suite)
{
    TCase *tests = add_tagged_case(suite, "cgroups", "cgroups");

    tcase_add_loop_test(tests, isolated_cpus_hotplug_and_a_lack_of_watches_hide_no_work, NATIVE,
                        ATTRIBUTED + 1);
}
