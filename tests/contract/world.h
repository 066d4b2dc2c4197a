/*
 * What the contract's tests need besides kernel.h: ways to make things happen. linux.c does them
 * for real and simulated.c in the simulator. Whatever goes wrong in them fails the running test.
 */
#pragma once

#include "daemon/kernel/kernel.h"
#include "tests/support/suite.h"

/* Everything runs on this CPU. */
#define HOME_CPU 0
/* The one that goes offline. */
#define SPARE_CPU 1

enum need {
    NEED_COUNTING = 1 << 0,
    NEED_CGROUPS = 1 << 1,
    /* An Arm PMU that nothing else uses, and time that passes evenly. */
    NEED_PMU = 1 << 2,
    NEED_HOTPLUG = 1 << 3,
    NEED_ATTRIBUTION = 1 << 4,
};

/* Call for each case, before anything else. */
void world_prepare(TCase *tests);
/* Why a need cannot be met here, or NULL. */
const char *world_lacks(unsigned needs);

struct kernel *world_start(void);
/* The same, once the cgroup of this name has been made and given to an ordinary user. */
#define DELEGATED_CGROUP "user"
struct kernel *world_start_with_delegation(void);
void world_stop(struct kernel *kernel);

/* Takes a kernel_now() time. */
void world_sleep_until(struct kernel *kernel, uint64_t time);

/* Starts a process that sleeps unless told to work. `cgroup` may be NULL. */
pid_t world_spawn(struct kernel *kernel, const char *cgroup);
/* Has such a process fork another. */
pid_t world_fork(struct kernel *kernel, pid_t parent);
/* Keeps it busy in user mode for about this long, and returns once it sleeps again. */
void world_work(struct kernel *kernel, pid_t process, uint64_t ns);
/* Has it take a few dozen page faults or more, and returns once it sleeps again. */
void world_fault(struct kernel *kernel, pid_t process);
void world_move(struct kernel *kernel, pid_t process, const char *cgroup);
/* Has it execute a short program, and waits for its end. It stays a zombie. */
void world_exec(struct kernel *kernel, pid_t process);
/* Ends and reaps it. */
void world_kill(struct kernel *kernel, pid_t process);

struct cgroup_path {
    char text[2200];
};

/* The path of a name under the tests' own cgroup, which is "". */
struct cgroup_path world_cgroup(const char *name);
void world_create_cgroup(struct kernel *kernel, const char *path);
void world_remove_cgroup(struct kernel *kernel, const char *path);

void world_set_cpu_online(struct kernel *kernel, int cpu, bool online);
