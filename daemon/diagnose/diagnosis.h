/* One diagnosis under way, and the checks that it is made of. */
#pragma once

#include "daemon/diagnose/diagnose.h"

/* A command that lists the processes which have perf events open. */
#define FIND_HOLDERS "find /proc/[0-9]*/fd -lname '*perf_event*'"

struct diagnosis {
    struct kernel *kernel;
    struct machine *machine;
    struct scheduler_status status;
    struct sessions_status sessions;
    finding_visitor *visit;
    void *context;
    /* Set by check_access(). Without it, test opens say nothing about the machine. */
    bool may_count;
    struct buffer text;
    bool out_of_memory;
};

/* Reports a finding, with this for its summary. */
PRINTF_LIKE(3, 4)
void diagnosis_report(struct diagnosis *diagnosis, struct finding finding, const char *summary,
                      ...);

/* These two texts last until the next call of either. A file that cannot be read is "". */
const char *diagnosis_read(struct diagnosis *diagnosis, const char *path);
const char *diagnosis_cpu_list(struct diagnosis *diagnosis, const struct cpuset *cpus);

/*
 * Opens an event on some CPU and closes it again. It is never enabled, so it takes no counter from
 * anyone. Returns 0 or a negative errno.
 */
int diagnosis_try_event(struct diagnosis *diagnosis, uint32_t type, uint64_t config,
                        kernel_handle cgroup);

void check_access(struct diagnosis *diagnosis);
void check_hardware(struct diagnosis *diagnosis);
void check_sharing(struct diagnosis *diagnosis);
void check_descriptors(struct diagnosis *diagnosis);
void check_targets(struct diagnosis *diagnosis);
