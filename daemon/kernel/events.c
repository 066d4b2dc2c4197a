#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "daemon/kernel/state.h"

/* What read() gives for PERF_FORMAT_GROUP with both times and ids. It has room for lingering
 * events. */
struct group_record {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    struct {
        uint64_t value;
        uint64_t id;
    } members[4 * KERNEL_GROUP_MAX];
};

static uint32_t flag_if(bool condition, enum helper_flag flag)
{
    return condition ? flag : 0;
}

kernel_handle kernel_event_open(struct kernel *kernel, const struct kernel_event_request *request)
{
    struct helper_descriptors given = {0};
    struct helper_request message = {
        .type = request->code.type,
        .config = request->code.config,
        .config1 = request->code.config1,
        .config2 = request->code.config2,
        .flags = flag_if(request->code.exclude_user, HELPER_EXCLUDE_USER) |
                 flag_if(request->code.exclude_kernel, HELPER_EXCLUDE_KERNEL) |
                 flag_if(request->code.exclude_guest, HELPER_EXCLUDE_GUEST) |
                 flag_if(request->code.exclude_host, HELPER_EXCLUDE_HOST) |
                 flag_if(request->no_inherit, HELPER_NO_INHERIT) |
                 flag_if(request->disabled, HELPER_DISABLED) |
                 flag_if(request->pinned, HELPER_PINNED) |
                 flag_if(request->enable_on_exec, HELPER_ENABLE_ON_EXEC),
        .cpu = request->cpu,
        .thread = request->thread,
    };

    if (request->leader != KERNEL_NO_HANDLE) {
        message.flags |= HELPER_LEADER;
        given.items[given.count++] = request->leader;
    }
    if (request->cgroup != KERNEL_NO_HANDLE) {
        message.flags |= HELPER_CGROUP;
        given.items[given.count++] = request->cgroup;
    }

    int event = helper_open_event(&kernel->helper, &message, &given);

    if (event >= 0)
        kernel->handle_count++;
    return event;
}

int kernel_event_read(struct kernel *kernel, kernel_handle event, struct kernel_group_values *out)
{
    struct group_record record;
    ssize_t length = read(event, &record, sizeof(record));

    if (length <= 0)
        return length < 0 ? -errno : -ENODATA;
    out->enabled_ns = record.enabled_ns;
    out->running_ns = record.running_ns;
    out->count = 0;
    for (size_t i = 0; i < record.count; i++) {
        if (lingering_has(&kernel->lingering, record.members[i].id))
            continue;
        if (out->count == KERNEL_GROUP_MAX)
            return -ENOSPC;
        out->values[out->count++] = record.members[i].value;
    }
    return 0;
}

int kernel_event_enable(struct kernel *kernel, kernel_handle leader)
{
    (void)kernel;
    return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;
}

int kernel_event_disable(struct kernel *kernel, kernel_handle leader)
{
    (void)kernel;
    return ioctl(leader, PERF_EVENT_IOC_DISABLE, 0) < 0 ? -errno : 0;
}
