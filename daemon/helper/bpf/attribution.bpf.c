/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Charges the increase of CPU-wide events to the cgroup, or the process, that ran.
 *
 * Each CPU remembers who is running, and that one's record in its buffer. When another takes over,
 * the events are read and their increase goes to the record. If the task that leaves is not the one
 * that was remembered, a switch was missed or it was moved, and both records are uncertain.
 *
 * All three entry points run with preemption off, and the two hooks with interrupts off too, so a
 * CPU's state needs no lock. The daemon can write to the maps: nothing read from them is trusted,
 * and no kernel address goes into them.
 *
 * Functions that are not static are verified once each, which keeps loading short. They can take
 * the kernel's structures only as plain numbers, and must check their pointers for NULL.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "daemon/helper/bpf/kernel_types.h"
#include "daemon/helper/bpf/maps.h"

#define CHAIN_MAX 8
#define PID_LEVELS_MAX 33
#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define ERRNO_MAX 4095
/* How far below RECORD_DEPTH_MAX a cgroup may lie, on a kernel without `ancestors`. */
#define CLIMB_MAX 256

/* The kernel lets only a program under such a licence read its structures. */
char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings SEC(".rodata.settings");

/* The loader sets the sizes that are left out. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct cpu_state));
} states SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
} buffers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} events SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} wakeups SEC(".maps");

/* Records */

static __always_inline struct buffer_head *buffer_of(const struct cpu_state *state)
{
    __u32 key = state->buffer;

    return bpf_map_lookup_elem(&buffers, &key);
}

static __always_inline struct record *record_at(struct buffer_head *buffer, __u64 offset)
{
    offset &= ~7ULL;
    /* Otherwise the compiler may check one copy and use another, which the verifier refuses. */
    barrier_var(offset);
    if (!offset || offset > settings.buffer_size)
        return NULL;
    return (struct record *)((char *)buffer + offset);
}

static __always_inline __u32 *bucket_of(struct buffer_head *buffer, const struct record_key *key)
{
    __u64 hash = (key->cgroup_id + ((__u64)key->tgid << 32)) * 0x9e3779b97f4a7c15ULL;

    return &buffer->buckets[hash >> (64 - BUCKET_BITS)];
}

/* Returns an offset, or 0. A record too far down its chain is made again, which does no harm. */
static __always_inline __u32 find_record(struct buffer_head *buffer, const struct record_key *key)
{
    __u32 offset = *bucket_of(buffer, key);

    for (int i = 0; i < CHAIN_MAX; i++) {
        const struct record *record = record_at(buffer, offset);

        if (!record)
            break;
        if (record->key.cgroup_id == key->cgroup_id && record->key.tgid == key->tgid &&
            record->key.kind == key->kind && record->key.start_time == key->start_time)
            return offset;
        offset = record->next_in_bucket;
    }
    return 0;
}

