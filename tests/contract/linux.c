/*
 * The world of the running kernel. The tests that need the PMU to themselves or take a CPU offline
 * run only if $CONTRACT_GUEST says that the machine is a QEMU guest made for them.
 */
#include "tests/contract/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/attribution.h"

struct full_path {
    char text[PATH_MAX];
};

/* Names the tests' cgroup. Check's first process makes it, since a test gives up its privilege. */
static pid_t runner;

struct cgroup_path world_cgroup(const char *name)
{
    struct cgroup_path path;

    snprintf(path.text, sizeof(path.text), "pmud-contract-%d%s%s", (int)runner, *name ? "/" : "",
             name);
    return path;
}

static struct full_path locate(const char *cgroup, const char *file)
{
    bool beside_v1 = access("/sys/fs/cgroup/unified/cgroup.procs", F_OK) == 0;
    struct full_path path;

    snprintf(path.text, sizeof(path.text), "/sys/fs/cgroup/%s%s/%s", beside_v1 ? "unified/" : "",
             cgroup, file);
    return path;
}

static int remove_folder(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    return type == FTW_DP && place->level > 0 ? rmdir(path) : 0;
}

static void remove_inner_cgroups(void)
{
    nftw(locate(world_cgroup("").text, "").text, remove_folder, 4, FTW_DEPTH | FTW_PHYS);
}

static void create_own_cgroup(void)
{
    if (access(locate("", "cgroup.controllers").text, F_OK) == 0)
        mkdir(locate(world_cgroup("").text, "").text, 0755);
}

static void remove_own_cgroup(void)
{
    remove_inner_cgroups();
    rmdir(locate(world_cgroup("").text, "").text);
}

void world_prepare(TCase *tests)
{
    runner = getpid();
    tcase_add_unchecked_fixture(tests, create_own_cgroup, remove_own_cgroup);
}

static bool can_open(int target, unsigned long flags)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE, .size = sizeof(attributes)};
    long event = syscall(SYS_perf_event_open, &attributes, target, HOME_CPU, -1, flags);

    return event >= 0 && close((int)event) == 0;
}

static bool can_count_cgroups(void)
{
    create_own_cgroup();

    int folder = open(locate(world_cgroup("").text, "").text, O_RDONLY | O_CLOEXEC);
    bool can = folder >= 0 && can_open(folder, PERF_FLAG_PID_CGROUP);

    if (folder >= 0)
        close(folder);
    remove_own_cgroup();
    return can;
}

static bool move_home(void)
{
    cpu_set_t home;

    CPU_ZERO(&home);
    CPU_SET(HOME_CPU, &home);
    return sched_setaffinity(0, sizeof(home), &home) == 0;
}

const char *world_lacks(unsigned needs)
{
    if ((needs & (NEED_PMU | NEED_HOTPLUG)) && !getenv("CONTRACT_GUEST"))
        return "it needs a QEMU guest of its own";
    if (needs && !(can_open(-1, 0) && move_home()))
        return "this user may not count, or not run, on the first CPU";
    if ((needs & NEED_CGROUPS) && !can_count_cgroups())
        return "this user cannot make and count a cgroup under cgroup v2";
    return needs & NEED_ATTRIBUTION ? attribution_lack() : NULL;
}

struct kernel *world_start(void)
{
    struct error error;

    workers_prepare();

    struct kernel *kernel = kernel_new(&error);

    ck_assert_msg(kernel, "%s", error.message);
    return kernel;
}

/* Without capabilities, the test's root can make cgroups only in a folder that is open to all. */
struct kernel *world_start_with_delegation(void)
{
    struct full_path folder = locate(world_cgroup(DELEGATED_CGROUP).text, "");

    /* A test that has failed leaves its cgroups. */
    remove_inner_cgroups();
    ck_assert(mkdir(folder.text, 0) == 0 && chmod(folder.text, 0777) == 0 &&
              chown(folder.text, 65534, 65534) == 0);
    return world_start();
}

void world_stop(struct kernel *kernel)
{
    workers_kill();
    remove_inner_cgroups();
    kernel_free(kernel);
}

void world_sleep_until(struct kernel *kernel, uint64_t time)
{
    const struct timespec until = {(time_t)(time / NS_PER_S), (long)(time % NS_PER_S)};

    (void)kernel;
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static void write_number(const char *path, int number)
{
    FILE *file = fopen(path, "we");

    ck_assert_msg(file && fprintf(file, "%d\n", number) > 0 && fclose(file) == 0,
                  "cannot write %s: %s", path, strerror(errno));
}

void linux_join_cgroup(const char *path, pid_t process)
{
    write_number(locate(path, "cgroup.procs").text, (int)process);
}

void world_create_cgroup(struct kernel *kernel, const char *path)
{
    (void)kernel;
    ck_assert_int_eq(mkdir(locate(path, "").text, 0755), 0);
}

void world_remove_cgroup(struct kernel *kernel, const char *path)
{
    (void)kernel;
    ck_assert_int_eq(rmdir(locate(path, "").text), 0);
}

void world_set_cpu_online(struct kernel *kernel, int cpu, bool online)
{
    char path[64];

    (void)kernel;
    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
    write_number(path, online);
}
