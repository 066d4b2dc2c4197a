#include "daemon/catalog/literals.h"

#include <math.h>

#include "daemon/arch/cpuinfo.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* `out` begins as NaN. */
typedef bool literal_finder(const struct resolver *resolver, double *out, struct error *error);

static struct kernel *kernel_of(const struct resolver *resolver)
{
    return machine_pmu(resolver->machine, 0)->host->kernel;
}

static bool share_core(const struct machine *machine, int cpu, int other)
{
    struct cpu_place first = machine_place(machine, cpu);
    struct cpu_place second = machine_place(machine, other);

    return first.package == second.package && first.core == second.core;
}

static bool has_sibling_in(const struct machine *machine, int cpu, const struct cpuset *others)
{
    CPUSET_FOREACH (other, others)
        if (share_core(machine, cpu, other))
            return true;
    return false;
}

static size_t count_cores(const struct machine *machine)
{
    struct cpuset first_threads = {0};

    CPUSET_FOREACH (cpu, machine_online(machine))
        if (!has_sibling_in(machine, cpu, &first_threads))
            cpuset_add(&first_threads, cpu);
    return cpuset_count(&first_threads);
}

static bool find_cores(const struct resolver *resolver, double *out, struct error *error)
{
    (void)error;
    *out = (double)count_cores(resolver->machine);
    return true;
}

static bool find_smt(const struct resolver *resolver, double *out, struct error *error)
{
    (void)error;
    *out = count_cores(resolver->machine) < cpuset_count(machine_online(resolver->machine));
    return true;
}

static bool find_cpu_wide(const struct resolver *resolver, double *out, struct error *error)
{
    (void)error;
    *out = resolver->target.kind == TARGET_WHOLE_CPUS;
    return true;
}

/* Whole CPUs are counted, and with each of them its siblings. */
static bool find_core_wide(const struct resolver *resolver, double *out, struct error *error)
{
    struct cpuset counted = *machine_online(resolver->machine);
    struct cpuset left_out = counted;

    if (resolver->target.cpus)
        cpuset_intersect(&counted, resolver->target.cpus);
    else
        cpuset_subtract(&counted, machine_isolated(resolver->machine));
    cpuset_subtract(&left_out, &counted);
    CPUSET_FOREACH (cpu, &left_out) {
        if (has_sibling_in(resolver->machine, cpu, &counted)) {
            *out = 0;
            return true;
        }
    }
    return find_cpu_wide(resolver, out, error);
}

static bool find_online(const struct resolver *resolver, double *out, struct error *error)
{
    (void)error;
    *out = (double)cpuset_count(machine_online(resolver->machine));
    return true;
}

static bool find_present(const struct resolver *resolver, double *out, struct error *error)
{
    struct cpuset present = *machine_online(resolver->machine);
    enum lookup found =
        sysfs_read_cpus(kernel_of(resolver), &present, error, CPU_FOLDER "/present");

    *out = (double)cpuset_count(&present);
    return found != LOOKUP_FAILED;
}

static bool find_packages(const struct resolver *resolver, double *out, struct error *error)
{
    struct cpuset left = *machine_online(resolver->machine);

    (void)error;
    *out = 0;
    while (cpuset_count(&left)) {
        int package = machine_place(resolver->machine, cpuset_next(&left, 0)).package;

        CPUSET_FOREACH (cpu, machine_online(resolver->machine))
            if (machine_place(resolver->machine, cpu).package == package)
                cpuset_remove(&left, cpu);
        *out += 1;
    }
    return true;
}

/* Where sysfs has no dies, each package is one. */
static bool find_dies(const struct resolver *resolver, double *out, struct error *error)
{
    struct cpuset left = *machine_online(resolver->machine);

    *out = 0;
    while (cpuset_count(&left)) {
        int cpu = cpuset_next(&left, 0);
        struct cpuset die;
        enum lookup found = sysfs_read_cpus(kernel_of(resolver), &die, error,
                                            CPU_FOLDER "/cpu%d/topology/die_cpus_list", cpu);

        if (found != LOOKUP_FOUND)
            return found == LOOKUP_MISSING && find_packages(resolver, out, error);
        cpuset_add(&die, cpu);
        cpuset_subtract(&left, &die);
        *out += 1;
    }
    return true;
}

