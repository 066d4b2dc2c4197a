#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "daemon/helper/loader.h"
#include "daemon/kernel/attribution.h"
#include "daemon/kernel/state.h"

/* How long a lack of memory, descriptors or processes keeps the daemon from trying again. */
#define SHORTAGE_NS (60 * NS_PER_S)

static bool is_linux_5_19_or_later(void)
{
    struct utsname names;
    char *rest;

    uname(&names);

    unsigned long major = strtoul(names.release, &rest, 10);

    return major > 5 || (major == 5 && *rest && strtoul(rest + 1, NULL, 10) >= 19);
}

const char *kernel_attribution_obstacle(struct kernel *kernel)
{
    struct kernel_cgroup root;

    if (kernel->loading.bpf)
        return NULL;
    if (!loader_is_built())
        return "pmud was built without BPF, which needs libbpf, clang and a 64-bit machine";
    if (!is_linux_5_19_or_later())
        return "the kernel is older than Linux 5.19";
    if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
        return "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)";
    /* There the hook on moves runs with interrupts on, and a CPU's state would need a lock. */
    if (access("/sys/kernel/realtime", F_OK) == 0)
        return "the kernel is a real-time one (PREEMPT_RT)";
    if (!kernel->helper.may_load)
        return "the daemon has neither CAP_BPF with CAP_PERFMON, nor CAP_SYS_ADMIN";
    if (kernel_cgroup_describe(kernel, "", &root) == -ENOTSUP)
        return "cgroup v2 is not mounted";
    if (kernel_now(kernel) < kernel->loading.failed_until)
        return kernel->loading.failure;
    return NULL;
}

static void end_loader(struct kernel *kernel)
{
    if (!kernel->loading.under_way)
        return;
    kernel->loading.under_way = false;
    close(kernel->loading.socket);
    helper_set_loader(&kernel->helper, -1);
}

void kernel_attribution_stop(struct kernel *kernel)
{
    end_loader(kernel);
    bpf_free(kernel->loading.bpf);
    kernel->loading.bpf = NULL;
    free(kernel->loading.slots);
    kernel->loading.slots = NULL;
}

static int start_loader(struct kernel *kernel)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    kernel->loading.under_way = true;
    kernel->loading.announced = false;
    kernel->loading.socket = ends[0];

    int status = helper_set_loader(&kernel->helper, ends[1]);

    close(ends[1]);
    if (status == 0)
        status = notices_add(&kernel->notices, ends[0], EPOLLIN | EPOLLONESHOT,
                             KERNEL_NOTICE_ATTRIBUTION);
    return status < 0 ? status : -EINPROGRESS;
}

static int take_program(struct kernel *kernel, uint32_t cpus, struct helper_descriptors *given)
{
    struct loading *loading = &kernel->loading;
    struct kernel_cgroup root = {0};
    struct stat pid_ns = {0};
    int status = bpf_new(&loading->bpf, cpus, given);

    if (status == 0)
        status = kernel_cgroup_describe(kernel, "", &root);
    if (status < 0)
        return status;
    loading->slots = malloc(cpus * sizeof(*loading->slots));
    if (!loading->slots)
        return -ENOMEM;
    loading->cpus = cpus;
    loading->attached_at = kernel_now(kernel);
    /* Without a /proc of its own, the daemon can name no process. */
    stat("/proc/self/ns/pid", &pid_ns);
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        struct cpu_state *state = bpf_state(loading->bpf, cpu);

        state->buffer = 2 * cpu;
        state->root_id = root.id;
        state->pid_namespace = (__u32)pid_ns.st_ino;
        for (size_t slot = 0; slot < EVENT_SLOTS; slot++)
            loading->slots[cpu][slot] = KERNEL_NO_HANDLE;
    }
    return notices_add(&kernel->notices, bpf_wakeup_descriptor(loading->bpf), EPOLLIN | EPOLLET,
                       KERNEL_NOTICE_ATTRIBUTION);
}

static int take_report(struct kernel *kernel, struct loader_report *report)
{
    struct helper_descriptors given;
    int status = helper_receive(kernel->loading.socket, report, sizeof(*report), &given);

    if (status == -EAGAIN)
        return -EINPROGRESS;
    end_loader(kernel);
    if (status == 0)
        status = report->status;
    return status < 0 ? status : take_program(kernel, report->cpus, &given);
}

int kernel_attribution_start(struct kernel *kernel)
{
    struct loading *loading = &kernel->loading;
    struct loader_report report = {0};

    if (loading->bpf)
        return 0;
    if (!loading->under_way && kernel_attribution_obstacle(kernel))
        return -ENOTSUP;
    if (loading->under_way && !loading->announced)
        return -EINPROGRESS;

    int status = loading->under_way ? take_report(kernel, &report) : start_loader(kernel);

    if (status == 0 || status == -EINPROGRESS)
        return status;
    kernel_attribution_stop(kernel);
    if (report.status)
        memcpy(loading->failure, report.problem, sizeof(loading->failure));
    else
        snprintf(loading->failure, sizeof(loading->failure), "cannot load the BPF program: %s",
                 status == -EPIPE ? "the loader died" : strerror(-status));
    loading->failed_until = KERNEL_NEVER;
    if (status == -ENOMEM || status == -EMFILE || status == -EAGAIN || status == -EPIPE)
        loading->failed_until = kernel_now(kernel) + SHORTAGE_NS;
    return status;
}

struct kernel_attribution_cost kernel_attribution_cost(struct kernel *kernel)
{
    const struct loading *loading = &kernel->loading;
    struct kernel_attribution_cost cost = {0};
    uint64_t timed = 0;
    uint64_t timed_ns = 0;

    if (!loading->bpf)
        return cost;
    for (uint32_t cpu = 0; cpu < loading->cpus; cpu++) {
        const struct cpu_state *state = bpf_state(loading->bpf, cpu);

        cost.switches += state->switches;
        timed += (state->switches + TIMED_ONE_IN - 1) / TIMED_ONE_IN;
        timed_ns += state->timed_ns;
    }
    cost.switch_ns = timed ? timed_ns / timed : 0;
    cost.elapsed_ns = kernel_now(kernel) - loading->attached_at;
    cost.map_bytes = bpf_map_bytes(loading->bpf);
    return cost;
}
