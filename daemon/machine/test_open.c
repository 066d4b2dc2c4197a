#include "daemon/machine/test_open.h"

#include <errno.h>

const struct event_code test_open_dummy = {.type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_DUMMY};

struct test_open test_open_begin(const struct pmu *pmu, int cpu, enum test_open_style style)
{
    return (struct test_open){.pmu = pmu, .kernel = pmu->host->kernel, .cpu = cpu, .style = style};
}

/* The leader goes last, or its members would begin to count on their own. */
void test_open_end(struct test_open *test)
{
    while (test->count)
        kernel_close(test->kernel, test->handles[--test->count]);
}

/*
 * Whether a newly enabled event found counters at once. One that got them later, at a tick, took
 * them from another. Returns 0, -ENOSPC or another negative errno.
 */
static int check_runs(struct kernel *kernel, kernel_handle event)
{
    struct kernel_group_values values;
    int status = kernel_event_read(kernel, event, &values);

    if (status < 0)
        return status;
    return values.running_ns == values.enabled_ns ? 0 : -ENOSPC;
}

int test_open_run(struct test_open *test)
{
    int status = kernel_event_enable(test->kernel, test->handles[0]);

    return status < 0 ? status : check_runs(test->kernel, test->handles[0]);
}

int test_open_add(struct test_open *test, struct event_code code)
{
    bool leads = test->style == TEST_OPEN_SINGLY || test->count == 0;
    struct kernel_event_request request = {
        .code = pmu_code_to_open(test->pmu, code),
        .cpu = test->cpu,
        .cgroup = KERNEL_NO_HANDLE,
        .leader = leads ? KERNEL_NO_HANDLE : test->handles[0],
        .disabled = leads && test->style == TEST_OPEN_DISABLED,
    };
    kernel_handle handle = kernel_event_open(test->kernel, &request);

    if (handle < 0)
        return handle;

    int status = test->style == TEST_OPEN_SINGLY ? check_runs(test->kernel, handle) : 0;

    if (status < 0) {
        kernel_close(test->kernel, handle);
        return status;
    }
    test->handles[test->count++] = handle;
    return 0;
}

int test_open_fill(struct test_open *test, struct event_code code, unsigned limit)
{
    for (unsigned added = 0; added < limit; added++) {
        int status = test_open_add(test, code);

        if (status < 0)
            return status_is_refusal(status) ? (int)added : status;
    }
    return (int)limit;
}

/* Arm's driver does not count a disabled event, so where it can, a dummy is the disabled one. */
int test_open_count_disabled(const struct pmu *pmu, int cpu, struct event_code first,
                             unsigned first_count, struct event_code code, unsigned limit)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, TEST_OPEN_DISABLED);
    int status = pmu->takes_software_leader ? test_open_add(&test, test_open_dummy) : 0;

    if (status == 0)
        status = test_open_fill(&test, first, first_count);
    return status < 0 ? status : test_open_fill(&test, code, limit);
}

bool status_is_refusal(int status)
{
    return status == -EINVAL || status == -ENOENT || status == -EOPNOTSUPP || status == -ENOSPC ||
           status == -ENXIO;
}

bool status_is_denial(int status)
{
    return status == -EACCES || status == -EPERM || status == -ENOSYS;
}

bool test_open_fail(const struct pmu *pmu, int status, struct error *error)
{
    if (status == -EMFILE || status == -ENFILE)
        return FAIL(error, ERROR_LIMIT,
                    "the daemon has no descriptor left to try an event with; close some sessions, "
                    "or raise its limit (LimitNOFILE)");
    return FAIL(error, ERROR_FAULT, "cannot try an event on the PMU %s: %s", pmu->name,
                strerror(-status));
}