static __always_inline void ask_for_collection(struct cpu_state *state)
{
    __u64 nothing = 0;

    if (state->filling)
        return;
    state->filling = 1;
    bpf_ringbuf_output(&wakeups, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

/*
 * Finds the record, or makes one at the buffer's end, where a cgroup's path is written already.
 * `uid` is the user whose share it takes, or 0. Returns its offset, or 0 if there is no room.
 */
__noinline int get_record(struct cpu_state *state, const struct record_key *key, __u32 path_length,
                          __u32 uid)
{
    struct buffer_head *buffer = state ? buffer_of(state) : NULL;

    if (!buffer || !key)
        return 0;

    __u32 offset = find_record(buffer, key);

    if (offset)
        return (int)offset;
    offset = buffer->used;

    struct record *record = record_at(buffer, offset);
    __u32 *share = &buffer->cgroup_bytes[uid % USER_BUCKETS];
    __u32 limit = uid ? DELEGATED_LIMIT(settings.buffer_size) : settings.buffer_size;
    __u32 words = state->plan.words;
    __u32 size = RECORD_SIZE(words) + PATH_SIZE(path_length);

    if (key->kind == RECORD_PROCESS) {
        share = &buffer->process_bytes[uid % USER_BUCKETS];
        limit = PROCESS_LIMIT(settings.buffer_size);
        size = RECORD_SIZE(words);
    }
    if (!record || offset + size > limit ||
        (uid && *share + size > USER_SHARE(settings.buffer_size))) {
        ask_for_collection(state);
        return 0;
    }
    buffer->used += size;
    if (uid)
        *share += size;
    if (buffer->used > settings.buffer_size / 2 || *share > USER_SHARE(settings.buffer_size) / 2)
        ask_for_collection(state);

    __u32 *bucket = bucket_of(buffer, key);

    __builtin_memset(record, 0, RECORD_SIZE(0));
    record->key = *key;
    record->size = (__u16)size;
    record->path_length = (__u16)path_length;
    record->next_in_bucket = *bucket;
    *bucket = offset;
    for (__u32 i = 0; i < RECORD_WORDS_MAX && i < words; i++)
        record->words[i] = 0;
    return (int)offset;
}

/* The way down from the root to a cgroup. */
struct descent {
    __u64 leaf;
    /* How far it has come. The id is 0 until it has reached the daemon's root. */
    __u64 id;
    __u32 length;
    /* The first cgroup on the way that root does not own, if `uid` is not 0. */
    __u32 uid;
    __u64 delegated_id;
    __u32 delegated_length;
};

static __always_inline struct cgroup *ancestor_of(struct cgroup *cgroup, __u32 level)
{
    if (bpf_core_field_exists(cgroup->ancestors)) {
        char *ancestors = (char *)cgroup + bpf_core_field_offset(cgroup->ancestors);

        bpf_probe_read_kernel(&cgroup, sizeof(void *), ancestors + level * sizeof(void *));
        return cgroup;
    }
    for (int i = 0; i < CLIMB_MAX; i++) {
        if ((__u32)BPF_CORE_READ(cgroup, level) <= level)
            return cgroup;
        cgroup = (struct cgroup *)BPF_CORE_READ(cgroup, self.parent);
    }
    return NULL;
}

/* Adds one level to the path at the buffer's end. Returns whether it could. */
__noinline int descend(struct cpu_state *state, struct descent *descent, __u32 level)
{
    struct buffer_head *buffer = state ? buffer_of(state) : NULL;

    if (!buffer || !descent)
        return false;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct cgroup *cgroup = ancestor_of((struct cgroup *)descent->leaf, level);
    struct kernfs_node *node = BPF_CORE_READ(cgroup, kn);
    __u64 id = BPF_CORE_READ(node, id);

    if (!descent->id) {
        if (id == state->root_id)
            descent->id = id;
        return true;
    }

    __u64 position = (__u64)buffer->used + RECORD_SIZE(state->plan.words) + descent->length;

    barrier_var(position);
    if (position > settings.buffer_size + sizeof(struct record) + RECORD_PATH_MAX)
        return false;

    char *slash = (char *)buffer + position;
    long length = bpf_probe_read_kernel_str(slash + 1, RECORD_PATH_MAX, BPF_CORE_READ(node, name));

    if (length <= 0 || descent->length + length >= RECORD_PATH_MAX)
        return false;
    *slash = '/';
    descent->length += (__u32)length;
    descent->id = id;
    if (!descent->uid) {
        descent->uid = BPF_CORE_READ(node, iattr, ia_uid.val);
        descent->delegated_id = id;
        descent->delegated_length = descent->length;
    }
    return true;
}

/* The offset of the cgroup's record, or else of the nearest one that can stand in for it. */
__noinline int get_cgroup_record(struct cpu_state *state, __u64 cgroup)
{
    struct descent descent = {.leaf = cgroup};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __u32 depth = (__u32)BPF_CORE_READ((struct cgroup *)cgroup, level);
    struct record_key key = {.kind = RECORD_MERGED};

    for (__u32 level = 0; level <= RECORD_DEPTH_MAX && descend(state, &descent, level); level++) {
        if (level == depth) {
            key.kind = RECORD_CGROUP;
            break;
        }
    }
    key.cgroup_id = descent.id;

    int offset = get_record(state, &key, descent.length, descent.uid);

    if (!offset && descent.uid) {
        key = (struct record_key){.cgroup_id = descent.delegated_id, .kind = RECORD_MERGED};
        offset = get_record(state, &key, descent.delegated_length, 0);
    }
    return offset ? offset : (int)sizeof(struct buffer_head);
}

/* -1 if the process is not in the namespace of that inode. */
static __always_inline __s32 pid_in_namespace(struct task_struct *leader, __u32 inode)
{
    if (inode == INITIAL_PID_NAMESPACE || BPF_CORE_READ(leader, tgid) == 0)
        return BPF_CORE_READ(leader, tgid);

    struct pid *pid = BPF_CORE_READ(leader, thread_pid);
    __u32 depth = BPF_CORE_READ(pid, level);
    char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);

    for (__u32 level = 0; level < PID_LEVELS_MAX && level <= depth; level++) {
        struct upid *number =
            (struct upid *)(numbers + (__u64)level * bpf_core_type_size(struct upid));

        if (BPF_CORE_READ(number, ns, ns.inum) == inode)
            return BPF_CORE_READ(number, nr);
    }
    return -1;
}

/* The offset of the process's record, or `cgroup_record` if it can have none. */
__noinline int get_process_record(struct cpu_state *state, const struct record_key *key,
                                  __u64 leader_address, __u32 cgroup_record)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct task_struct *leader = (struct task_struct *)leader_address;
    struct buffer_head *buffer = state ? buffer_of(state) : NULL;
    struct record *cgroup = buffer ? record_at(buffer, cgroup_record) : NULL;

    if (!cgroup)
        return (int)cgroup_record;

    __u32 uid = BPF_CORE_READ(leader, real_cred, uid.val);
    int offset = cgroup->key.kind == RECORD_MERGED ? 0 : get_record(state, key, 0, uid);
    struct record *record = record_at(buffer, (__u32)offset);

    if (!record) {
        __u32 bucket = user_bucket_of(uid);

        cgroup->merged_users[bucket / 64] |= 1ULL << bucket % 64;
        return (int)cgroup_record;
    }
    record->uid = uid;
    record->cgroup_record = cgroup_record;
    record->pid = pid_in_namespace(leader, state->pid_namespace);
    BPF_CORE_READ_INTO(&record->command, leader, comm);
    return offset;
}

