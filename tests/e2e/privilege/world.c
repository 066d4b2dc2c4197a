#include "tests/e2e/privilege/world.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "daemon/kernel/tasks.h"

void world_start(struct world *world)
{
    /* The users connect with root's group, which is the socket's. */
    e2e_daemon_start(&world->daemon, "[session shared]\nevents = page-faults\n");
    e2e_connect(&world->root, &world->daemon);
    e2e_connect_as(&world->alice, &world->daemon, ALICE);
    e2e_connect_as(&world->bob, &world->daemon, BOB);
}

void world_stop(struct world *world)
{
    e2e_disconnect(&world->root);
    e2e_disconnect(&world->alice);
    e2e_disconnect(&world->bob);
    e2e_daemon_stop(&world->daemon);
}

pid_t sleeper_start(e2e_prepare *prepare, void *context)
{
    int ready[2];
    char byte = 0;

    ck_assert_int_eq(pipe2(ready, O_CLOEXEC), 0);

    pid_t child = fork();

    if (child == 0) {
        prepare(context);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (write(ready[1], &byte, 1) == 1)
            pause();
        _exit(EXIT_FAILURE);
    }
    close(ready[1]);
    ck_assert_int_eq(read(ready[0], &byte, 1), 1);
    close(ready[0]);
    return child;
}

void become_user(void *uid)
{
    e2e_become(*(uid_t *)uid, *(uid_t *)uid);
}

pid_t sleeper_start_as(uid_t uid)
{
    return sleeper_start(become_user, &uid);
}

pid_t sleeper_start_nested(e2e_prepare *prepare, void *context)
{
    CLEANUP(close_descriptor) int own = file_open(AT_FDCWD, "/proc/self/ns/pid", 0);

    ck_assert_int_eq(unshare(CLONE_NEWPID), 0);

    pid_t child = sleeper_start(prepare, context);

    ck_assert_int_eq(setns(own, CLONE_NEWPID), 0);
    return child;
}

void sleeper_stop(pid_t sleeper)
{
    ck_assert_int_gt(sleeper, 0);
    ck_assert_int_eq(kill(sleeper, SIGKILL), 0);
    ck_assert_int_eq(waitpid(sleeper, NULL, 0), sleeper);
}

static bool can_unshare(int kinds)
{
    int status = 1;
    pid_t child = fork();

    if (child == 0)
        _exit(unshare(kinds) < 0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void add_namespace_test(TCase *tests, const TTest *test, int kinds)
{
    if (can_unshare(kinds))
        e2e_add_root_test(tests, test);
    else
        skip_test(test, "this user may not make namespaces");
}

uint64_t status_field(pid_t pid, const char *field, int base)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/status", pid);

    CLEANUP(free_pointer) char *status = e2e_read_file(path);

    e2e_assert_holds(status, field);
    return strtoull(strchr(strstr(status, field), ':') + 1, NULL, base);
}

static int stop_at_child(void *parent, const struct dirent *entry)
{
    CLEANUP(buffer_free) struct buffer scratch = {0};
    int pid = (int)strtol(entry->d_name, NULL, 10);
    struct task_stat facts;
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    return task_read_stat(AT_FDCWD, path, &scratch, &facts) == 0 && facts.parent == *(pid_t *)parent
               ? pid
               : 0;
}

pid_t find_child(pid_t parent)
{
    pid_t child = folder_list("/proc", stop_at_child, &parent);

    ck_assert_int_gt(child, 0);
    return child;
}

struct kernel *kernel_start(void)
{
    struct error error = {0};
    struct kernel *kernel = kernel_new(&error);

    ck_assert_msg(kernel, "%s", error.message);
    return kernel;
}

long paranoid_level(void)
{
    CLEANUP(buffer_free) struct buffer level = {0};

    file_read(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", &level);
    return strtol(buffer_text(&level), NULL, 10);
}

/* As a service manager does it. The context is a mask of ambient capabilities. */
static void become_service(void *context)
{
    uint64_t mask = *(uint64_t *)context;
    cap_t state = cap_init();

    prctl(PR_SET_KEEPCAPS, 1);
    e2e_become(ALICE, ALICE);
    for (cap_value_t capability = 0; capability <= CAP_BPF; capability++)
        cap_set_flag(state, CAP_PERMITTED, 1, &capability,
                     mask & (UINT64_C(1) << capability) ? CAP_SET : CAP_CLEAR);
    cap_fill(state, CAP_INHERITABLE, CAP_PERMITTED);
    ck_assert_int_eq(cap_set_proc(state), 0);
    for (cap_value_t capability = 0; capability <= CAP_BPF; capability++)
        if (mask & (UINT64_C(1) << capability))
            ck_assert_int_eq(cap_set_ambient(capability, CAP_SET), 0);
}

void start_service(struct e2e_daemon *daemon, uint64_t capabilities, const char *config)
{
    e2e_daemon_init(daemon, config);
    ck_assert_int_eq(chown(daemon->folder, ALICE, ALICE), 0);
    e2e_daemon_launch(daemon, become_service, &capabilities);
}
