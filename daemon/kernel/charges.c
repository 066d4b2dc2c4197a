#include "daemon/kernel/charges.h"

#include <assert.h>

_Static_assert(PLAN_EVENTS_MAX == KERNEL_ATTRIBUTED_MAX, "the program takes any plan");
_Static_assert(USER_BUCKETS == KERNEL_USER_BUCKETS, "charges name the program's buckets");

void charges_reset(struct buffer_head *buffer, const struct plan *plan, uint64_t root_id)
{
    struct record *root = (struct record *)(buffer + 1);

    memset(buffer, 0, sizeof(*buffer) + RECORD_SIZE(plan->words));
    root->key = (struct record_key){.cgroup_id = root_id, .kind = RECORD_MERGED};
    root->size = (__u16)RECORD_SIZE(plan->words);
    buffer->used = (__u32)sizeof(*buffer) + root->size;
}

static const struct record *record_at(const struct buffer_head *buffer, size_t offset)
{
    assert(offset < buffer->used);
    return (const struct record *)((const char *)buffer + offset);
}

/* The kernel reckons an event's time in two ways, so it can seem to go back a little. */
static uint64_t time_of(uint64_t word)
{
    return word > INT64_MAX ? 0 : word;
}

static void take_deltas(const struct record *record, const struct plan *plan,
                        struct kernel_charge *charge, struct kernel_charge_delta *deltas)
{
    bool group_unread = false;

    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_event *event = &plan->events[i];
        uint64_t bit = UINT64_C(1) << i;

        deltas[i] =
            (struct kernel_charge_delta){record->words[i], time_of(record->words[event->times]),
                                         time_of(record->words[event->times + 1])};
        if (event->role == PLAN_FIRST_OF_GROUP)
            group_unread = record->unread & bit;
        else if (event->role == PLAN_FOLLOWER && group_unread)
            charge->unread |= bit;
        if (deltas[i].running_ns < deltas[i].enabled_ns)
            charge->descheduled |= bit;
    }
}

static void visit_record(const struct buffer_head *buffer, const struct record *record,
                         const struct plan *plan, kernel_charge_visitor *visit, void *context)
{
    const struct record *cgroup = record;
    struct kernel_charge_delta deltas[KERNEL_ATTRIBUTED_MAX];
    char path[RECORD_PATH_MAX];
    char command[sizeof(record->command) + 1] = "";
    struct kernel_charge charge = {.pid = KERNEL_PID_MERGED,
                                   .command = command,
                                   .span_ns = record->span_ns,
                                   .uncertain = record->uncertain,
                                   .unread = record->unread,
                                   .deltas = deltas};

    if (record->key.kind == RECORD_PROCESS) {
        cgroup = record_at(buffer, record->cgroup_record);
        charge.pid = record->pid < 0 ? KERNEL_PID_HIDDEN : record->pid;
        charge.start_time = record->key.start_time;
        memcpy(command, record->command, sizeof(record->command));
        charge.user_bucket = user_bucket_of(record->uid);
    } else {
        memcpy(charge.merged_users, record->merged_users, sizeof(charge.merged_users));
    }
    assert(cgroup->path_length < sizeof(path));
    *(char *)mempcpy(path, (const char *)cgroup + RECORD_SIZE(plan->words), cgroup->path_length) =
        '\0';
    charge.cgroup_id = cgroup->key.cgroup_id;
    if (charge.cgroup_id) {
        charge.cgroup = *path ? path + 1 : path;
        charge.merged = cgroup->key.kind == RECORD_MERGED;
    }
    take_deltas(record, plan, &charge, deltas);
    visit(context, &charge);
}

void charges_visit(const struct buffer_head *buffer, const struct plan *plan,
                   kernel_charge_visitor *visit, void *context)
{
    for (size_t offset = sizeof(*buffer); offset < buffer->used;) {
        const struct record *record = record_at(buffer, offset);

        assert(record->size);
        if (record->span_ns || record->uncertain)
            visit_record(buffer, record, plan, visit, context);
        offset += record->size;
    }
}