static __always_inline __u64 cgroup_id_of(const struct task_struct *task)
{
    return task->cgroups->dfl_cgrp->kn->id;
}

static __always_inline __u32 record_of_task(struct cpu_state *state, struct buffer_head *buffer,
                                            struct task_struct *task, __u64 cgroup_id)
{
    struct record_key key = {.cgroup_id = cgroup_id, .kind = RECORD_CGROUP};

    if (!state->plan.by_process) {
        __u32 offset = find_record(buffer, &key);

        if (offset)
            return offset;
        return (__u32)get_cgroup_record(state, (__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp));
    }

    struct record_key process = {.cgroup_id = cgroup_id,
                                 .start_time = task->group_leader->start_time,
                                 .tgid = (__u32)task->tgid,
                                 .kind = RECORD_PROCESS};
    __u32 offset = find_record(buffer, &process);

    if (offset)
        return offset;
    offset = (__u32)get_cgroup_record(state, (__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp));
    return (__u32)get_process_record(state, &process, (__u64)BPF_CORE_READ(task, group_leader),
                                     offset);
}

/* Charging */

static __always_inline __u64 first_slot_of(const struct cpu_state *state)
{
    return (__u64)(state->buffer / 2) * EVENT_SLOTS;
}

/*
 * These two read the plan's events, and add their increase to the record. All groups' first members
 * come first, since they give the times and the cycles to scale by. Behind a varying number of
 * other reads, later groups would seem to see less of each short run than they do.
 */
__noinline int read_first_members(struct cpu_state *state, struct record *record)
{
    if (!state || !record)
        return 0;

    __u64 first_slot = first_slot_of(state);
    __u64 count = state->plan.count;

    for (__u64 i = 0; i < PLAN_EVENTS_MAX && i < count; i++) {
        const struct plan_event *event = &state->plan.events[i];
        __u64 slot = event->slot % EVENT_SLOTS;
        struct baseline *baseline = &state->baselines[slot];
        struct bpf_perf_event_value value;

        if (event->role != PLAN_FIRST_OF_GROUP)
            continue;
        if (bpf_perf_event_read_value(&events, first_slot + slot, &value, sizeof(value))) {
            record->unread |= 1ULL << i;
            baseline->enabled = BASELINE_UNKNOWN;
            state->group_ran[i] = false;
            continue;
        }
        if (baseline->enabled == BASELINE_UNKNOWN) {
            record->unread |= 1ULL << i;
            state->group_ran[i] = true;
        } else {
            state->group_ran[i] =
                value.running != baseline->running || value.counter != baseline->count;
            record->words[i] += value.counter - baseline->count;
            record->words[event->times] += value.enabled - baseline->enabled;
            record->words[event->times + 1] += value.running - baseline->running;
        }
        *baseline = (struct baseline){value.counter, value.enabled, value.running};
    }
    return 0;
}

