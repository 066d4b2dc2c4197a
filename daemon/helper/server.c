#include "daemon/helper/server.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/helper/loader.h"
#include "daemon/helper/policy.h"
#include "daemon/helper/privilege.h"
#include "daemon/helper/protocol.h"

#define CHANNEL 0

/* Every field that is not named here stays 0, so the event has no period and records nothing. */
static struct perf_event_attr counting_attributes(const struct helper_request *request)
{
    uint32_t flags = request->flags;

    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = request->type,
        .config = request->config,
        .config1 = request->config1,
        .config2 = request->config2,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
                       PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = request->thread != 0 && !(flags & HELPER_NO_INHERIT),
        .disabled = (flags & HELPER_DISABLED) != 0,
        .pinned = (flags & HELPER_PINNED) != 0,
        .enable_on_exec = (flags & HELPER_ENABLE_ON_EXEC) != 0,
        .exclude_user = (flags & HELPER_EXCLUDE_USER) != 0,
        .exclude_kernel = (flags & HELPER_EXCLUDE_KERNEL) != 0,
        .exclude_guest = (flags & HELPER_EXCLUDE_GUEST) != 0,
        .exclude_host = (flags & HELPER_EXCLUDE_HOST) != 0,
        .exclude_hv = (flags & (HELPER_EXCLUDE_USER | HELPER_EXCLUDE_KERNEL)) != 0,
    };
}

static int open_event(const struct helper_request *request, const struct helper_descriptors *given)
{
    struct perf_event_attr attributes = counting_attributes(request);
    bool has_leader = request->flags & HELPER_LEADER;
    bool has_cgroup = request->flags & HELPER_CGROUP;

    if (given->count != (size_t)has_leader + has_cgroup || request->thread < 0 ||
        (has_cgroup && request->thread))
        return -EINVAL;

    int task = request->thread ? request->thread : -1;

    /* Older drivers for Apple's CPUs take only events that leave out virtual machines. */
    for (;; attributes.exclude_guest = 1) {
        long event =
            syscall(SYS_perf_event_open, &attributes, has_cgroup ? given->items[has_leader] : task,
                    request->cpu, has_leader ? given->items[0] : -1,
                    PERF_FLAG_FD_CLOEXEC | (has_cgroup ? PERF_FLAG_PID_CGROUP : 0));

        if (event >= 0 || errno != EOPNOTSUPP || attributes.exclude_guest ||
            attributes.exclude_host)
            return event < 0 ? -errno : (int)event;
    }
}

static bool may_count_cpus(void)
{
    struct helper_request request = {.type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_DUMMY,
                                     .flags = HELPER_DISABLED,
                                     .cpu = sched_getcpu()};
    int event = open_event(&request, &(struct helper_descriptors){0});

    if (event >= 0)
        close(event);
    /* Any other failure comes after the check of privilege, or will pass. */
    return event != -EACCES && event != -EPERM && event != -ENOSYS;
}

/*
 * What a paranoid level means differs between distributions, so each capability is tried. Having
 * none comes last: even where that can count CPUs, it cannot count other users' processes.
 */
static enum privilege find_least_privilege(void)
{
    if (privilege_try(PRIVILEGE_PERFMON) && may_count_cpus())
        return PRIVILEGE_PERFMON;
    if (privilege_try(PRIVILEGE_SYS_ADMIN) && may_count_cpus())
        return PRIVILEGE_SYS_ADMIN;
    return PRIVILEGE_NONE;
}

static int reply(int32_t value, const struct helper_descriptors *descriptors)
{
    return helper_send(CHANNEL, &value, sizeof(value), descriptors);
}

static int hand_over(int event)
{
    if (event < 0)
        return event;

    int status = reply(HELPER_DESCRIPTOR, &(struct helper_descriptors){{event}, 1});

    close(event);
    return status;
}

static void end_loader(pid_t *loader)
{
    if (*loader > 0) {
        kill(*loader, SIGKILL);
        waitpid(*loader, NULL, 0);
    }
    *loader = 0;
}

/* There is at most one, however often the daemon asks. */
static int replace_loader(pid_t *loader, const struct helper_descriptors *given)
{
    end_loader(loader);
    if (given->count == 0)
        return 0;
    *loader = fork();
    if (*loader == 0) {
        close(CHANNEL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_NAME, "pmud-loader");
        /* Where the helper has CAP_SYS_ADMIN instead, this fails and changes nothing. */
        privilege_try(PRIVILEGE_PERFMON_BPF);
        loader_run(given->items[0]);
        _exit(EXIT_SUCCESS);
    }
    return *loader < 0 ? -errno : 0;
}

static int answer(const struct helper_request *request, const struct helper_descriptors *given,
                  struct pmu_policy *policy, pid_t *loader)
{
    if (request->flags & HELPER_LOADER)
        return replace_loader(loader, given);

    int status = pmu_policy_check(policy, request->type);

    return status < 0 ? status : hand_over(open_event(request, given));
}

/* Returns false once the daemon is gone, or has broken the protocol. */
static bool serve_request(struct pmu_policy *policy, pid_t *loader)
{
    struct helper_request request;
    struct helper_descriptors given;
    int status = helper_receive(CHANNEL, &request, sizeof(request), &given);

    if (status < 0 && status != -EMFILE)
        return false;
    if (status == 0)
        status = answer(&request, &given, policy, loader);
    helper_descriptors_close(&given);
    return reply(status, NULL) == 0;
}

_Noreturn void helper_serve(int channel)
{
    struct pmu_policy policy = {0};
    pid_t loader = 0;

    if (dup2(channel, CHANNEL) < 0)
        _exit(EXIT_FAILURE);
    closefrom(CHANNEL + 1);
    prctl(PR_SET_NAME, "pmud-helper");

    enum privilege privilege = find_least_privilege();
    /* CAP_SYS_ADMIN includes the right to load, and CAP_PERFMON needs CAP_BPF beside it. */
    bool keeps_bpf =
        privilege == PRIVILEGE_PERFMON && loader_is_built() && privilege_try(PRIVILEGE_PERFMON_BPF);
    struct helper_greeting greeting = {
        .status = privilege_keep_only(keeps_bpf ? PRIVILEGE_PERFMON_BPF : privilege),
        .privilege = (int32_t)privilege,
        .may_load = keeps_bpf || privilege == PRIVILEGE_SYS_ADMIN};

    /* Only the loader puts CAP_BPF into effect. */
    privilege_try(privilege);
    if (helper_send(CHANNEL, &greeting, sizeof(greeting), NULL) < 0 || greeting.status < 0)
        _exit(EXIT_FAILURE);
    while (serve_request(&policy, &loader))
        continue;
    end_loader(&loader);
    _exit(EXIT_SUCCESS);
}
