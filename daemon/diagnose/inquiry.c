#include "daemon/diagnose/inquiry.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void inquiry_report(struct inquiry *inquiry, struct finding finding, const char *summary, ...)
{
    CLEANUP(free_pointer) char *text = NULL;
    va_list arguments;

    va_start(arguments, summary);
    if (vasprintf(&text, summary, arguments) < 0)
        text = NULL;
    va_end(arguments);
    finding.summary = text;
    if (inquiry->out_of_memory || !text || !inquiry->visit(inquiry->context, &finding))
        inquiry->out_of_memory = true;
}

const char *inquiry_read(struct inquiry *inquiry, const char *path)
{
    int status = kernel_read_file(inquiry->kernel, path, &inquiry->text);

    inquiry->out_of_memory |= status == -ENOMEM;
    return status < 0 ? "" : buffer_text(&inquiry->text);
}

const char *inquiry_cpu_list(struct inquiry *inquiry, const struct cpuset *cpus)
{
    buffer_truncate(&inquiry->text, 0);
    cpuset_format(cpus, &inquiry->text);
    inquiry->out_of_memory |= inquiry->text.failed;
    return buffer_text(&inquiry->text);
}

static int ordinary_cpu(const struct machine *machine)
{
    CPUSET_FOREACH (cpu, machine_online(machine))
        if (!cpuset_has(machine_isolated(machine), cpu))
            return cpu;
    return cpuset_next(machine_online(machine), 0);
}

int inquiry_try_event(struct inquiry *inquiry, uint32_t type, uint64_t config, kernel_handle cgroup)
{
    struct kernel_event_request request = {.code = {.type = type, .config = config},
                                           .cpu = ordinary_cpu(inquiry->machine),
                                           .cgroup = cgroup,
                                           .leader = KERNEL_NO_HANDLE,
                                           .disabled = true};
    kernel_handle event = kernel_event_open(inquiry->kernel, &request);

    if (event < 0)
        return event;
    kernel_close(inquiry->kernel, event);
    return 0;
}
