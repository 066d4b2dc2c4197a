/* Whose processes an ordinary user may count. */
#include <fcntl.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

#define OF_PID "{'events':['page-faults'],'pid':%d}"

START_TEST(a_user_counts_only_its_own_processes)
{
    pid_t alices = sleeper_start_as(ALICE);
    pid_t bobs = sleeper_start_as(BOB);
    struct world world;

    world_start(&world);
    e2e_open(&world.alice, OF_PID, alices);
    e2e_open(&world.root, OF_PID, bobs);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, bobs);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID,
                world.daemon.process.pid);
    /* The connection came from this very process, but it is root's by now. */
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, getpid());
    world_stop(&world);
    sleeper_stop(alices);
    sleeper_stop(bobs);
}
END_TEST

/* Starts a process of root's with this id. */
static pid_t run_with_pid(pid_t pid)
{
    struct clone_args arguments = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));

    if (child == 0) {
        execlp("sleep", "sleep", "120", NULL);
        _exit(EXIT_FAILURE);
    }
    return child;
}

START_TEST(a_reused_pid_does_not_pass_for_the_users_own)
{
    struct world world;

    world_start(&world);

    pid_t pid = sleeper_start_as(ALICE);
    struct e2e_session session = e2e_open(&world.alice, OF_PID, pid);

    sleeper_stop(pid);

    json_int_t final = e2e_count(&world.alice, session.id, "page-faults");

    ck_assert_int_eq(run_with_pid(pid), pid);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "", PROTO_SESSION_OPEN, OF_PID, pid);
    ck_assert_int_eq(e2e_count(&world.alice, session.id, "page-faults"), final);
    sleeper_stop(pid);
    world_stop(&world);
}
END_TEST

static void ask_from_inside(void *world)
{
    struct e2e_client client;

    e2e_connect_as(&client, &((struct world *)world)->daemon, ALICE);
    e2e_refused(&client, PROTO_PERMISSION_DENIED, "namespace", PROTO_SESSION_OPEN, OF_PID, 1);
    e2e_open(&client, "{'events':['page-faults']}");
    e2e_connect(&client, &((struct world *)world)->daemon);
    e2e_refused(&client, PROTO_PERMISSION_DENIED, "namespace", PROTO_SESSION_OPEN, OF_PID, 1);
}

START_TEST(a_client_in_another_pid_namespace_counts_cpus_but_names_no_pid)
{
    struct world world;

    world_start(&world);
    sleeper_stop(sleeper_start_nested(ask_from_inside, &world));
    world_stop(&world);
}
END_TEST

/* Takes the descriptor. */
static void send_open(const struct e2e_client *client, int fd)
{
    char request[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"session.open\",\"params\":"
                     "{\"events\":[\"page-faults\"],\"pid\":1,\"pidfd\":true}}\n";
    union {
        char bytes[CMSG_SPACE(sizeof(fd))];
        struct cmsghdr header;
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(fd)),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    struct iovec part = {request, strlen(request)};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof(control)};

    ck_assert_int_ge(fd, 0);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    ck_assert_int_gt(sendmsg(client->socket, &packet, 0), 0);
    close(fd);
}

static json_t *open_by_descriptor(struct e2e_client *client, int fd)
{
    send_open(client, fd);
    return e2e_receive(client);
}

