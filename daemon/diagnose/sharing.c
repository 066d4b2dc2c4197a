/* Who else wants the hardware counters. */
#include "daemon/diagnose/diagnosis.h"

static const struct finding all_free = {.id = "counters_free", .severity = FINDING_OK};

static const struct finding watchdog = {
    .id = "nmi_watchdog",
    .severity = FINDING_WARNING,
    .cause = "a counter is held on each CPU and kernel.nmi_watchdog is 1: the kernel looks for "
             "hard lockups with a pinned cycles "
             "event, so fewer events fit without multiplexing",
    .remedy = "if you can do without that check, run: sysctl kernel.nmi_watchdog=0",
};

static const struct finding held = {
    .id = "counters_held",
    .severity = FINDING_WARNING,
    .cause = "another program has events there, such as a profiler, a second monitor or a "
             "virtual machine; the daemon makes do with the rest, and reports gaps as partial",
    .remedy = "find it with: " FIND_HOLDERS "; stop it, or let it count "
              "through pmud",
};

static const struct finding lent = {
    .id = "counters_lent",
    .severity = FINDING_WARNING,
    .cause = "a client has reserved them, as pmuctl reserve does for a profiler",
    .remedy = "wait for that program, or end it; the counters then come back by themselves",
};

static const struct finding multiplexed = {
    .id = "multiplexing",
    .severity = FINDING_WARNING,
    .cause = "the sessions together ask for more hardware events than there are free counters",
    .remedy = "for exact counts ask for fewer events, or pin the session that matters; pmuctl "
              "status lists the sessions",
};

static const struct finding mediated = {
    .id = "kvm_mediated_pmu",
    .severity = FINDING_WARNING,
    .cause = "KVM hands the counters to virtual machines (enable_mediated_pmu), and refuses to "
             "start one while any event counts guests; so the daemon's events count only the host, "
             "and those with :G keep such machines from starting",
    .remedy = "run pmud inside the virtual machines too, or load kvm_intel or kvm_amd with "
              "enable_mediated_pmu=0 and restart the daemon",
};

static bool has_core_pmu(const struct machine *machine)
{
    CPUSET_FOREACH (cpu, machine_online(machine))
        if (machine_core_pmu(machine, cpu))
            return true;
    return false;
}

static void check_holders(struct diagnosis *diagnosis)
{
    const struct scheduler_status *status = &diagnosis->status;
    /* The setting alone proves nothing: a kernel may have it on and use no counter, or have none.
     */
    bool has_watchdog =
        status->most_held && !status->has_free_cpu &&
        strcmp(diagnosis_read(diagnosis, "/proc/sys/kernel/nmi_watchdog"), "1") == 0;

    if (has_watchdog)
        diagnosis_report(diagnosis, watchdog, "The NMI watchdog takes one counter on each CPU");
    if (status->lent)
        diagnosis_report(diagnosis, lent, "The hardware counters are lent, so their events pause");
    else if (status->most_held > (unsigned)has_watchdog)
        diagnosis_report(diagnosis, held,
                         "Other programs%s hold up to %u of the counters on CPUs %s",
                         has_watchdog ? " and the watchdog" : "", status->most_held,
                         diagnosis_cpu_list(diagnosis, &status->contested));
    else if (!has_watchdog)
        diagnosis_report(diagnosis, all_free, "No other program was found to hold a counter");
}

void check_sharing(struct diagnosis *diagnosis)
{
    if (!has_core_pmu(diagnosis->machine))
        return;
    check_holders(diagnosis);
    if (machine_pmu(diagnosis->machine, 0)->host->has_mediated_pmu)
        diagnosis_report(diagnosis, mediated, "Hardware events leave out virtual machines");
    if (cpuset_count(&diagnosis->status.multiplexed))
        diagnosis_report(diagnosis, multiplexed, "Hardware counts are estimates on CPUs %s",
                         diagnosis_cpu_list(diagnosis, &diagnosis->status.multiplexed));
}
