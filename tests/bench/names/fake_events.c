/*
 * Preloaded into perf, it lets every event open, with a count that follows from the event's code
 * alone. compare.py has the same rule. An event is a file in memory that holds its one reading.
 * The command takes one second.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIME_NS 1000000000

static uint64_t count_of(const struct perf_event_attr *attr)
{
    uint64_t modes = (uint64_t)attr->exclude_user * 2 + attr->exclude_kernel;
    uint64_t hash = 0;
    const uint64_t words[] = {attr->type, attr->config, attr->config1, attr->config2, modes};

    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return 100000000 + hash % 900000000;
}

/* A group reads as its size, the two times, and then a count and an id for each member. */
static int join_group(int leader, const struct perf_event_attr *attr, int event)
{
    uint64_t head[] = {0, TIME_NS, TIME_NS};
    uint64_t member[] = {count_of(attr), (uint64_t)event};

    if (pread(leader, head, sizeof(head), 0) < 0 ||
        pwrite(leader, member, sizeof(member), (off_t)(sizeof(head) + head[0]++ * sizeof(member))) <
            0 ||
        pwrite(leader, head, sizeof(head), 0) < 0)
        return -1;
    return event;
}

static int open_event(const struct perf_event_attr *attr, int leader)
{
    int event = memfd_create("event", MFD_CLOEXEC);
    uint64_t reading[] = {count_of(attr), TIME_NS, TIME_NS, (uint64_t)event};

    if (attr->read_format & PERF_FORMAT_GROUP)
        return join_group(leader < 0 ? event : leader, attr, event);
    return pwrite(event, reading, sizeof(reading), 0) < 0 ? -1 : event;
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long rest[5];
    va_list list;

    va_start(list, number);

    void *first = va_arg(list, void *);

    for (size_t i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open)
        return open_event(first, (int)rest[2]);
    return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

int ioctl(int fd, unsigned long request, ...)
{
    int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    va_list list;

    va_start(list, request);

    void *argument = va_arg(list, void *);

    va_end(list);
    if (_IOC_TYPE(request) != _IOC_TYPE(PERF_EVENT_IOC_ID))
        return real(fd, request, argument);
    if (request == PERF_EVENT_IOC_ID)
        *(uint64_t *)argument = (uint64_t)fd;
    return 0;
}

static time_t seconds = 1;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
pid_t wait4(pid_t child, int *status, int options, struct rusage *usage)
{
    pid_t (*real)(pid_t, int *, int, struct rusage *) = dlsym(RTLD_NEXT, "wait4");

    seconds = 2;
    return real(child, status, options, usage);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *out)
{
    static long calls;

    (void)clock;
    *out = (struct timespec){.tv_sec = seconds, .tv_nsec = ++calls};
    return 0;
}
