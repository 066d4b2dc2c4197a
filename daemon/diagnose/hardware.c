/* Which PMUs there are, and why there is none. */
#include "daemon/diagnose/diagnosis.h"

static const struct finding core_pmu = {.id = "pmu", .severity = FINDING_OK};
static const struct finding other_pmus = {.id = "other_pmus", .severity = FINDING_OK};

static const struct finding no_virtual_pmu = {
    .id = "no_pmu",
    .severity = FINDING_WARNING,
    .cause = "this is a virtual machine, and its hypervisor passes no PMU to it",
    .remedy = "turn on the virtual PMU (QEMU: -cpu host,pmu=on; VMware: virtual CPU performance "
              "counters), or choose a cloud instance type that has one, such as bare metal",
};

static const struct finding no_driver = {
    .id = "no_pmu",
    .severity = FINDING_WARNING,
    .cause = "the kernel has no PMU driver for this CPU, or the firmware or a hypervisor does not "
             "announce the PMU",
    .remedy = "look for \"perf\" and \"PMU\" in dmesg; build the kernel with the CPU's PMU driver, "
              "and on a board give the device tree a pmu node",
};

static const struct finding dead_pmu = {
    .id = "pmu_not_counting",
    .severity = FINDING_WARNING,
    .cause = "the kernel accepts hardware events, but they miss work of known size: a hypervisor "
             "announces a PMU "
             "that it does not provide, or the firmware keeps the counters off",
    .remedy = "turn on the virtual PMU in the hypervisor, or on a board have the firmware allow "
              "non-invasive debug; then restart the daemon",
};

static const struct finding busy_pmu = {
    .id = "pmu_busy",
    .severity = FINDING_WARNING,
    .cause = "another program has claimed the whole PMU for itself",
    .remedy = "find it with: " FIND_HOLDERS "; once it has ended, open the sessions again",
};

static const struct finding partly_covered = {
    .id = "cpus_without_pmu",
    .severity = FINDING_WARNING,
    .cause = "the kernel has no working PMU driver for this type of core",
    .remedy = "look for \"PMU\" in dmesg, and give the device tree a pmu node for each type of "
              "core; until then, count hardware events on the other CPUs",
};

static bool is_virtual(struct diagnosis *diagnosis)
{
    static const struct {
        const char *path;
        const char *word;
    } signs[] = {
        {"/sys/hypervisor/type", "xen"},
        {"/sys/firmware/devicetree/base/compatible", "dummy-virt"},
        {"/sys/class/dmi/id/sys_vendor", "QEMU"},
        {"/sys/class/dmi/id/product_name", "Virtual"},
        {"/proc/cpuinfo", " hypervisor"},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
        if (strstr(diagnosis_read(diagnosis, signs[i].path), signs[i].word))
            return true;
    return false;
}

static bool any_core_is(const struct machine *machine, enum pmu_condition condition)
{
    for (size_t i = 0; i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);

        if (pmu->kind == PMU_CORE && pmu->condition == condition)
            return true;
    }
    return false;
}

static void explain_absence(struct diagnosis *diagnosis)
{
    if (any_core_is(diagnosis->machine, PMU_BUSY))
        diagnosis_report(diagnosis, busy_pmu,
                         "Hardware events cannot be counted while the PMU is busy");
    else if (any_core_is(diagnosis->machine, PMU_DEAD))
        diagnosis_report(diagnosis, dead_pmu,
                         "The PMU opens events but does not count them; software events work");
    else
        diagnosis_report(
            diagnosis, is_virtual(diagnosis) ? no_virtual_pmu : no_driver,
            "There is no PMU, so cycles, instructions and other hardware events cannot "
            "be counted; software events work");
}

static void report_core_pmus(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < machine_pmu_count(diagnosis->machine); i++) {
        const struct pmu *pmu = machine_pmu(diagnosis->machine, i);

        if (pmu->kind == PMU_CORE && pmu->counters)
            diagnosis_report(
                diagnosis, core_pmu,
                "Hardware events count on CPUs %s: %s (%s) has %u general and %u fixed "
                "counters",
                diagnosis_cpu_list(diagnosis, &pmu->cpus), pmu->name, pmu->model,
                counter_count(pmu->general), counter_count(pmu->counters & ~pmu->general));
    }
}

static void report_other_pmus(struct diagnosis *diagnosis)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    for (size_t i = 0; i < machine_pmu_count(diagnosis->machine); i++) {
        const struct pmu *pmu = machine_pmu(diagnosis->machine, i);

        if (pmu->kind == PMU_PER_CPU || pmu->kind == PMU_UNCORE)
            buffer_printf(&names, "%s%s", names.length ? ", " : "", pmu->name);
    }
    if (names.failed)
        diagnosis->out_of_memory = true;
    if (names.length)
        diagnosis_report(diagnosis, other_pmus, "Other PMUs, for administrators: %s", names.data);
}

void check_hardware(struct diagnosis *diagnosis)
{
    const struct cpuset *online = machine_online(diagnosis->machine);
    struct cpuset without = {0};

    CPUSET_FOREACH (cpu, online)
        if (!machine_core_pmu(diagnosis->machine, cpu))
            cpuset_add(&without, cpu);
    report_core_pmus(diagnosis);
    if (!diagnosis->may_count)
        return;
    if (cpuset_count(&without) == cpuset_count(online))
        explain_absence(diagnosis);
    else if (cpuset_count(&without))
        diagnosis_report(diagnosis, partly_covered, "Hardware events cannot be counted on CPUs %s",
                         diagnosis_cpu_list(diagnosis, &without));
    report_other_pmus(diagnosis);
}