__noinline int read_followers(struct cpu_state *state, struct record *record)
{
    if (!state || !record)
        return 0;

    __u64 first_slot = first_slot_of(state);
    __u64 count = state->plan.count;
    __u8 group_ran = true;

    for (__u64 i = 0; i < PLAN_EVENTS_MAX && i < count; i++) {
        const struct plan_event *event = &state->plan.events[i];
        __u64 slot = event->slot % EVENT_SLOTS;

        if (event->role == PLAN_FIRST_OF_GROUP)
            group_ran = state->group_ran[i];
        if (event->role != PLAN_FOLLOWER || !group_ran)
            continue;

        __u64 value = bpf_perf_event_read(&events, first_slot + slot);

        if (value >= (__u64)-ERRNO_MAX) {
            record->unread |= 1ULL << i;
            continue;
        }
        record->words[i] += value - state->baselines[slot].count;
        state->baselines[slot].count = value;
    }
    return 0;
}

/* Takes the baselines that the plan before this one did not leave. */
__noinline int take_baselines(struct cpu_state *state)
{
    if (!state)
        return 0;
    for (__u64 i = 0; i < PLAN_EVENTS_MAX && i < state->plan.count; i++) {
        const struct plan_event *event = &state->plan.events[i];
        __u64 slot = event->slot % EVENT_SLOTS;
        struct baseline *baseline = &state->baselines[slot];
        struct bpf_perf_event_value value;

        if (event->lacks == LACKS_NOTHING)
            continue;
        if (bpf_perf_event_read_value(&events, first_slot_of(state) + slot, &value, sizeof(value)))
            value.enabled = BASELINE_UNKNOWN;
        baseline->enabled = value.enabled;
        baseline->running = value.running;
        if (event->lacks == LACKS_ALL)
            baseline->count = value.counter;
    }
    return 0;
}

static __always_inline bool is_remembered(const struct cpu_state *state,
                                          const struct task_struct *task, __u64 cgroup_id)
{
    return cgroup_id == state->cgroup_id &&
           (!state->plan.by_process || (__u32)task->tgid == state->tgid);
}

static __always_inline void mark_uncertain(struct buffer_head *buffer, __u32 offset)
{
    struct record *record = record_at(buffer, offset);

    if (record)
        record->uncertain = 1;
}

/* Whether a task that came on by a missed switch has had most of the time since the last charge. */
static __always_inline bool ran_longer(const struct cpu_state *state,
                                       const struct task_struct *task, __u64 now)
{
    __u64 ran_ns = task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;

    return (__u32)task->tgid != state->tgid && ran_ns > (now - state->since_ns) / 2;
}

/*
 * Charges the one that is remembered. `task` is the one that really ran, in that cgroup. If they
 * differ, the counts cannot be split, so they go to the one that is likely to have caused more.
 */
static __always_inline void charge(struct cpu_state *state, struct buffer_head *buffer,
                                   struct task_struct *task, __u64 cgroup_id)
{
    struct record *record = record_at(buffer, state->record);

    if (!record)
        return;

    __u64 now = bpf_ktime_get_ns();

    if (!is_remembered(state, task, cgroup_id)) {
        struct record *real = record_at(buffer, record_of_task(state, buffer, task, cgroup_id));

        record->uncertain = 1;
        if (real)
            real->uncertain = 1;
        if (real && ran_longer(state, task, now))
            record = real;
    } else if (record->key.kind == RECORD_PROCESS) {
        /* It may have executed another program, or become another user's. */
        record->uid = task->group_leader->real_cred->uid.val;
        bpf_probe_read_kernel(record->command, sizeof(record->command), task->group_leader->comm);
    }
    record->unread |= state->plan.closed;
    read_first_members(state, record);
    read_followers(state, record);
    record->span_ns += now - state->since_ns;
    state->since_ns = now;
    if (state->moved_from) {
        if (state->moved_from == state->cgroup_id)
            record->uncertain = 1;
        state->moved_from = 0;
    }
}

