/* The memory that the BPF program shares with the daemon.
 */
#pragma once

#include <linux/types.h>

#define PLAN_EVENTS_MAX 64
/* Each CPU's places in the map of events. While one plan replaces another, both need theirs. */
#define EVENT_SLOTS (2 * PLAN_EVENTS_MAX)

enum plan_role {
    /* Its times stand for its group's, whose other events are read only if they show that it ran.
     */
    PLAN_FIRST_OF_GROUP,
    PLAN_FOLLOWER,
    PLAN_CLOSED,
};

/* Which of an event's baselines the plan before this one did not leave. */
enum plan_lack { LACKS_NOTHING, LACKS_TIMES, LACKS_ALL };

struct plan_event {
    __u8 slot;
    __u8 role;
    __u8 lacks;
    /* The index of its group's enabled time in a record's words. The running time is next. */
    __u8 times;
};

struct plan {
    __u32 active;
    __u32 by_process;
    __u32 count;
    /* A record has a word for each event's count, and then two for each group. */
    __u32 words;
    /* A bit for each event that is PLAN_CLOSED. */
    __u64 closed;
    struct plan_event events[PLAN_EVENTS_MAX];
};

/* In `enabled`, after a reading has failed. */
#define BASELINE_UNKNOWN (~0ULL)

struct baseline {
    __u64 count, enabled, running;
};

/* The daemon runs the program `collect` on a CPU, with one of these. Both adopt `next`. */
enum collect_request { COLLECT_SAME_BUFFER, COLLECT_OTHER_BUFFER };

/* Only its own CPU writes this, unless a field says otherwise. No two share a cache line. */
struct cpu_state {
    /* Whom the counts since `since_ns` belong to, and the offset of their record. */
    __u64 cgroup_id;
    __u64 since_ns;
    __u32 tgid;
    __u32 record;
    /* The key of the buffer that is being filled: twice the CPU's number, or one more. */
    __u32 buffer;
    /* The daemon has been woken to collect it, by any CPU. */
    __u32 filling;
    /* Set by another CPU that has moved the running task out of this cgroup. */
    __u64 moved_from;
    __u64 switches;
    __u64 timed_ns;
    struct plan plan;
    /* By slot. */
    struct baseline baselines[EVENT_SLOTS];
    /* By the place of a group's first member in the plan: whether it has run since the last charge.
     */
    __u8 group_ran[PLAN_EVENTS_MAX];

    /* The daemon writes the rest. These two are the inode numbers of what it sees as roots. */
    __u64 root_id;
    __u32 pid_namespace;
    struct plan next;
} __attribute__((aligned(128)));

/* One switch in this many is timed. It is prime, so as not to fall in step with a load. */
#define TIMED_ONE_IN 61

enum record_kind {
    RECORD_CGROUP,
    /* It stands in for the descendants that have no record. */
    RECORD_MERGED,
    RECORD_PROCESS,
};

struct record_key {
    /* 0 for all that lie outside the daemon's root. */
    __u64 cgroup_id;
    /* These two are 0 unless it is a process's. */
    __u64 start_time;
    __u32 tgid;
    __u32 kind;
};

#define RECORD_WORDS_MAX (3 * PLAN_EVENTS_MAX)
#define RECORD_PATH_MAX 4096
#define RECORD_DEPTH_MAX 32

#define USER_BUCKETS 128

/* Only root is in bucket 0. */
static inline __u32 user_bucket_of(__u32 uid)
{
    if (uid && uid % USER_BUCKETS == 0)
        return 1;
    return uid % USER_BUCKETS;
}

/* It is cut off after the plan's words. A cgroup's path follows, with a slash before each name. */
struct record {
    struct record_key key;
    /* An offset in the buffer, or 0. */
    __u32 next_in_bucket;
    __u16 size;
    __u16 path_length;
    __u64 span_ns;
    /* A bit for each event whose reading failed. That of a group's first stands for its others. */
    __u64 unread;
    __u32 uncertain;
    /* These three are for a process. Its pid is the one in the daemon's namespace, or -1. */
    __u32 cgroup_record;
    __s32 pid;
    __u32 uid;
    union {
        char command[16];
        /* Of a cgroup: a bit for each bucket of users whose processes it stands in for. */
        __u64 merged_users[USER_BUCKETS / 64];
    };
    /* More than any plan has, so that the verifier need not see `times` checked. */
    __u64 words[256 + 1];
};

#define RECORD_SIZE(count)                                                                         \
    ((__u32)(__builtin_offsetof(struct record, words) + (count) * sizeof(__u64)))
#define PATH_SIZE(length) (((length) + 7) / 8 * 8)

#define BUCKET_BITS 10

/* The head of a buffer. Records follow it, and the daemon writes the first: the root's
 * RECORD_MERGED. */
struct buffer_head {
    __u32 used;
    __u32 unused;
    /* The bytes that users have taken, by uid modulo the count. */
    __u32 cgroup_bytes[USER_BUCKETS];
    __u32 process_bytes[USER_BUCKETS];
    __u32 buckets[1 << BUCKET_BITS];
};

/* A path is written before it is known to fit, and so is each name in it. */
#define BUFFER_SPARE (sizeof(struct record) + (unsigned long)2 * RECORD_PATH_MAX + 8)

/* Of a buffer's size: what one user may take, and how full it may be for each kind of record. */
#define USER_SHARE(size) ((size) / 4)
#define PROCESS_LIMIT(size) ((size) / 4 * 3)
#define DELEGATED_LIMIT(size) ((size) / 8 * 7)

/* Without the spare room. All buffers together take about 24 MiB, unless CPUs are few or many. */
static inline __u32 buffer_size_for(__u32 cpus)
{
    __u32 kib = 12 * 1024 / cpus;

    if (kib > 256)
        return 256 * 1024;
    return (kib < 64 ? 64 : kib) * 1024;
}

/* What the loader tells the program. */
struct settings {
    __u32 cpus;
    __u32 buffer_size;
};
