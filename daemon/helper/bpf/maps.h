/* The memory that the BPF program shares with the daemon. It is laid out alike in 32 and 64 bits.
 */
#pragma once

#include <linux/types.h>

#define PLAN_EVENTS_MAX 64
/* Each CPU's places in the map of events. While one plan replaces another, both need theirs. */
#define EVENT_SLOTS (2 * PLAN_EVENTS_MAX)

enum plan_flag {
    /* Its times stand for its group's, which is read only if they show that it ran. */
    PLAN_FIRST_OF_GROUP = 1 << 0,
    PLAN_CLOSED = 1 << 1,
    /* The plan before this one left no such baseline. */
    PLAN_NEW_COUNT = 1 << 2,
    PLAN_NEW_TIMES = 1 << 3,
};

struct plan_event {
    __u8 slot;
    __u8 flags;
    /* The index of its group's enabled time in a record's words. The running time is next. */
    __u8 times;
    __u8 unused;
};

struct plan {
    __u32 count;
    /* A record has a word for each event's count, and then two for each group. */
    __u32 words;
    __u32 active;
    __u32 by_process;
    struct plan_event events[PLAN_EVENTS_MAX];
};

/* The daemon runs the program `collect` on a CPU, with one of these. Both adopt `next`. */
enum collect_request { COLLECT_SAME_BUFFER, COLLECT_OTHER_BUFFER };

/* Only its own CPU writes this, with preemption off, unless a field says otherwise. */
struct cpu_state {
    /* Whom the counts since `since_ns` belong to, and the offset of their record. */
    __u64 cgroup_id;
    __u64 since_ns;
    __u32 tgid;
    __u32 record;
    /* Which of the CPU's two buffers is being filled. */
    __u32 buffer;
    /* Set by another CPU that has moved the running task. */
    __u32 moved;
    /* The daemon has been woken to collect it. */
    __u32 filling;
    /* The daemon sets these two: the inode numbers of its pid namespace and its root cgroup. */
    __u32 pid_namespace;
    __u64 root_id;
    __u64 switches;
    __u64 timed_ns;
    struct plan plan;
    /* By slot. */
    struct {
        __u64 count, enabled, running;
    } baselines[EVENT_SLOTS];
    /* The daemon writes this. */
    struct plan next;
    /* No two CPUs share a cache line. */
} __attribute__((aligned(128)));

/* One switch in this many is timed. It is prime, so as not to fall in step with a load. */
#define TIMED_ONE_IN 61

enum record_kind {
    RECORD_CGROUP,
    /* It stands in for the descendants that have no record. */
    RECORD_MERGED,
    RECORD_PROCESS,
};

enum record_flag {
    RECORD_UNCERTAIN = 1 << 0,
    /* The path and `path_id` are an ancestor's, because its own path is too deep or too long. */
    RECORD_TRUNCATED = 1 << 1,
    RECORD_OUTSIDE = 1 << 2,
};

struct record_key {
    __u64 cgroup_id;
    /* These two are 0 unless it is a process's. */
    __u64 start_time;
    __u32 tgid;
    __u32 kind;
};

#define RECORD_WORDS_MAX (3 * PLAN_EVENTS_MAX)
#define RECORD_PATH_MAX 4096
#define RECORD_DEPTH_MAX 32

/* It is cut off after the plan's words, where a cgroup's path follows, with a slash before it. */
struct record {
    struct record_key key;
    /* Offsets in the buffer, where 0 is none. */
    __u32 next_in_bucket;
    __u16 size;
    __u16 flags;
    __u64 span_ns;
    __u64 unread;
    union {
        __u64 path_id;
        struct {
            __u32 cgroup_record;
            /* In the daemon's pid namespace, or -1. */
            __s32 pid;
        };
    };
    char command[16];
    __u64 words[RECORD_WORDS_MAX];
};

#define BUCKET_BITS 10
#define USER_BUCKETS 128

/* The head of a buffer. Records follow it, and the first is the root's RECORD_MERGED. */
struct buffer_head {
    __u32 used;
    __u32 unused;
    /* The bytes that users have taken, by uid modulo the count. */
    __u32 cgroup_bytes[USER_BUCKETS];
    __u32 process_bytes[USER_BUCKETS];
    __u32 buckets[1 << BUCKET_BITS];
};

/* A record is written before it is known to fit, so a buffer ends with room for the largest. */
#define BUFFER_SPARE (sizeof(struct record) + RECORD_PATH_MAX + 512)

/* Of a buffer's size: what one user may take, and how full it may be for each kind of record. */
#define USER_SHARE(size) ((size) / 4)
#define PROCESS_LIMIT(size) ((size) / 4 * 3)
#define DELEGATED_LIMIT(size) ((size) / 8 * 7)

/* Without the spare room. All buffers together take about 24 MiB, unless CPUs are few or many. */
static inline __u32 buffer_size_for(__u32 cpus)
{
    __u32 kib = 12 * 1024 / cpus;

    if (kib > 512)
        return 512 * 1024;
    return (kib < 64 ? 64 : kib) * 1024;
}

/* What the loader tells the program. */
struct settings {
    __u32 cpus;
    __u32 buffer_size;
};
