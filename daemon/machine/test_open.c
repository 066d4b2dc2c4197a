#include "daemon/machine/test_open.h"

#include <errno.h>

#include "base/array.h"

/* Clients choose the codes, so the memory of them is bounded. */
#define RESULTS_MAX 2048
#define CPUS_TRIED_MAX 3

const struct event_code test_open_dummy = {.type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_DUMMY};

struct test_open test_open_begin(const struct pmu *pmu, int cpu, enum test_open_style style)
{
    return (struct test_open){.kernel = pmu->host->kernel, .cpu = cpu, .style = style};
}

/* The leader goes last, or its members would begin to count on their own. */
void test_open_end(struct test_open *test)
{
    while (test->count)
        kernel_close(test->kernel, test->handles[--test->count]);
}

int test_open_add(struct test_open *test, struct event_code code)
{
    bool leads = test->style == TEST_OPEN_PINNED || test->count == 0;
    struct kernel_event_request request = {
        .code = code,
        .cpu = test->cpu,
        .cgroup = KERNEL_NO_HANDLE,
        .leader = leads ? KERNEL_NO_HANDLE : test->handles[0],
        .disabled = leads && test->style == TEST_OPEN_DISABLED,
        .pinned = test->style == TEST_OPEN_PINNED,
    };
    struct kernel_group_values values;
    kernel_handle handle = kernel_event_open(test->kernel, &request);

    if (handle < 0)
        return handle;

    int status = request.pinned ? kernel_event_read(test->kernel, handle, &values) : 0;

    if (status < 0) {
        kernel_close(test->kernel, handle);
        return status == -ENODATA ? -ENOSPC : status;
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
int test_open_count_disabled(const struct pmu *pmu, int cpu, const struct event_code *first,
                             struct event_code code, unsigned limit)
{
    CLEANUP(test_open_end) struct test_open test = test_open_begin(pmu, cpu, TEST_OPEN_DISABLED);
    int status = pmu->takes_software_leader ? test_open_add(&test, test_open_dummy) : 0;

    if (status == 0 && first)
        status = test_open_add(&test, *first);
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

static struct test_open_result *cache_find(const struct pmu *pmu, const struct event_code *code)
{
    const struct pmu_host *host = pmu->host;

    for (size_t i = 0; i < host->result_count; i++)
        if (host->results[i].pmu == pmu && event_codes_equal(&host->results[i].code, code))
            return &host->results[i];
    return NULL;
}

static bool cache_store(const struct test_open_result *result, struct error *error)
{
    struct pmu_host *host = result->pmu->host;
    struct test_open_result *place = cache_find(result->pmu, &result->code);

    if (!place) {
        host->result_count %= RESULTS_MAX;
        if (!ARRAY_RESERVE(host->results, host->result_count))
            return FAIL_MEMORY(error);
        place = &host->results[host->result_count++];
    }
    *place = *result;
    return true;
}

static int measure_copies(struct test_open_result *result, int cpu)
{
    const struct pmu *pmu = result->pmu;
    unsigned general = counter_count(pmu->general);
    int copies = test_open_count_disabled(pmu, cpu, NULL, result->code, general + 1);

    if (copies < 0)
        return copies;

    /* Few may fit because it has few counters to choose from, or because it takes two at once. */
    int beside = (unsigned)copies >= general
                     ? copies
                     : test_open_count_disabled(pmu, cpu, &result->code, pmu->filler.code, general);

    if (beside < 0)
        return beside;
    result->copies = (unsigned)beside + 1 >= general ? (unsigned)copies : 0;
    result->measured = true;
    return 0;
}

/* A CPU may have gone offline before the news of it has reached us. */
static void try_on_cpus(struct test_open_result *result, enum test_open_depth depth)
{
    int cpu = pmu_next_cpu(result->pmu, -1);

    for (int tried = 0; cpu >= 0 && tried < CPUS_TRIED_MAX; tried++) {
        struct test_open test = test_open_begin(result->pmu, cpu, TEST_OPEN_DISABLED);

        result->status = test_open_add(&test, result->code);
        test_open_end(&test);
        if (result->status == 0 && depth == TEST_OPEN_COPIES)
            result->status = measure_copies(result, cpu);
        if (result->status != -ENODEV)
            return;
        cpu = pmu_next_cpu(result->pmu, cpu);
    }
}

bool test_open_event(const struct pmu *pmu, const struct event_code *code,
                     enum test_open_depth depth, struct test_open_result *out, struct error *error)
{
    const struct test_open_result *known = cache_find(pmu, code);

    if (known && (known->status || known->measured || depth == TEST_OPEN_ALONE)) {
        *out = *known;
        return true;
    }
    /* A PMU whose CPUs are all offline, like one that is busy, may well have the event. */
    *out = (struct test_open_result){.pmu = pmu, .code = *code, .status = -EBUSY};
    try_on_cpus(out, depth);
    if (out->status == 0 || status_is_refusal(out->status))
        return cache_store(out, error);
    if (out->status == -EBUSY)
        out->status = 0;
    return out->status == 0 || out->status == -ENODEV || status_is_denial(out->status) ||
           test_open_fail(pmu, out->status, error);
}
