#include "daemon/source/process/exec_check.h"

/* The least excess that is a sign, as a part of all that is in the account. */
#define FAULTS_DIVISOR 8
#define TIME_DIVISOR 4
/* The exec itself has some faults before the counting begins. */
#define FEWEST_FAULTS 200

void exec_check_begin(struct exec_check *check, const struct kernel_usage *usage)
{
    check->expected = *usage;
}

bool exec_check_finds_gap(struct exec_check *check, const struct kernel_usage *delta,
                          const struct kernel_usage *usage)
{
    check->expected.faults += delta->faults;
    check->expected.cpu_ns += delta->cpu_ns;
    check->counted.faults += delta->faults;
    check->counted.cpu_ns += delta->cpu_ns;
    if (delta->faults)
        check->has_faulted = true;
    if (!check->has_faulted)
        return true;
    if (!usage)
        return false;

    uint64_t faults = excess(usage->faults, check->expected.faults);
    uint64_t cpu_ns = excess(usage->cpu_ns, check->expected.cpu_ns);

    if (faults < FEWEST_FAULTS || faults <= (faults + check->counted.faults) / FAULTS_DIVISOR)
        return false;
    if (cpu_ns <= (cpu_ns + check->counted.cpu_ns) / TIME_DIVISOR + KERNEL_USAGE_GRAIN_NS)
        return false;
    check->expected = *usage;
    check->counted = (struct kernel_usage){0};
    return true;
}
