/* Whether cgroups and processes can be counted, and which CPUs are left alone. */
#include <errno.h>
#include <linux/perf_event.h>

#include "daemon/diagnose/diagnosis.h"

static const struct finding cgroups = {.id = "cgroups", .severity = FINDING_OK};
static const struct finding isolated = {.id = "isolated_cpus", .severity = FINDING_OK};

static const struct finding no_cgroup2 = {
    .id = "no_cgroup2",
    .severity = FINDING_WARNING,
    .cause = "cgroup v2 is not mounted where the daemon runs",
    .remedy = "boot with systemd.unified_cgroup_hierarchy=1, or run: mount -t cgroup2 none FOLDER",
};

static const struct finding no_cgroup_events = {
    .id = "no_cgroup_events",
    .severity = FINDING_WARNING,
    .cause = "the kernel lacks CONFIG_CGROUP_PERF, or its perf_event controller is bound to "
             "cgroup v1",
    .remedy = "boot with cgroup_no_v1=perf_event, on a kernel with CONFIG_CGROUP_PERF=y",
};

static const struct finding hidden_processes = {
    .id = "processes_hidden",
    .severity = FINDING_WARNING,
    .cause = "/proc is mounted with hidepid, so the daemon cannot see them",
    .remedy = "add the daemon's user to the group in that mount's gid= option, and leave "
              "ProtectProc= out of its unit",
};

static const struct finding foreign_proc = {
    .id = "processes_hidden",
    .severity = FINDING_WARNING,
    .cause = "/proc is missing, or belongs to another pid namespace than the daemon's",
    .remedy = "mount /proc from inside the daemon's pid namespace",
};

static void check_cgroups(struct diagnosis *diagnosis)
{
    struct kernel_cgroup facts;
    kernel_handle root = kernel_cgroup_open(diagnosis->kernel, "", &facts);

    if (root == -ENOTSUP)
        diagnosis_report(diagnosis, no_cgroup2, "Cgroups cannot be counted");
    if (root < 0)
        return;

    int status = diagnosis_try_event(diagnosis, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, root);

    kernel_close(diagnosis->kernel, root);
    if (status == 0)
        diagnosis_report(diagnosis, cgroups, "Cgroups can be counted");
    else if (status == -ENOENT || status == -EINVAL || status == -EBADF)
        diagnosis_report(diagnosis, no_cgroup_events, "Cgroups cannot be counted");
}

static void check_processes(struct diagnosis *diagnosis)
{
    struct kernel_task init;
    int status = kernel_task_describe(diagnosis->kernel, 1, &init);

    if (status == -EXDEV)
        diagnosis_report(diagnosis, foreign_proc, "Processes cannot be counted");
    else if (status == -ESRCH &&
             strstr(diagnosis_read(diagnosis, "/proc/self/mountinfo"), "hidepid="))
        diagnosis_report(diagnosis, hidden_processes, "Other users' processes cannot be counted");
}

void check_targets(struct diagnosis *diagnosis)
{
    const struct cpuset *left_alone = machine_isolated(diagnosis->machine);

    check_cgroups(diagnosis);
    check_processes(diagnosis);
    if (cpuset_count(left_alone))
        diagnosis_report(diagnosis, isolated,
                         "CPUs %s are isolated, and are counted only by sessions that name them",
                         diagnosis_cpu_list(diagnosis, left_alone));
}
