/* Whether cgroups and processes can be counted, and which CPUs are left alone. */
#include <errno.h>
#include <linux/perf_event.h>

#include "daemon/diagnose/diagnosis.h"
#include "daemon/kernel/attribution.h"

static const struct finding cgroups = {.id = "cgroups", .severity = FINDING_OK};
static const struct finding isolated = {.id = "isolated_cpus", .severity = FINDING_OK};

static const struct finding attribution = {.id = "attribution", .severity = FINDING_OK};

static const struct finding unwatched = {
    .id = "cgroups_unwatched",
    .severity = FINDING_WARNING,
    .cause = "the daemon is out of inotify watches or instances, so it only looks once a second",
    .remedy = "raise the sysctls fs.inotify.max_user_watches and fs.inotify.max_user_instances",
};

static const struct finding unreadable = {
    .id = "cgroups_unreadable",
    .severity = FINDING_WARNING,
    .cause = "a pattern leads through a cgroup whose folder the daemon's user may not read",
    .remedy = "make that folder readable (find /sys/fs/cgroup -type d ! -perm -o=rx lists them), "
              "or narrow the pattern",
};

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

static void check_attribution(struct diagnosis *diagnosis)
{
    struct kernel_attribution_cost cost = kernel_attribution_cost(diagnosis->kernel);

    if (diagnosis->sessions.native_reason)
        diagnosis_report(
            diagnosis, attribution,
            "Each cgroup gets events of its own, and there are no counts by process: %s",
            diagnosis->sessions.native_reason);
    else if (!cost.switch_ns || !cost.elapsed_ns)
        diagnosis_report(diagnosis, attribution,
                         "Counts are attributed to cgroups and processes with BPF, whose cost is "
                         "measured while a session uses it");
    else
        diagnosis_report(
            diagnosis, attribution,
            "Counts are attributed with BPF, which has taken %.2f microseconds at each of %.0f "
            "switches a second (%.3f%% of one CPU), and %zu KiB",
            (double)cost.switch_ns / 1e3, (double)cost.switches * 1e9 / (double)cost.elapsed_ns,
            100 * (double)cost.switches * (double)cost.switch_ns / (double)cost.elapsed_ns,
            cost.map_bytes / 1024);
    if (diagnosis->sessions.unwatched)
        diagnosis_report(diagnosis, unwatched,
                         "New cgroups may be going uncounted, in %zu of the sessions",
                         diagnosis->sessions.unwatched);
    if (diagnosis->sessions.unreadable)
        diagnosis_report(diagnosis, unreadable,
                         "Hidden cgroups may be going uncounted, in %zu of the sessions",
                         diagnosis->sessions.unreadable);
}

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
    /* Attribution needs no perf_event controller. */
    if (status == 0 || (diagnosis->may_count && !diagnosis->sessions.native_reason)) {
        diagnosis_report(diagnosis, cgroups, "Cgroups can be counted");
        check_attribution(diagnosis);
    } else if (status == -ENOENT || status == -EINVAL || status == -EBADF) {
        diagnosis_report(diagnosis, no_cgroup_events, "Cgroups cannot be counted");
    }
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
