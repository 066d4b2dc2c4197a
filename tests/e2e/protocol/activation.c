/* The test plays the service manager. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/e2e/protocol/parts.h"

#define FIRST_PASSED_DESCRIPTOR 3

struct manager {
    int listener;
    int notices;
    char notices_path[64];
};

static int bind_to(const char *path, int type)
{
    int bound = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    struct sockaddr_un address;
    struct error error;

    ck_assert(proto_socket_address(&address, path, &error));
    ck_assert_int_eq(bind(bound, (struct sockaddr *)&address, sizeof(address)), 0);
    return bound;
}

static void pass_socket(void *context)
{
    const struct manager *manager = context;
    char pid[16];

    snprintf(pid, sizeof(pid), "%d", (int)getpid());
    setenv("LISTEN_PID", pid, true);
    setenv("LISTEN_FDS", "1", true);
    setenv("NOTIFY_SOCKET", manager->notices_path, true);
    dup2(manager->listener, FIRST_PASSED_DESCRIPTOR);
    fcntl(FIRST_PASSED_DESCRIPTOR, F_SETFD, 0);
}

static void expect_notice(const struct manager *manager, const char *state)
{
    char notice[64] = "";

    ck_assert_int_gt(recv(manager->notices, notice, sizeof(notice) - 1, 0), 0);
    ck_assert_str_eq(notice, state);
}

START_TEST(the_client_that_activates_it_finds_standing_sessions_counting)
{
    CLEANUP(fixture_stop) struct fixture fixture;
    struct manager manager;

    e2e_daemon_init(&fixture.daemon, CLOCK_CONFIG);
    snprintf(manager.notices_path, sizeof(manager.notices_path), "%s/notify",
             fixture.daemon.folder);
    manager.notices = bind_to(manager.notices_path, SOCK_DGRAM);
    manager.listener = bind_to(fixture.daemon.socket, SOCK_STREAM);
    ck_assert_int_eq(listen(manager.listener, 1), 0);
    e2e_connect(&fixture.client, &fixture.daemon);
    send_quoted(&fixture.client, READ_CLOCK "\n");
    e2e_daemon_launch(&fixture.daemon, pass_socket, &manager);
    ck_assert_int_gt(receive_clock(&fixture.client), 0);
    expect_notice(&manager, "READY=1");
    ck_assert(!e2e_daemon_reload(&fixture.daemon, "[nonsense]\n"));
    expect_notice(&manager, "RELOADING=1");
    expect_notice(&manager, "READY=1");
    e2e_daemon_terminate(&fixture.daemon);
    expect_notice(&manager, "STOPPING=1");
    ck_assert_int_eq(access(fixture.daemon.socket, F_OK), 0);
    close(manager.listener);
    close(manager.notices);
}
END_TEST

void add_activation_tests(TCase *tests)
{
    const TTest *test = the_client_that_activates_it_finds_standing_sessions_counting;

    if (WITH_SYSTEMD)
        e2e_add_counting_test(tests, test);
    else
        skip_test(test, "pmud is built without libsystemd");
}
