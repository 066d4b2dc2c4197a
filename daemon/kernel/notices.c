#include "daemon/kernel/notices.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>

#include "base/files.h"
#include "daemon/kernel/state.h"
#include "daemon/kernel/uevents.h"

#define SOURCE_COUNT 6

int notices_add(struct notices *notices, int descriptor, uint32_t events, enum kernel_notice notice)
{
    struct epoll_event interest = {.events = events, .data.u32 = notice};

    return epoll_ctl(notices->epoll, EPOLL_CTL_ADD, descriptor, &interest) < 0 ? -errno : 0;
}

/*
 * Suspend and hibernation take CPUs offline with no uevent, which kills their events. But waking
 * moves the wall clock against the monotonic one, and that cancels this timer. It is never armed.
 */
static int watch_for_resume(struct notices *notices)
{
    notices->resume = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (notices->resume < 0 ||
        timerfd_settime(notices->resume, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
                        &(struct itimerspec){0}, NULL) < 0)
        return -errno;
    return notices_add(notices, notices->resume, EPOLLIN, KERNEL_NOTICE_CPUS);
}

static int open_sources(struct notices *notices, int helper_channel)
{
    notices->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (notices->epoll < 0)
        return -errno;
    notices->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (notices->alarm < 0)
        return -errno;

    int status = notices_add(notices, notices->alarm, EPOLLIN, KERNEL_NOTICE_ALARM);

    if (status == 0)
        status = notices_add(notices, notices->uevents, EPOLLIN, KERNEL_NOTICE_CPUS);
    if (status == 0)
        status = watch_for_resume(notices);
    /* Only the hang-up is of interest, and only once, since nothing can clear it. */
    if (status == 0)
        status = notices_add(notices, helper_channel, EPOLLRDHUP | EPOLLONESHOT,
                             KERNEL_NOTICE_HELPER_DIED);
    return status;
}

bool notices_open(struct notices *notices, int helper_channel, struct error *error)
{
    *notices = (struct notices){
        .epoll = -1, .alarm = -1, .inotify = -1, .resume = -1, .uevents = uevents_open()};
    if (notices->uevents < 0)
        return FAIL(error, ERROR_FAULT,
                    "cannot listen for CPU hotplug: %s; the daemon must be allowed an AF_NETLINK "
                    "socket",
                    strerror(-notices->uevents));

    int status = open_sources(notices, helper_channel);

    if (status == 0)
        return true;
    notices_close(notices);
    return FAIL(error, ERROR_FAULT,
                "cannot set up the daemon's timer: %s; check the limit on descriptors",
                strerror(-status));
}

void notices_close(struct notices *notices)
{
    close_descriptor(&notices->epoll);
    close_descriptor(&notices->alarm);
    close_descriptor(&notices->uevents);
    close_descriptor(&notices->resume);
    close_descriptor(&notices->inotify);
    buffer_free(&notices->cgroup_events);
}

int notices_inotify(struct notices *notices)
{
    if (notices->inotify >= 0)
        return notices->inotify;

    int inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int status =
        inotify < 0 ? -errno : notices_add(notices, inotify, EPOLLIN, KERNEL_NOTICE_CGROUPS);

    if (status == 0)
        return notices->inotify = inotify;
    close_descriptor(&inotify);
    return status;
}

static bool take_cgroup_events(struct notices *notices)
{
    size_t before = notices->cgroup_events.length;
    struct inotify_event event;
    /* A read fails for good unless the next event fits, and a cgroup's name may be a path long. */
    char events[2 * sizeof(event) + PATH_MAX];

    for (ssize_t length; (length = read(notices->inotify, events, sizeof(events))) > 0;) {
        for (size_t offset = 0; offset < (size_t)length; offset += sizeof(event) + event.len) {
            memcpy(&event, events + offset, sizeof(event));
            /* Files come and go too, with controllers, and the end of a watch is an event. */
            if (event.mask & IN_Q_OVERFLOW || (event.mask & IN_ISDIR && event.len))
                buffer_append(&notices->cgroup_events, events + offset, sizeof(event) + event.len);
        }
    }
    return notices->cgroup_events.length > before || notices->cgroup_events.failed;
}

/* Empties a readable source. Returns whether it held news. */
static bool take_source(struct notices *notices, enum kernel_notice notice)
{
    uint64_t expiries;

    switch (notice) {
    case KERNEL_NOTICE_ALARM:
        return read(notices->alarm, &expiries, sizeof(expiries)) > 0;
    case KERNEL_NOTICE_CPUS:
        if (read(notices->resume, &expiries, sizeof(expiries)) < 0 && errno == ECANCELED)
            return true;
        return uevents_take(notices->uevents);
    case KERNEL_NOTICE_CGROUPS:
        return take_cgroup_events(notices);
    case KERNEL_NOTICE_ATTRIBUTION:
    case KERNEL_NOTICE_HELPER_DIED:
        break;
    }
    return true;
}

int kernel_notice_descriptor(struct kernel *kernel)
{
    return kernel->notices.epoll;
}

unsigned kernel_take_notices(struct kernel *kernel)
{
    struct epoll_event ready[SOURCE_COUNT];
    int count = epoll_wait(kernel->notices.epoll, ready, SOURCE_COUNT, 0);
    unsigned taken = 0;

    for (int i = 0; i < count; i++)
        if (take_source(&kernel->notices, (enum kernel_notice)ready[i].data.u32))
            taken |= ready[i].data.u32;
    if (taken & KERNEL_NOTICE_ATTRIBUTION)
        kernel->loading.announced = true;
    return taken;
}
