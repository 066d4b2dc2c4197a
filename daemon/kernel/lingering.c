#include "daemon/kernel/lingering.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/array.h"

/* Far more than a grace period, which the kernel calls a stall after 21 or 60 seconds. */
#define REMEMBERED_NS (120 * NS_PER_S)

struct closed_event {
    uint64_t id;
    uint64_t time;
};

bool lingering_expect(struct lingering *lingering, int event, int cpu)
{
    struct buffer *cpus = &lingering->cpus;
    size_t length = ((size_t)event + 1) * sizeof(int);

    if (length > cpus->length) {
        if (!buffer_reserve(cpus, length - cpus->length))
            return false;
        memset(cpus->data + cpus->length, 0xff, length - cpus->length);
        cpus->length = length;
    }
    ((int *)cpus->data)[event] = cpu;
    return true;
}

int lingering_cpu_of(const struct lingering *lingering, int descriptor)
{
    if ((size_t)descriptor >= lingering->cpus.length / sizeof(int))
        return -1;
    return ((const int *)lingering->cpus.data)[descriptor];
}

static void forget_old(struct lingering *lingering, uint64_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < lingering->closed_count; i++)
        if (now - lingering->closed[i].time < REMEMBERED_NS)
            lingering->closed[kept++] = lingering->closed[i];
    lingering->closed_count = kept;
}

/* If memory is short, its group has one member too many for a moment, and passes for broken. */
void lingering_add(struct lingering *lingering, int event, uint64_t now)
{
    size_t count = lingering->closed_count;
    uint64_t id;

    ((int *)lingering->cpus.data)[event] = -1;
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    if ((count & (count - 1)) == 0)
        forget_old(lingering, now);
    if (ioctl(event, PERF_EVENT_IOC_ID, &id) < 0 ||
        !ARRAY_RESERVE(lingering->closed, lingering->closed_count))
        return;

    size_t place = lingering->closed_count++;

    for (; place && lingering->closed[place - 1].id > id; place--)
        lingering->closed[place] = lingering->closed[place - 1];
    lingering->closed[place] = (struct closed_event){id, now};
}

static int by_id(const void *id, const void *closed)
{
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t found = ((const struct closed_event *)closed)->id;

    return (wanted > found) - (wanted < found);
}

bool lingering_has(const struct lingering *lingering, uint64_t id)
{
    return lingering->closed_count && bsearch(&id, lingering->closed, lingering->closed_count,
                                              sizeof(*lingering->closed), by_id);
}

void lingering_free(struct lingering *lingering)
{
    buffer_free(&lingering->cpus);
    free(lingering->closed);
}