static int pidfd_of(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

START_TEST(a_pidfd_names_a_process_with_the_same_rights)
{
    struct world world;

    world_start(&world);

    pid_t own = sleeper_start_as(ALICE);
    int ended = pidfd_of(own);
    json_auto_t *others = open_by_descriptor(&world.bob, pidfd_of(own));
    json_auto_t *file = open_by_descriptor(&world.alice, open("/dev/null", O_RDONLY));

    e2e_assert_error(others, PROTO_PERMISSION_DENIED, "not yours");
    e2e_assert_error(file, PROTO_NO_SUCH_TARGET, "no pidfd");
    e2e_refused(&world.alice, PROTO_INVALID_PARAMS, "0 for 1", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'pid':1,'pidfd':true}");
    ck_assert_uint_eq(e2e_daemon_descriptors(&world.daemon, "pidfd"), 0);

    json_auto_t *opened = open_by_descriptor(&world.alice, pidfd_of(own));
    json_auto_t *list = e2e_call(&world.alice, PROTO_SESSION_LIST, "{}");
    CLEANUP(free_pointer) char *text = json_dumps(list, JSON_COMPACT);
    char target[32];

    ck_assert_ptr_nonnull(E2E_TEXT(opened, "result", "session"));
    snprintf(target, sizeof(target), "{\"pid\":%d}", own);
    e2e_assert_holds(text, target);
    sleeper_stop(own);

    json_auto_t *late = open_by_descriptor(&world.alice, ended);

    e2e_assert_error(late, PROTO_NO_SUCH_TARGET, "");
    world_stop(&world);
}
END_TEST

/* Its last close waits until the listener is closed, as it has bytes that nobody reads. */
static int lingering_socket(int listener)
{
    static const char bytes[65536];
    struct linger linger = {.l_onoff = 1, .l_linger = 3600};
    struct sockaddr_in address;
    socklen_t length = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&address, &length), 0);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, length), 0);
    ck_assert_int_eq(setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)), 0);
    while (send(fd, bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
        continue;
    return fd;
}

START_TEST(a_descriptor_whose_close_waits_holds_up_only_its_users_descriptors)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct world world;

    world_start(&world);

    pid_t bobs = sleeper_start_as(BOB);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    ck_assert_int_eq(bind(listener, (struct sockaddr *)&loopback, sizeof(loopback)), 0);
    ck_assert_int_eq(listen(listener, 4), 0);
    /* So that the daemon's closes are the last. A later signal would end their waiting. */
    kill(world.daemon.process.pid, SIGSTOP);
    for (int i = 0; i < 2; i++)
        send_open(&world.alice, lingering_socket(listener));
    kill(world.daemon.process.pid, SIGCONT);
    for (int i = 0; i < 2; i++) {
        json_auto_t *refusal = e2e_receive(&world.alice);

        e2e_assert_error(refusal, PROTO_NO_SUCH_TARGET, "no pidfd");
    }

    json_auto_t *dropped = open_by_descriptor(&world.alice, pidfd_of(bobs));
    json_auto_t *opened = open_by_descriptor(&world.bob, pidfd_of(bobs));

    e2e_assert_error(dropped, PROTO_INVALID_PARAMS, "0 for 1");
    ck_assert_ptr_nonnull(E2E_TEXT(opened, "result", "session"));
    close(listener);
    sleeper_stop(bobs);
    world_stop(&world);
}
END_TEST

START_TEST(a_user_counts_only_lists_and_threads_that_are_all_its_own)
{
    struct world world;

    world_start(&world);

    pid_t own = sleeper_start_as(ALICE);
    pid_t others = sleeper_start_as(BOB);

    e2e_open(&world.alice, "{'events':['page-faults'],'tid':[%d]}", own);
    e2e_refused(&world.alice, PROTO_INVALID_PARAMS, "twice", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'pid':[%d,%d]}", own, own);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "not yours", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'pid':[%d,%d]}", own, others);
    e2e_refused(&world.alice, PROTO_PERMISSION_DENIED, "not yours", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'tid':%d}", others);
    e2e_refused(&world.alice, PROTO_INVALID_PARAMS, "list of one or more", PROTO_SESSION_OPEN,
                "{'events':['page-faults'],'pid':[]}");
    sleeper_stop(own);
    sleeper_stop(others);
    world_stop(&world);
}
END_TEST

void add_process_rights_tests(TCase *tests)
{
    e2e_add_root_test(tests, a_user_counts_only_its_own_processes);
    e2e_add_root_test(tests, a_user_counts_only_lists_and_threads_that_are_all_its_own);
    e2e_add_root_test(tests, a_pidfd_names_a_process_with_the_same_rights);
    e2e_add_root_test(tests, a_descriptor_whose_close_waits_holds_up_only_its_users_descriptors);
    add_namespace_test(tests, a_reused_pid_does_not_pass_for_the_users_own, CLONE_NEWPID);
    add_namespace_test(tests, a_client_in_another_pid_namespace_counts_cpus_but_names_no_pid,
                       CLONE_NEWPID);
}