/* On x86, Linux sets BogoMIPS to twice the calibrated rate of the TSC, in MHz. */
static bool find_tsc_frequency(const struct resolver *resolver, double *out, struct error *error)
{
    CLEANUP(buffer_free) struct buffer cpuinfo = {0};

    if (sysfs_read(kernel_of(resolver), &cpuinfo, error, "/proc/cpuinfo") == LOOKUP_FAILED)
        return false;

    double bogomips = strtod(cpuinfo_value(buffer_text(&cpuinfo), "bogomips"), NULL);

    if (bogomips > 0 && *cpuinfo_value(buffer_text(&cpuinfo), "cpu family"))
        *out = bogomips / 2 * 1e6;
    return true;
}

static bool find_slots(const struct resolver *resolver, double *out, struct error *error)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (sysfs_read(kernel_of(resolver), &text, error, PMU_FOLDER "/%s/caps/slots",
                   machine_core_type(resolver->machine, 0)->name) == LOOKUP_FAILED)
        return false;

    unsigned long slots = strtoul(buffer_text(&text), NULL, 0);

    if (slots)
        *out = (double)slots;
    return true;
}

static bool find_sve_bits(const struct resolver *resolver, double *out, struct error *error)
{
    long bytes = 0;
    enum lookup found = sysfs_read_number(kernel_of(resolver), &bytes, error,
                                          "/proc/sys/abi/sve_default_vector_length");

    *out = 8 * (double)bytes;
    return found != LOOKUP_FAILED;
}

static bool note_nfit(void *context, const char *name, struct error *error)
{
    (void)error;
    if (strcmp(name, "NFIT") == 0)
        *(double *)context = 1;
    return true;
}

/* Firmware describes persistent memory in this table, which only root may read. */
static bool find_pmem(const struct resolver *resolver, double *out, struct error *error)
{
    *out = 0;
    return sysfs_list(kernel_of(resolver), note_nfit, out, error, "/sys/firmware/acpi/tables") !=
           LOOKUP_FAILED;
}

static const struct {
    const char *name;
    literal_finder *find;
    /* A model has no CPUs to ask. Its metrics are never evaluated, so only conditions matter. */
    double of_model;
} literals[] = {
    {"smt_on", find_smt, 0},
    {"cpu_wide", find_cpu_wide, 1},
    {"core_wide", find_core_wide, 1},
    {"num_cpus", find_present, 1},
    {"num_cpus_online", find_online, 1},
    {"num_cores", find_cores, 1},
    {"num_dies", find_dies, 1},
    {"num_packages", find_packages, 1},
    {"system_tsc_freq", find_tsc_frequency, 1},
    {"slots", find_slots, 1},
    {"sve_bits", find_sve_bits, 128},
    {"has_pmem", find_pmem, 0},
};

_Static_assert(ARRAY_LENGTH(literals) == RESOLVER_LITERALS, "a resolver remembers each");

static bool fail_unknown(const char *name, struct error *error)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(literals); i++)
        buffer_printf(&names, "%s#%s", i ? ", " : "", literals[i].name);
    return FAIL(error, ERROR_INVALID, "there is no literal #%.60s; there are %s", name,
                buffer_text(&names));
}

bool literal_value(struct resolver *resolver, const char *name, double *out, struct error *error)
{
    size_t i = 0;

    while (i < ARRAY_LENGTH(literals) && strcasecmp(literals[i].name, name) != 0)
        i++;
    if (i == ARRAY_LENGTH(literals))
        return fail_unknown(name, error);
    if (!resolver->literals[i].known) {
        *out = NAN;
        if (!kernel_of(resolver))
            *out = literals[i].of_model;
        else if (!literals[i].find(resolver, out, error))
            return false;
        resolver->literals[i].known = true;
        resolver->literals[i].value = *out;
    }
    *out = resolver->literals[i].value;
    return true;
}
