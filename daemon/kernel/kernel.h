/*
 * Everything the daemon asks of Linux: perf events, sysfs and procfs, tasks, cgroups and the
 * clock. The simulator implements this header too, and is linked in its place.
 *
 * Calls return a negative errno on failure.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "daemon/helper/privilege.h"

struct kernel;

/* An open perf event or cgroup. Each costs one descriptor. */
typedef int32_t kernel_handle;
#define KERNEL_NO_HANDLE ((kernel_handle)-1)

/* Starts the privileged helper, drops every capability and raises the descriptor limit. */
struct kernel *kernel_new(struct error *error);
void kernel_free(struct kernel *kernel);

/* Time and notices */

/* Monotonic nanoseconds. */
uint64_t kernel_now(struct kernel *kernel);
/* Nanoseconds since the epoch. */
uint64_t kernel_wall_clock(struct kernel *kernel);
uint64_t kernel_random_seed(struct kernel *kernel);

#define KERNEL_NEVER UINT64_MAX
/* Sets the only alarm to a kernel_now() time, or clears it with KERNEL_NEVER. */
void kernel_set_alarm(struct kernel *kernel, uint64_t deadline);

enum kernel_notice {
    KERNEL_NOTICE_ALARM = 1 << 0,
    /* A CPU went offline or came online, the machine woke, KVM was loaded, or such news was lost.
     */
    KERNEL_NOTICE_CPUS = 1 << 1,
    /* A watched cgroup gained or lost a child, or such news may have been lost. */
    KERNEL_NOTICE_CGROUPS = 1 << 2,
    KERNEL_NOTICE_HELPER_DIED = 1 << 3,
    /* See attribution.h. */
    KERNEL_NOTICE_ATTRIBUTION = 1 << 4,
};

/* A descriptor that is readable while notices wait. */
int kernel_notice_descriptor(struct kernel *kernel);
/* Returns the waiting notices, or-ed together, and clears them. */
unsigned kernel_take_notices(struct kernel *kernel);

/* Perf events */

/* What to count: the part of perf_event_attr that names an event. */
struct event_code {
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    /* Either one also excludes the hypervisor. */
    bool exclude_user;
    bool exclude_kernel;
    /* KVM's guests, or all else. Without either, both are counted. */
    bool exclude_guest;
    bool exclude_host;
};

/* Every event is opened with the group read format and both times, and none can sample. */
struct kernel_event_request {
    struct event_code code;
    /* -1 with a thread. */
    int cpu;
    /* 0 for none. What a thread starts inherits its events, unless they are `no_inherit`. */
    pid_t thread;
    kernel_handle cgroup;
    kernel_handle leader;
    bool disabled;
    bool pinned;
    bool enable_on_exec;
    bool no_inherit;
};

#define KERNEL_GROUP_MAX 64

struct kernel_group_values {
    uint64_t enabled_ns;
    uint64_t running_ns;
    size_t count;
    /* The leader first, then the members in the order that they joined. */
    uint64_t values[KERNEL_GROUP_MAX];
};

kernel_handle kernel_event_open(struct kernel *kernel, const struct kernel_event_request *request);
/* Reads the event's whole group. -ENODATA: the group is pinned and lost its counters. */
int kernel_event_read(struct kernel *kernel, kernel_handle event, struct kernel_group_values *out);
int kernel_event_enable(struct kernel *kernel, kernel_handle leader);
int kernel_event_disable(struct kernel *kernel, kernel_handle leader);
/* Closes an event or a cgroup. Accepts KERNEL_NO_HANDLE. */
void kernel_close(struct kernel *kernel, kernel_handle handle);

/* Runs at least this many instructions on a CPU. -EINVAL if this process may not run there. */
int kernel_spin(struct kernel *kernel, int cpu, uint64_t instructions);

/* The process's limit on descriptors of every kind, and how many are handles now. */
size_t kernel_descriptor_limit(struct kernel *kernel);
size_t kernel_handle_count(struct kernel *kernel);

/* The capability that events are opened with. */
enum privilege kernel_privilege(struct kernel *kernel);

/* Files under /sys and /proc */

