#include "daemon/machine/liveness.h"

#include <errno.h>

#include "daemon/machine/encode.h"
#include "daemon/machine/test_open.h"

/* A tenth of a millisecond on a server, and far more than a hypervisor emulates in that time. */
#define WORK UINT64_C(200000)

static const struct {
    uint64_t config;
    /* What any working counter sees of the work. No core retires 32 instructions in a cycle. */
    uint64_t least;
} witnesses[] = {
    {PERF_COUNT_HW_CPU_CYCLES, WORK / 32},
    {PERF_COUNT_HW_INSTRUCTIONS, WORK / 2},
};

enum spelling { SPELLING_GENERIC, SPELLING_RAW };

/* -EINVAL if the daemon may not run on this CPU. */
static int judge_on_cpu(const struct pmu *pmu, int cpu, struct event_code code, uint64_t least)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, TEST_OPEN_RUNNING);
    struct kernel_group_values values = {0};
    int status = test_open_add(&test, code);

    if (status_is_refusal(status))
        return PMU_ABSENT;
    if (status == 0)
        status = kernel_spin(test.kernel, cpu, WORK);
    if (status == 0)
        status = kernel_event_read(test.kernel, test.handles[0], &values);
    if (status < 0)
        return status;
    /* An event that had to wait for a counter may have missed the work, and proves nothing. */
    if (values.running_ns < values.enabled_ns || values.values[0] >= least)
        return PMU_READY;
    return PMU_DEAD;
}

static int judge(const struct pmu *pmu, struct event_code code, uint64_t least)
{
    for (int cpu = pmu_next_cpu(pmu, -1); cpu >= 0; cpu = pmu_next_cpu(pmu, cpu)) {
        int outcome = judge_on_cpu(pmu, cpu, code, least);

        if (outcome != -EINVAL)
            return outcome;
    }
    /* The daemon is confined to another type of core. */
    return PMU_READY;
}

static int judge_all(const struct pmu *pmu, enum spelling spelling)
{
    int verdict = PMU_ABSENT;

    for (size_t i = 0; i < ARRAY_LENGTH(witnesses); i++) {
        struct event_code code = {.type = PERF_TYPE_HARDWARE, .config = witnesses[i].config};
        struct encoding encoding;
        const char *reason;

        pmu_encode(pmu, code, ENCODE_ONLY, &encoding, &reason, NULL);

        int outcome = judge(pmu, spelling == SPELLING_RAW ? encoding.identity : encoding.code,
                            witnesses[i].least);

        if (outcome < 0 || outcome == PMU_DEAD)
            return outcome;
        if (outcome == PMU_READY)
            verdict = PMU_READY;
    }
    return verdict;
}

int liveness_check(const struct pmu *pmu)
{
    int verdict = judge_all(pmu, SPELLING_GENERIC);

    /* x86 refuses the generic events that CPUID calls unavailable, but still takes their codes. */
    return verdict == PMU_ABSENT ? judge_all(pmu, SPELLING_RAW) : verdict;
}
