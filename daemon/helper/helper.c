#include "daemon/helper/helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/helper/privilege.h"
#include "daemon/helper/protocol.h"
#include "daemon/helper/server.h"

/*
 * The child keeps every signal blocked from its first instruction. A terminal and a service manager
 * signal the whole group, and a helper that died first would turn a clean stop into a failure.
 */
static int fork_helper(struct helper *helper)
{
    int ends[2];
    sigset_t all;
    sigset_t before;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    helper->pid = fork();
    if (helper->pid == 0)
        helper_serve(ends[1]);

    int status = helper->pid < 0 ? -errno : 0;

    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    helper->channel = ends[0];
    if (status < 0)
        close(ends[0]);
    return status;
}

static int await_greeting(struct helper *helper)
{
    int32_t greeting;
    struct helper_descriptors none;
    int status = helper_receive(helper->channel, &greeting, sizeof(greeting), &none);

    if (status < 0 || greeting < 0)
        return status < 0 ? status : greeting;
    helper->privilege = (enum kernel_privilege)greeting;
    return 0;
}

bool helper_start(struct helper *helper, struct error *error)
{
    int status = fork_helper(helper);

    if (status < 0)
        return FAIL(error, ERROR_FAULT,
                    "cannot start the helper process: %s; check the limits on processes and "
                    "descriptors",
                    strerror(-status));
    status = privilege_keep_only(KERNEL_PRIVILEGE_NONE);
    if (status == 0)
        status = await_greeting(helper);
    if (status == 0)
        return true;
    helper_stop(helper);
    return FAIL(error, ERROR_FAULT,
                "cannot give up privileges: %s; a system call filter must allow capset, prctl and "
                "perf_event_open",
                strerror(-status));
}

void helper_stop(struct helper *helper)
{
    /* Unlike a close, this also reaches the helper if the descriptor has been copied. */
    shutdown(helper->channel, SHUT_RDWR);
    close(helper->channel);
    TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
}

static uint32_t flags_of(const struct kernel_event_request *request)
{
    return (request->code.exclude_user ? HELPER_EXCLUDE_USER : 0U) |
           (request->code.exclude_kernel ? HELPER_EXCLUDE_KERNEL : 0U) |
           (request->disabled ? HELPER_DISABLED : 0U) | (request->pinned ? HELPER_PINNED : 0U) |
           (request->enable_on_exec ? HELPER_ENABLE_ON_EXEC : 0U) |
           (request->leader != KERNEL_NO_HANDLE ? HELPER_LEADER : 0U) |
           (request->cgroup != KERNEL_NO_HANDLE ? HELPER_CGROUP : 0U);
}

static int send_request(int channel, const struct kernel_event_request *request)
{
    struct helper_descriptors descriptors = {0};
    struct helper_request message = {.type = request->code.type,
                                     .config = request->code.config,
                                     .config1 = request->code.config1,
                                     .config2 = request->code.config2,
                                     .flags = flags_of(request),
                                     .cpu = request->cpu,
                                     .thread = request->thread};

    if (message.flags & HELPER_LEADER)
        descriptors.items[descriptors.count++] = request->leader;
    if (message.flags & HELPER_CGROUP)
        descriptors.items[descriptors.count++] = request->cgroup;
    return helper_send(channel, &message, sizeof(message), &descriptors);
}

/* Returns the reply, or -EPIPE. */
static int receive_reply(int channel, struct helper_descriptors *descriptors)
{
    int32_t reply;
    int status = helper_receive(channel, &reply, sizeof(reply), descriptors);

    if (status == 0 || status == -EMFILE)
        return reply;
    /* A reply that came later would pass for the next request's, so this is the helper's end. */
    shutdown(channel, SHUT_RDWR);
    return -EPIPE;
}

int helper_open_event(struct helper *helper, const struct kernel_event_request *request)
{
    struct helper_descriptors event;
    struct helper_descriptors none;
    int status = send_request(helper->channel, request);

    if (status < 0)
        return status;
    status = receive_reply(helper->channel, &event);
    if (status != HELPER_DESCRIPTOR)
        return status;
    status = receive_reply(helper->channel, &none);
    if (status == 0)
        return event.count ? event.items[0] : -EMFILE;
    helper_descriptors_close(&event);
    return status;
}