static __always_inline void remember(struct cpu_state *state, struct buffer_head *buffer,
                                     struct task_struct *task, __u64 cgroup_id)
{
    state->cgroup_id = cgroup_id;
    state->tgid = (__u32)task->tgid;
    state->record = record_of_task(state, buffer, task, cgroup_id);
}

/* Entry points */

static __always_inline struct cpu_state *state_of(__u32 cpu)
{
    return bpf_map_lookup_elem(&states, &cpu);
}

struct switch_arguments {
    __u64 preempt;
    struct task_struct *previous;
    struct task_struct *next;
};

SEC("tp_btf/sched_switch")
int on_switch(const struct switch_arguments *arguments)
{
    struct task_struct *previous = arguments->previous;
    struct task_struct *next = arguments->next;
    struct cpu_state *state = state_of(bpf_get_smp_processor_id());

    if (!state || !state->plan.active)
        return 0;

    __u64 previous_id = cgroup_id_of(previous);
    __u64 next_id = cgroup_id_of(next);

    if (is_remembered(state, next, next_id) && is_remembered(state, previous, previous_id)) {
        state->tgid = (__u32)next->tgid;
        return 0;
    }

    struct buffer_head *buffer = buffer_of(state);

    if (!buffer)
        return 0;
    charge(state, buffer, previous, previous_id);
    remember(state, buffer, next, next_id);
    if (state->switches++ % TIMED_ONE_IN == 0)
        state->timed_ns += bpf_ktime_get_ns() - state->since_ns;
    return 0;
}

/*
 * If the process runs on that CPU, its work goes to its old cgroup until that CPU's next charge.
 * The daemon is asked to bring that on, and the mark outlasts a move back.
 */
__noinline int note_move_from_afar(__u32 cpu, __u32 tgid, __u64 cgroup_id, __u32 here)
{
    struct cpu_state *state = state_of(cpu);

    if (cpu == here || !state || !state->plan.active)
        return false;

    __u64 old_id = state->cgroup_id;

    if (state->tgid != tgid || old_id == cgroup_id)
        return false;
    state->moved_from = old_id;
    ask_for_collection(state);
    return true;
}

struct move_arguments {
    struct cgroup *destination;
    const char *path;
    struct task_struct *task;
};

SEC("tp_btf/cgroup_attach_task")
int on_move(const struct move_arguments *arguments)
{
    struct task_struct *task = arguments->task;
    struct task_struct *current = bpf_get_current_task_btf();
    __u64 destination = (__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp);
    __u32 here = bpf_get_smp_processor_id();
    int running_afar = false;

    /* A move within cgroup v1. */
    if (destination != (__u64)arguments->destination)
        return 0;
    for (__u32 cpu = 0; cpu < settings.cpus; cpu++)
        running_afar |= note_move_from_afar(cpu, (__u32)task->tgid, cgroup_id_of(task), here);

    struct cpu_state *state = state_of(here);
    struct buffer_head *buffer = state ? buffer_of(state) : NULL;

    if (!buffer || !state->plan.active)
        return 0;
    if (running_afar)
        mark_uncertain(buffer, (__u32)get_cgroup_record(state, destination));
    /* A task that has moved itself was in its old cgroup until now. */
    if (current->tgid != task->tgid)
        return 0;
    if ((__u32)current->tgid != state->tgid)
        mark_uncertain(buffer, state->record);
    charge(state, buffer, current, state->cgroup_id);
    remember(state, buffer, current, cgroup_id_of(current));
    return 0;
}

SEC("raw_tp")
int collect(const __u64 *request)
{
    struct task_struct *current = bpf_get_current_task_btf();
    __u64 cgroup_id = cgroup_id_of(current);
    struct cpu_state *state = state_of(bpf_get_smp_processor_id());
    struct buffer_head *buffer = state ? buffer_of(state) : NULL;

    if (!buffer)
        return 0;
    if (state->plan.active)
        charge(state, buffer, current, cgroup_id);
    else
        state->since_ns = bpf_ktime_get_ns();
    state->plan = state->next;
    take_baselines(state);
    if (*request == COLLECT_OTHER_BUFFER) {
        state->buffer ^= 1;
        state->filling = 0;
        buffer = buffer_of(state);
    }
    if (buffer && state->plan.active)
        remember(state, buffer, current, cgroup_id);
    return 0;
}
