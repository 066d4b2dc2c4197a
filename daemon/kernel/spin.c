/* Runs known work on one CPU. A thread of its own does it, so the daemon's affinity stays as it is.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "base/cpuset.h"
#include "base/spin.h"
#include "daemon/kernel/kernel.h"

struct work {
    int cpu;
    uint64_t instructions;
    int status;
};

static int move_to(size_t cpu)
{
    cpu_set_t cpus[CPUSET_SIZE / CPU_SETSIZE];

    if (sched_getaffinity(0, sizeof(cpus), cpus) < 0)
        return -errno;
    if (!CPU_ISSET_S(cpu, sizeof(cpus), cpus))
        return -EINVAL;
    CPU_ZERO_S(sizeof(cpus), cpus);
    CPU_SET_S(cpu, sizeof(cpus), cpus);
    return sched_setaffinity(0, sizeof(cpus), cpus) < 0 ? -errno : 0;
}

static void *run(void *argument)
{
    struct work *work = argument;

    work->status = move_to((size_t)work->cpu);
    if (work->status == 0)
        spin(work->instructions);
    return NULL;
}

int kernel_spin(struct kernel *kernel, int cpu, uint64_t instructions)
{
    struct work work = {cpu, instructions, 0};
    pthread_t thread;
    int errnum = pthread_create(&thread, NULL, run, &work);

    (void)kernel;
    if (errnum)
        return -errnum;
    pthread_join(thread, NULL);
    return work.status;
}
