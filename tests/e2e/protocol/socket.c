#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

#define PMUD(daemon) E2E_ARGV("pmud", "--socket", (daemon)->socket, "--config", (daemon)->config)

static void expect_exit(const char *const *argv, int status, const char *words)
{
    CLEANUP(e2e_process_free) struct e2e_process process;

    ck_assert_int_eq(e2e_run(&process, argv), status);
    e2e_assert_holds(status ? process.err : process.out, words);
}

static json_t *ask_instance(const struct e2e_daemon *daemon)
{
    CLEANUP(e2e_disconnect) struct e2e_client client;

    e2e_connect(&client, daemon);

    json_auto_t *info = e2e_call(&client, "daemon.info", "{}");

    return json_incref(E2E_GET(info, "instance"));
}

static mode_t mode_of(const char *path)
{
    struct stat file;

    ck_assert_msg(lstat(path, &file) == 0, "%s: %s", path, strerror(errno));
    return file.st_mode;
}

START_TEST(it_starts_again_over_a_stale_socket_as_a_new_instance)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;

    e2e_daemon_start(&daemon, NULL);

    json_auto_t *first = ask_instance(&daemon);

    e2e_daemon_kill(&daemon);
    ck_assert(S_ISSOCK(mode_of(daemon.socket)));
    e2e_daemon_launch(&daemon, NULL, NULL);

    json_auto_t *second = ask_instance(&daemon);

    ck_assert(!json_equal(first, second));
}
END_TEST

START_TEST(a_second_daemon_is_refused_even_while_the_first_is_stuck)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    fixture_start(&fixture, NULL);
    expect_exit(PMUD(&fixture.daemon), 1, "already running");
    fixture_freeze(&fixture);
    expect_exit(PMUD(&fixture.daemon), 1, "already running");
    fixture_thaw(&fixture);
    json_decref(ask_instance(&fixture.daemon));
}
END_TEST

static size_t count_running(const struct e2e_process *processes, size_t count)
{
    size_t running = 0;

    while (count--)
        running += !e2e_has_exited(&processes[count]);
    return running;
}

START_TEST(of_daemons_that_start_at_once_over_a_stale_socket_one_wins)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    struct e2e_process competitors[6];

    e2e_daemon_start(&daemon, NULL);
    e2e_daemon_kill(&daemon);
    for (size_t i = 0; i < ARRAY_LENGTH(competitors); i++)
        e2e_spawn(&competitors[i], PMUD(&daemon), NULL, NULL);
    E2E_AWAIT(count_running(competitors, ARRAY_LENGTH(competitors)) <= 1);
    for (size_t i = 0; i < ARRAY_LENGTH(competitors); i++)
        E2E_AWAIT(strstr(e2e_peek(&competitors[i])->err, "listening on") ||
                  strstr(competitors[i].err, "already running"));
    json_decref(ask_instance(&daemon));
    for (size_t i = 0; i < ARRAY_LENGTH(competitors); i++)
        e2e_process_free(&competitors[i]);
}
END_TEST

START_TEST(sigterm_leaves_no_file_behind)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    char pattern[sizeof(fixture.daemon.socket) + 1];
    glob_t found;

    fixture_start(&fixture, NULL);
    snprintf(pattern, sizeof(pattern), "%s*", fixture.daemon.socket);
    e2e_daemon_terminate(&fixture.daemon);
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), GLOB_NOMATCH);
}
END_TEST

START_TEST(a_daemon_does_not_remove_the_socket_of_one_that_took_its_path)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon first;
    CLEANUP(e2e_daemon_stop) struct e2e_daemon second;

    e2e_daemon_start(&first, NULL);
    e2e_daemon_start(&second, NULL);
    ck_assert_int_eq(rename(second.socket, first.socket), 0);
    e2e_daemon_terminate(&first);
    json_decref(ask_instance(&first));
}
END_TEST

static void set_umask(void *mask)
{
    umask(*(mode_t *)mask);
}