/* Returns 0 to go on. Anything else ends the listing and becomes its result. */
typedef int kernel_name_visitor(void *context, const char *name);

/* Replaces the buffer's contents with the file's, less any white space at the end. */
int kernel_read_file(struct kernel *kernel, const char *path, struct buffer *out);
/* Visits every entry but "." and "..", in no particular order. */
int kernel_list_folder(struct kernel *kernel, const char *path, kernel_name_visitor *visit,
                       void *context);

/* Tasks */

/* The kernel's account of a process, and of the descendants that it has waited for. */
struct kernel_usage {
    uint64_t faults;
    /* Its parts are rounded down to the grain. */
    uint64_t cpu_ns;
};

#define KERNEL_USAGE_GRAIN_NS (10 * NS_PER_MS)

struct kernel_task {
    /* The process that this thread belongs to. */
    pid_t process;
    /* That process's parent, or 0. */
    pid_t parent;
    /* With the id, tells a task from a later one that reuses the id. */
    uint64_t start_time;
    /*
     * The user who may inspect it: its real, effective and saved uid if they agree, and it is
     * dumpable and holds no capabilities. Otherwise root.
     */
    uid_t owner;
    /* A hash of all its user and group ids. */
    uint64_t credentials;
    struct kernel_usage usage;
    /* It lives in a pid namespace below the daemon's. */
    bool nested_namespace;
    bool zombie;
};

typedef int kernel_thread_visitor(void *context, pid_t thread);

/* -ESRCH if there is no such thread or process. */
int kernel_task_describe(struct kernel *kernel, pid_t thread, struct kernel_task *out);
/* -EBADF if it is no pidfd, and 0 if its task has ended or is outside the daemon's pid namespace.
 */
pid_t kernel_pid_of_pidfd(int fd);
/* Visits every thread of a process and of its living descendants. -ESRCH if it does not exist. */
int kernel_task_list_tree(struct kernel *kernel, pid_t process, kernel_thread_visitor *visit,
                          void *context);

/*
 * Cgroups. A path is relative to the cgroup v2 root, which is "". It never leads outside that
 * tree. Every call gives -ENOTSUP where cgroup v2 is not mounted, and -ENOENT for no such cgroup.
 */

/* The daemon's root has another id if it is only part of the machine's tree, as in a container. */
#define KERNEL_MACHINE_ROOT_ID 1

struct kernel_cgroup {
    /* A later cgroup has a higher one. */
    uint64_t id;
    uid_t owner;
};

typedef int kernel_cgroup_visitor(void *context, const char *name, uint64_t id);

kernel_handle kernel_cgroup_open(struct kernel *kernel, const char *path,
                                 struct kernel_cgroup *out);
int kernel_cgroup_describe(struct kernel *kernel, const char *path, struct kernel_cgroup *out);
int kernel_cgroup_list_children(struct kernel *kernel, const char *path,
                                kernel_cgroup_visitor *visit, void *context);
/*
 * Asks for KERNEL_NOTICE_CGROUPS when this cgroup's children change. Returns a number for
 * kernel_cgroup_unwatch(). As in inotify, watching a cgroup again returns the same number, and one
 * unwatch ends it.
 */
int kernel_cgroup_watch(struct kernel *kernel, const char *path);
void kernel_cgroup_unwatch(struct kernel *kernel, int watch);

enum kernel_cgroup_change {
    KERNEL_CGROUP_CREATED,
    KERNEL_CGROUP_REMOVED,
    /* Its owner or its mode. */
    KERNEL_CGROUP_RIGHTS_CHANGED,
};

typedef void kernel_change_visitor(void *context, int watch, const char *name,
                                   enum kernel_cgroup_change change);

/* Visits the changes behind the notices so far, in order. -EOVERFLOW: some were lost. */
int kernel_cgroup_take_changes(struct kernel *kernel, kernel_change_visitor *visit, void *context);

/* Of a cgroup and its descendants. */
struct kernel_cgroup_usage {
    /* On all CPUs since it was made. A running task's time is added at each tick. */
    uint64_t cpu_ns;
    /* It holds a process. */
    bool populated;
};

int kernel_cgroup_usage(struct kernel *kernel, const char *path, struct kernel_cgroup_usage *out);
