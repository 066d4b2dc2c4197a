#include "daemon/diagnose/diagnosis.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void diagnosis_report(struct diagnosis *diagnosis, struct finding finding, const char *summary, ...)
{
    CLEANUP(free_pointer) char *text = NULL;
    va_list arguments;

    va_start(arguments, summary);
    if (vasprintf(&text, summary, arguments) < 0)
        text = NULL;
    va_end(arguments);
    finding.summary = text;
    if (diagnosis->out_of_memory || !text || !diagnosis->visit(diagnosis->context, &finding))
        diagnosis->out_of_memory = true;
}

const char *diagnosis_read(struct diagnosis *diagnosis, const char *path)
{
    int status = kernel_read_file(diagnosis->kernel, path, &diagnosis->text);

    if (status == -ENOMEM)
        diagnosis->out_of_memory = true;
    return status < 0 ? "" : buffer_text(&diagnosis->text);
}

const char *diagnosis_cpu_list(struct diagnosis *diagnosis, const struct cpuset *cpus)
{
    buffer_truncate(&diagnosis->text, 0);
    cpuset_format(cpus, &diagnosis->text);
    if (diagnosis->text.failed)
        diagnosis->out_of_memory = true;
    return buffer_text(&diagnosis->text);
}

static int ordinary_cpu(const struct machine *machine)
{
    CPUSET_FOREACH (cpu, machine_online(machine))
        if (!cpuset_has(machine_isolated(machine), cpu))
            return cpu;
    return cpuset_next(machine_online(machine), 0);
}

int diagnosis_try_event(struct diagnosis *diagnosis, uint32_t type, uint64_t config,
                        kernel_handle cgroup)
{
    struct kernel_event_request request = {.code = {.type = type, .config = config},
                                           .cpu = ordinary_cpu(diagnosis->machine),
                                           .cgroup = cgroup,
                                           .leader = KERNEL_NO_HANDLE,
                                           .disabled = true};
    kernel_handle event = kernel_event_open(diagnosis->kernel, &request);

    if (event < 0)
        return event;
    kernel_close(diagnosis->kernel, event);
    return 0;
}