START_TEST(it_makes_the_folder_whatever_the_umask)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;

    e2e_daemon_init(&daemon, NULL);
    snprintf(daemon.socket, sizeof(daemon.socket), "%s/a//b/pmud.sock", daemon.folder);
    e2e_daemon_launch(&daemon, set_umask, &(mode_t){0077});
    ck_assert_uint_eq(mode_of(daemon.socket), S_IFSOCK | 0660);
    *strrchr(daemon.socket, '/') = '\0';
    ck_assert_uint_eq(mode_of(daemon.socket), S_IFDIR | 0755);
}
END_TEST

/* Its mode is right at the end and was never changed, so it was right from the start. */
START_TEST(the_socket_is_never_open_to_all)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char event[4096];

    e2e_daemon_init(&daemon, NULL);
    ck_assert_int_ge(inotify_add_watch(changes, daemon.folder, IN_ATTRIB | IN_MOVED_TO), 0);
    e2e_daemon_launch(&daemon, set_umask, &(mode_t){0});
    ck_assert_uint_eq(mode_of(daemon.socket), S_IFSOCK | 0660);
    ck_assert_int_eq(read(changes, event, sizeof(event)), -1);
    ck_assert_int_eq(chmod(daemon.socket, 0600), 0);
    ck_assert_int_gt(read(changes, event, sizeof(event)), 0);
    close(changes);
}
END_TEST

START_TEST(a_path_that_cannot_be_the_socket_is_refused_and_left_alone)
{
    CLEANUP(e2e_daemon_stop) struct e2e_daemon daemon;
    char long_path[160];

    e2e_daemon_init(&daemon, NULL);
    e2e_write_file(daemon.socket, "precious");
    expect_exit(PMUD(&daemon), 1, "is not a socket");

    CLEANUP(free_pointer) char *contents = e2e_read_file(daemon.socket);

    ck_assert_str_eq(contents, "precious");
    snprintf(long_path, sizeof(long_path), "%s/%0100d", daemon.folder, 0);
    expect_exit(E2E_ARGV("pmud", "--socket", long_path, "--config", daemon.config), 1, "too long");
}
END_TEST

static void close_standard_streams(void *context)
{
    (void)context;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
}

START_TEST(it_counts_with_its_standard_streams_closed)
{
    CLEANUP(fixture_stop) struct fixture fixture;

    e2e_daemon_init(&fixture.daemon, NULL);
    e2e_spawn(
        &fixture.daemon.process,
        E2E_ARGV("pmud", "--socket", fixture.daemon.socket, "--config", fixture.daemon.config),
        close_standard_streams, NULL);
    E2E_AWAIT(e2e_try_connect(&fixture.client, fixture.daemon.socket));

    struct e2e_session session = e2e_open(&fixture.client, "{'events':['page-faults']}");

    e2e_fault_pages(1000);
    ck_assert_int_ge(e2e_count(&fixture.client, session.id, "page-faults"), 1000);
    ck_assert_uint_ge(e2e_daemon_descriptors(&fixture.daemon, "/dev/null"), 3);
}
END_TEST

START_TEST(the_command_line_explains_itself)
{
    expect_exit(E2E_ARGV("pmud", "--help"), 0, "--check-config");
    expect_exit(E2E_ARGV("pmud", "--version"), 0, "pmud " PMUD_VERSION "\n");
    expect_exit(E2E_ARGV("pmud", "--check-config", "--sokcet"), 2, "--help");
    expect_exit(E2E_ARGV("pmud", "--check-config", "extra"), 2, "\"extra\"");
}
END_TEST

void add_socket_tests(TCase *tests)
{
    tcase_add_test(tests, it_starts_again_over_a_stale_socket_as_a_new_instance);
    tcase_add_test(tests, a_second_daemon_is_refused_even_while_the_first_is_stuck);
    tcase_add_test(tests, of_daemons_that_start_at_once_over_a_stale_socket_one_wins);
    tcase_add_test(tests, sigterm_leaves_no_file_behind);
    tcase_add_test(tests, a_daemon_does_not_remove_the_socket_of_one_that_took_its_path);
    tcase_add_test(tests, it_makes_the_folder_whatever_the_umask);
    tcase_add_test(tests, the_socket_is_never_open_to_all);
    tcase_add_test(tests, a_path_that_cannot_be_the_socket_is_refused_and_left_alone);
    e2e_add_counting_test(tests, it_counts_with_its_standard_streams_closed);
    tcase_add_test(tests, the_command_line_explains_itself);
}
