/* Whether the daemon may count at all: the paranoid level, capabilities and system call filters. */
#include <errno.h>
#include <linux/perf_event.h>

#include "daemon/diagnose/diagnosis.h"

/* From this level on, kernels with Debian's patch want CAP_SYS_ADMIN. */
#define PARANOID_STRICT 3

static const struct finding allowed = {.id = "privilege", .severity = FINDING_OK};

static const struct finding no_capability = {
    .id = "no_capability",
    .severity = FINDING_WARNING,
    .cause = "the paranoid level lets anyone count CPUs, but the daemon has no capability, which "
             "other users' processes need",
    .remedy = "start it as root or through its systemd unit, or give it CAP_PERFMON",
};

static const struct finding no_perf_events = {
    .id = "no_perf_events",
    .severity = FINDING_ERROR,
    .cause = "the kernel was built without CONFIG_PERF_EVENTS, or a sandbox hides the call",
    .remedy = "boot a kernel with CONFIG_PERF_EVENTS=y, or run the daemon outside the sandbox",
};

static const struct finding blocked = {
    .id = "blocked",
    .severity = FINDING_ERROR,
    .cause = "a system call filter or a security module refuses perf_event_open; containers do so "
             "by default",
    .remedy = "start the container with --cap-add PERFMON, add perf_event_open to the unit's "
              "SystemCallFilter=, or allow it in the SELinux or AppArmor policy",
};

static const struct finding level_was_raised = {
    .id = "no_permission",
    .severity = FINDING_ERROR,
    .cause = "the daemon kept only CAP_PERFMON, which was enough when it started; at this "
             "paranoid level the kernel wants CAP_SYS_ADMIN",
    .remedy = "restart the daemon, or run: sysctl kernel.perf_event_paranoid=2",
};

static const struct finding needs_sys_admin = {
    .id = "no_permission",
    .severity = FINDING_ERROR,
    .cause = "at this paranoid level Debian's and Ubuntu's kernels want CAP_SYS_ADMIN, and "
             "CAP_PERFMON is not enough; capabilities inside a user namespace do not count",
    .remedy = "start the daemon as root or through its systemd unit, or give it CAP_SYS_ADMIN; to "
              "get by with CAP_PERFMON, run: sysctl kernel.perf_event_paranoid=2",
};

static const struct finding needs_perfmon = {
    .id = "no_permission",
    .severity = FINDING_ERROR,
    .cause = "at this paranoid level counting a CPU needs CAP_PERFMON, which the daemon lacks; "
             "capabilities inside a user namespace do not count",
    .remedy = "start the daemon as root or through its systemd unit, or give it CAP_PERFMON; to "
              "let every user count, run: sysctl kernel.perf_event_paranoid=0",
};

static const struct finding untested = {
    .id = "trial_failed",
    .severity = FINDING_ERROR,
    .cause = "the daemon or the machine is short of descriptors or memory",
    .remedy = "close some sessions or raise the limit, and ask again",
};

static const struct finding *explain_refusal(enum privilege privilege, long paranoid)
{
    if (privilege == PRIVILEGE_SYS_ADMIN || paranoid <= 0)
        return &blocked;
    if (privilege == PRIVILEGE_PERFMON)
        return paranoid >= PARANOID_STRICT ? &level_was_raised : &blocked;
    return paranoid >= PARANOID_STRICT ? &needs_sys_admin : &needs_perfmon;
}

static void report_allowed(struct diagnosis *diagnosis, enum privilege privilege, long paranoid)
{
    if (privilege == PRIVILEGE_NONE)
        diagnosis_report(diagnosis, no_capability,
                         "Other users' processes cannot be counted (perf_event_paranoid is %ld)",
                         paranoid);
    else
        diagnosis_report(
            diagnosis, allowed, "The daemon may count, with %s (perf_event_paranoid is %ld)",
            privilege == PRIVILEGE_PERFMON ? "CAP_PERFMON" : "CAP_SYS_ADMIN", paranoid);
}

void check_access(struct diagnosis *diagnosis)
{
    enum privilege privilege = kernel_privilege(diagnosis->kernel);
    const char *level = diagnosis_read(diagnosis, "/proc/sys/kernel/perf_event_paranoid");
    long paranoid = strtol(level, NULL, 10);
    int status =
        diagnosis_try_event(diagnosis, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, KERNEL_NO_HANDLE);

    diagnosis->may_count = status == 0;
    if (status == 0)
        report_allowed(diagnosis, privilege, paranoid);
    else if (status == -ENOSYS)
        diagnosis_report(diagnosis, no_perf_events,
                         "Nothing can be counted: there are no perf events");
    else if (status == -EPERM)
        diagnosis_report(diagnosis, blocked, "Nothing can be counted: perf_event_open is blocked");
    else if (status == -EACCES)
        diagnosis_report(diagnosis, *explain_refusal(privilege, paranoid),
                         "The daemon may not count CPUs (perf_event_paranoid is %s)",
                         *level ? level : "unknown");
    else
        diagnosis_report(diagnosis, untested, "No event can be opened now: %s", strerror(-status));
}
