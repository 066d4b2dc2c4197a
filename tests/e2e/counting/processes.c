/* Sessions on a process. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/counting/parts.h"

#define OF_PID OF_FAULTS ",'pid':%d}"
#define PAGES 40000
#define THREADS 3

static void *wait_and_fault(void *barrier)
{
    if (barrier)
        pthread_barrier_wait(barrier);
    e2e_fault_pages(PAGES);
    return NULL;
}

/* Threads from before the stop and after it, a child, and the first thread each fault PAGES. */
static _Noreturn void run_threads(void)
{
    pthread_t threads[2 * THREADS];
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, wait_and_fault, &barrier);
    e2e_fault_pages(PAGES);
    raise(SIGSTOP);
    if (fork() == 0) {
        e2e_fault_pages(PAGES);
        _exit(EXIT_SUCCESS);
    }
    for (size_t i = THREADS; i < ARRAY_LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, wait_and_fault, NULL);
    wait_and_fault(&barrier);
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    _exit(wait(NULL) < 0);
}

static void await_stop(pid_t child)
{
    ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
}

static void run_to_end(pid_t child)
{
    int status = -1;

    ck_assert_int_eq(kill(child, SIGCONT), 0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

START_TEST(threads_from_before_and_after_attaching_are_counted_and_outlast_the_process)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    CLEANUP(e2e_disconnect) struct e2e_client client;
    pid_t child = fork();

    if (child == 0)
        run_threads();
    await_stop(child);
    e2e_daemon_start(&daemon, NULL);
    e2e_connect(&client, &daemon);

    struct e2e_session session = e2e_open(&client, OF_PID, child);

    run_to_end(child);

    json_auto_t *reading = e2e_call(&client, PROTO_SESSION_READ, "{'session':'%s'}", session.id);

    assert_within_a_percent(E2E_INTEGER(reading, "counters", FAULTS, "value"),
                            (json_int_t)(2 * THREADS + 2) * PAGES);
    ck_assert_str_eq(E2E_TEXT(reading, "counters", FAULTS, "status"), "exact");
    e2e_refused(&client, PROTO_NO_SUCH_TARGET, "no running process", PROTO_SESSION_OPEN, OF_PID,
                child);
}
END_TEST

static void count_short_processes(struct e2e_client *client, unsigned count)
{
    while (count--) {
        pid_t child = fork();

        if (child == 0) {
            raise(SIGSTOP);
            e2e_fault_pages(10);
            _exit(EXIT_SUCCESS);
        }
        await_stop(child);

        struct e2e_session session = e2e_open(client, OF_PID, child);

        run_to_end(child);
        ck_assert_int_ge(e2e_count(client, session.id, FAULTS), 10);
        json_decref(e2e_call(client, PROTO_SESSION_CLOSE, "{'session':'%s'}", session.id));
    }
}

START_TEST(a_thousand_short_processes_leak_nothing)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    CLEANUP(e2e_disconnect) struct e2e_client client;

    e2e_daemon_start(&daemon, NULL);
    e2e_connect(&client, &daemon);
    /* Closing a kernel's last task event costs it a grace period, so one stays open. */
    e2e_open(&client, OF_PID, getpid());
    count_short_processes(&client, 20);

    size_t descriptors = e2e_daemon_descriptors(&daemon, "");
    uint64_t memory_kb = e2e_daemon_status(&daemon, "RssAnon");

    count_short_processes(&client, 1000);
    ck_assert_uint_eq(e2e_daemon_descriptors(&daemon, ""), descriptors);
    assert_no_growth(&daemon, memory_kb);
}
END_TEST

/* The build's folder may be closed to other users. */
#define COPY_PROGRAMS                                                                              \
    "p=$(command -v pmuctl); cp /bin/true /bin/dd $p $(ldd $p | grep -o '/.*libpmud[^ ]*') $0"

static void become_nobody_in(void *folder)
{
    ck_assert(chdir(folder) == 0 && setenv("LD_LIBRARY_PATH", folder, 1) == 0);
    e2e_become(E2E_NOBODY, 0);
}

/* Linux stops counting a process that gains privilege, and gives no sign of it. */
START_TEST(a_command_that_gains_privilege_is_partial)
{
    static const mode_t modes[] = {0755, 04755, 02755};
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    CLEANUP(e2e_process_free) struct e2e_process process;
    char program[64];

    e2e_daemon_start(&daemon, NULL);
    snprintf(program, sizeof(program), "%s/true", daemon.folder);
    ck_assert_int_eq(e2e_run(&process, E2E_ARGV("sh", "-c", COPY_PROGRAMS, daemon.folder)), 0);
    ck_assert_int_eq(chown(program, 0, 1), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        ck_assert_int_eq(chmod(program, modes[i]), 0);
        e2e_process_free(&process);
        e2e_spawn(
            &process,
            E2E_ARGV("./pmuctl", "stat", "--socket", daemon.socket, "-e", FAULTS, "--", program),
            become_nobody_in, daemon.folder);
        ck_assert_msg(e2e_wait(&process) == 0, "%s", process.err);
        e2e_assert_holds(process.err, i ? "partial" : "exact");
    }
    /* It is setgid now, which stops the counting for root too. */
    e2e_process_free(&process);
    e2e_run(&process,
            E2E_ARGV("pmuctl", "stat", "--socket", daemon.socket, "-e", "cs", "--", program));
    e2e_assert_holds(process.err, "partial");
}
END_TEST

START_TEST(a_command_whose_child_gains_privilege_is_partial)
{
    static const mode_t modes[] = {0755, 04755};
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    CLEANUP(e2e_process_free) struct e2e_process process;
    char program[64];

    e2e_daemon_start(&daemon, NULL);
    snprintf(program, sizeof(program), "%s/dd", daemon.folder);
    ck_assert_int_eq(e2e_run(&process, E2E_ARGV("sh", "-c", COPY_PROGRAMS, daemon.folder)), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        ck_assert_int_eq(chmod(program, modes[i]), 0);
        e2e_process_free(&process);
        e2e_spawn(&process,
                  E2E_ARGV("./pmuctl", "stat", "--socket", daemon.socket, "-e", FAULTS, "--", "sh",
                           "-c", "./dd if=/dev/zero of=/dev/null bs=100M count=40; true"),
                  become_nobody_in, daemon.folder);
        ck_assert_msg(e2e_wait(&process) == 0, "%s", process.err);
        ck_assert_msg(!strstr(process.err, "partial") == !i, "%s", process.err);
    }
}
END_TEST

static bool setuid_works_in_tmp(void)
{
    struct statvfs tmp;

    return statvfs("/tmp", &tmp) == 0 && !(tmp.f_flag & (ST_NOSUID | ST_NOEXEC)) &&
           prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0;
}

void add_process_tests(TCase *tests)
{
    e2e_add_counting_test(
        tests, threads_from_before_and_after_attaching_are_counted_and_outlast_the_process);
    e2e_add_counting_test(tests, a_thousand_short_processes_leak_nothing);
    if (setuid_works_in_tmp()) {
        e2e_add_root_test(tests, a_command_that_gains_privilege_is_partial);
        e2e_add_root_test(tests, a_command_whose_child_gains_privilege_is_partial);
    } else {
        skip_test(a_command_that_gains_privilege_is_partial, "setuid has no effect in /tmp here");
        skip_test(a_command_whose_child_gains_privilege_is_partial,
                  "setuid has no effect in /tmp here");
    }
}
