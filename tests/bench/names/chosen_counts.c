/*
 * Preloaded into perf, this stands in for the kernel: every event opens, and reads a chosen count.
 * $COUNTS is " TYPE:CONFIG=COUNT ...". An event that it lacks reads 1, and is named on standard
 * output in the same form. The clock stands still but for waits, so that a rate's span is known.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DESCRIPTORS 1024
#define ENABLED_NS 1000000000

static struct event {
    int is_open, leader;
    uint64_t count, read_format;
} events[DESCRIPTORS];

static int is_event(int fd)
{
    return fd >= 0 && fd < DESCRIPTORS && events[fd].is_open;
}

static int open_event(const struct perf_event_attr *attr, int leader)
{
    const char *counts = getenv("COUNTS");
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    char key[64];

    if (fd < 0 || fd >= DESCRIPTORS || !counts)
        abort();
    snprintf(key, sizeof(key), " %" PRIu32 ":%llx=", attr->type, attr->config);

    const char *found = strstr(counts, key);

    if (!found)
        dprintf(STDOUT_FILENO, "%s\n", key);
    events[fd] =
        (struct event){1, leader < 0 ? fd : leader,
                       found ? strtoull(found + strlen(key), NULL, 10) : 1, attr->read_format};
    return fd;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
long syscall(long number, ...)
{
    long (*next)(long, ...);
    long arguments[6];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open) {
        const struct perf_event_attr *attr;

        memcpy(&attr, arguments, sizeof(attr));
        return open_event(attr, (int)arguments[3]);
    }
    *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
    int (*next)(int, unsigned long, ...);
    va_list list;

    va_start(list, request);

    void *argument = va_arg(list, void *);

    va_end(list);
    if (is_event(fd)) {
        if (request == PERF_EVENT_IOC_ID)
            *(uint64_t *)argument = (uint64_t)fd;
        return 0;
    }
    *(void **)&next = dlsym(RTLD_NEXT, "ioctl");
    return next(fd, request, argument);
}

/* perf stat always asks for both times. */
static size_t format_values(int fd, uint64_t *words)
{
    size_t length = 3;

    words[1] = words[2] = ENABLED_NS;
    words[0] = events[fd].read_format & PERF_FORMAT_GROUP ? 0 : events[fd].count;
    for (int each = fd; each < DESCRIPTORS; each++) {
        if (events[fd].read_format & PERF_FORMAT_GROUP && is_event(each) &&
            events[each].leader == fd) {
            words[0]++;
            words[length++] = events[each].count;
        } else if (each != fd) {
            continue;
        }
        if (events[fd].read_format & PERF_FORMAT_ID)
            words[length++] = (uint64_t)each;
    }
    return length * sizeof(*words);
}

ssize_t read(int fd, void *buffer, size_t size)
{
    ssize_t (*next)(int, void *, size_t);
    uint64_t words[3 + 2 * DESCRIPTORS];

    if (is_event(fd)) {
        size_t length = format_values(fd, words);

        memcpy(buffer, words, length < size ? length : size);
        return (ssize_t)(length < size ? length : size);
    }
    *(void **)&next = dlsym(RTLD_NEXT, "read");
    return next(fd, buffer, size);
}

int close(int fd)
{
    int (*next)(int);

    if (is_event(fd))
        events[fd].is_open = 0;
    *(void **)&next = dlsym(RTLD_NEXT, "close");
    return next(fd);
}

static struct timespec now = {.tv_sec = 1};

int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = now;
    return 0;
}

int poll(struct pollfd *files, nfds_t count, int timeout_ms)
{
    (void)files;
    (void)count;
    now.tv_sec += timeout_ms / 1000;
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
