#include "daemon/helper/helper.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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
    struct helper_greeting greeting;
    struct helper_descriptors none;
    int status = helper_receive(helper->channel, &greeting, sizeof(greeting), &none);

    if (status < 0)
        return status;
    helper->privilege = (enum privilege)greeting.privilege;
    helper->may_load = greeting.may_load;
    return greeting.status;
}

bool helper_start(struct helper *helper, struct error *error)
{
    int status = fork_helper(helper);

    if (status < 0)
        return FAIL(error, ERROR_FAULT,
                    "cannot start the helper process: %s; check the limits on processes and "
                    "descriptors",
                    strerror(-status));
    status = privilege_keep_only(PRIVILEGE_NONE);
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

int helper_open_event(struct helper *helper, const struct helper_request *request,
                      const struct helper_descriptors *given)
{
    struct helper_descriptors event;
    struct helper_descriptors none;
    int status = helper_send(helper->channel, request, sizeof(*request), given);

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

int helper_set_loader(struct helper *helper, int socket)
{
    struct helper_request request = {.flags = HELPER_LOADER};
    struct helper_descriptors given = {{socket}, socket >= 0};
    int status = helper_send(helper->channel, &request, sizeof(request), &given);

    return status < 0 ? status : receive_reply(helper->channel, &given);
}
