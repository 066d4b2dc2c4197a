#include "daemon/counter/group.h"

#include <assert.h>
#include <errno.h>
#include <linux/perf_event.h>

#include "daemon/machine/test_open.h"

/* Allowed wherever anything is, since it does not ask for kernel mode. */
#define DUMMY                                                                                      \
    {                                                                                              \
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true          \
    }

static const struct encoding dummy = {.code = DUMMY, .identity = DUMMY};

static size_t first_slot(const struct group *group)
{
    return group->options & GROUP_WITHOUT_DUMMY ? 0 : 1;
}

static kernel_handle open_event(const struct group *group, const struct encoding *encoding)
{
    bool leads = group->leader == KERNEL_NO_HANDLE;

    return kernel_event_open(group->place.kernel,
                             &(struct kernel_event_request){
                                 .code = pmu_code_to_open(encoding->pmu, encoding->code),
                                 .cpu = group->place.cpu,
                                 .thread = group->place.thread,
                                 .cgroup = group->place.cgroup,
                                 .leader = group->leader,
                                 .disabled = leads,
                                 .pinned = leads && group->options & GROUP_WITH_PIN,
                                 .enable_on_exec = leads && group->options & GROUP_ON_EXEC,
                                 .no_inherit = group->options & GROUP_NO_INHERIT,
                             });
}

int group_new(const struct place *place, enum group_role role, unsigned options, struct group **out)
{
    struct group *group = malloc(sizeof(*group));

    if (!group)
        return -ENOMEM;
    *group = (struct group){
        .place = *place,
        .role = role,
        .options = options,
        .leader = KERNEL_NO_HANDLE,
        .on = options & GROUP_ON_EXEC,
    };
    if (!(options & GROUP_WITHOUT_DUMMY)) {
        kernel_handle leader = open_event(group, &dummy);

        if (leader < 0) {
            free(group);
            return leader;
        }
        group->leader = leader;
    }
    *out = group;
    return 0;
}

int group_new_clock(const struct place *place, struct group **out)
{
    struct group *group = NULL;
    int status = group_new(place, GROUP_CLOCK, 0, &group);

    if (!status)
        status = group_add(group, &dummy, CODE_PRIMARY);
    if (!status)
        status = group_enable(group);
    if (status)
        group_free(group);
    else
        *out = group;
    return status;
}

static int append(struct group *group, struct member member)
{
    struct member *members = reallocarray(group->members, group->count + 1, sizeof(*members));

    if (!members)
        return -ENOMEM;
    group->members = members;
    member.handle = open_event(group, &member.encoding);
    if (member.handle < 0)
        return member.handle;
    if (group->leader == KERNEL_NO_HANDLE)
        group->leader = member.handle;
    member.value = 0;
    members[group->count++] = member;
    group->proof = GROUP_GROWN;
    return 0;
}

/* Its copy runs beside it for a moment, and one read of the group sees both at the same instant. */
int group_move_last(struct group *group, size_t slot)
{
    struct kernel_group_values now;
    size_t first = first_slot(group);
    size_t copy = group->count;
    int status = append(group, group->members[slot]);

    if (status)
        return status;
    status = kernel_event_read(group->place.kernel, group->leader, &now);
    if (status >= 0 && now.count != first + group->count)
        status = -ENODEV;
    if (status >= 0)
        group->members[copy].value =
            now.values[first + copy] - (now.values[first + slot] - group->members[slot].value);
    group_remove(group, status < 0 ? copy : slot);
    return status < 0 ? status : 0;
}

struct encoding encoding_choose(const struct encoding *encoding, enum code_choice choice)
{
    struct encoding chosen = *encoding;

    if (choice == CODE_ALTERNATE) {
        chosen.code = encoding->alternate_code;
        chosen.counters = encoding->alternate_counters;
    }
    chosen.alternate_counters = 0;
    return chosen;
}

int group_add(struct group *group, const struct encoding *encoding, enum code_choice choice)
{
    if (group->count == GROUP_MEMBERS_MAX)
        return -ENOSPC;
    return append(group, (struct member){.encoding = encoding_choose(encoding, choice)});
}

unsigned group_options_for(const struct pmu *pmu)
{
    bool refuses =
        pmu->kind == PMU_UNCORE || (pmu->kind == PMU_CORE && !pmu->takes_software_leader);

    return refuses ? GROUP_WITHOUT_DUMMY : 0;
}

bool group_is_led_by(const struct group *group, size_t slot)
{
    return group->members[slot].handle == group->leader;
}

int group_enable(struct group *group)
{
    if (group->on)
        return 0;

    int status = kernel_event_enable(group->place.kernel, group->leader);

    if (status < 0)
        return status;
    group->on = true;
    /* So that new counts are not forgotten along with the old ones. */
    if (group->unread == -ENODATA)
        group_read(group);
    return 0;
}

int group_disable(struct group *group)
{
    int status = group->on ? kernel_event_disable(group->place.kernel, group->leader) : 0;

    if (status < 0)
        return status;
    group->on = false;
    return 0;
}

void group_pause(struct group *group)
{
    if (group->on && group_disable(group) == 0)
        group->paused = true;
}

int group_resume(struct group *group)
{
    bool paused = group->paused;

    group->paused = false;
    return paused ? group_enable(group) : 0;
}

int group_prove(struct group *group)
{
    CLEANUP(test_open_end)
    struct test_open test =
        test_open_begin(group->members[0].encoding.pmu, group->place.cpu, TEST_OPEN_DISABLED);
    int status = 0;

    for (size_t slot = 0; slot < group->count && status == 0; slot++)
        status = test_open_add(&test, group->members[slot].encoding.code);
    if (status == 0)
        status = test_open_run(&test);
    if (status == 0)
        group->proof = GROUP_PROVEN;
    return status;
}

void group_revive(const struct group *group)
{
    if (group->on)
        kernel_event_enable(group->place.kernel, group->leader);
}

void group_remove(struct group *group, size_t slot)
{
    /* The members of a closed leader would start to count by themselves. */
    assert(slot < group->count && (!group_is_led_by(group, slot) || group->count == 1));
    kernel_close(group->place.kernel, group->members[slot].handle);
    group->count--;
    memmove(&group->members[slot], &group->members[slot + 1],
            (group->count - slot) * sizeof(*group->members));
}

void group_free(struct group *group)
{
    if (!group)
        return;
    while (group->count)
        group_remove(group, group->count - 1);
    if (first_slot(group))
        kernel_close(group->place.kernel, group->leader);
    free(group->members);
    free(group);
}

size_t group_find(const struct group *group, const struct event_code *identity)
{
    for (size_t slot = 0; group && slot < group->count; slot++)
        if (event_codes_equal(&group->members[slot].encoding.identity, identity))
            return slot;
    return GROUP_NO_SLOT;
}

/* A pinned group that lost its counters can only be read once it is enabled again. */
static int revive(const struct group *group, struct kernel_group_values *now)
{
    struct kernel *kernel = group->place.kernel;

    kernel_event_enable(kernel, group->leader);

    int status = kernel_event_read(kernel, group->leader, now);

    if (!group->on)
        kernel_event_disable(kernel, group->leader);
    return status;
}

/* Hotplug broke the group up. Each member still has its last count. */
static void salvage(struct group *group, struct kernel_group_values *now)
{
    group->health = GROUP_DEAD;
    group->cause = GAP_HOTPLUG;
    for (size_t slot = 0; slot < group->count; slot++) {
        const struct member *member = &group->members[slot];
        struct kernel_group_values alone;
        int status = kernel_event_read(group->place.kernel, member->handle, &alone);

        if (status < 0 || alone.count != 1) {
            alone.values[0] = member->value;
            group->health = GROUP_LOST;
        }
        now->values[first_slot(group) + slot] = alone.values[0];
    }
}

static uint64_t advance(uint64_t *time, uint64_t now)
{
    uint64_t delta = now > *time ? now - *time : 0;

    *time += delta;
    return delta;
}

static void forget_deltas(struct group *group)
{
    group->enabled_delta = group->running_delta = 0;
    for (size_t slot = 0; slot < group->count; slot++)
        group->members[slot].delta = 0;
}

void group_read(struct group *group)
{
    struct kernel_group_values now;
    int status = kernel_event_read(group->place.kernel, group->leader, &now);

    /* Linux refuses an inherited group while one of its copies is half made or half gone. */
    for (int tries = 0; status == -ECHILD && tries < 8; tries++)
        status = kernel_event_read(group->place.kernel, group->leader, &now);
    group->health = status < 0 || group->unread ? GROUP_INTERRUPTED : GROUP_HEALTHY;
    if (status < 0)
        group->cause = gap_cause_of_errno(-status);
    if (status == -ENODATA)
        status = revive(group, &now);
    if (status < 0) {
        forget_deltas(group);
        group->unread = status;
        return;
    }
    if (now.count < first_slot(group) + group->count)
        salvage(group, &now);
    group->enabled_delta = advance(&group->enabled_ns, now.enabled_ns);
    group->running_delta = advance(&group->running_ns, now.running_ns);
    for (size_t slot = 0; slot < group->count; slot++) {
        struct member *member = &group->members[slot];

        member->delta = now.values[first_slot(group) + slot] - member->value;
        member->value += member->delta;
    }
    group->waited_ns = group->running_delta ? 0 : group->waited_ns + group->enabled_delta;
    if (group->proof == GROUP_GROWN)
        group->proof = GROUP_UNPROVEN;
    else if (group->running_delta)
        group->proof = GROUP_PROVEN;
    /* What it counted before it lost its counters belongs to spans that went out as missing. */
    if (group->unread == -ENODATA)
        forget_deltas(group);
    group->unread = 0;
}

enum gap_cause group_waiting_cause(const struct group *group)
{
    const struct pmu *pmu = group->members[0].encoding.pmu;

    if (pmu_can_run_accepted_groups(pmu) || group->count == 1)
        return GAP_OTHER_PROGRAM;
    return group->proof == GROUP_PROVEN ? GAP_OTHER_PROGRAM : GAP_GROUP_TOO_LARGE;
}

bool group_explain(int errnum, const char *target, struct error *error)
{
    enum error_kind kind = ERROR_FAULT;
    const char *remedy = "run `pmuctl doctor`";

    switch (errnum) {
    case EMFILE:
    case ENFILE:
        kind = ERROR_LIMIT;
        remedy = "close some sessions, or raise the daemon's descriptor limit (LimitNOFILE)";
        break;
    case EACCES:
    case EPERM:
        kind = ERROR_PERMISSION_DENIED;
        remedy = "run pmud as root or with CAP_PERFMON; `pmuctl doctor` has the details";
        break;
    case EBUSY:
    case ENOSPC:
        kind = ERROR_BUSY;
        remedy = "another program holds the counters; try again later";
        break;
    case EINVAL:
    case ENOENT:
    case EOPNOTSUPP:
        kind = ERROR_UNSUPPORTED;
        remedy = "the kernel refuses one of these events there; try them one by one";
        break;
    default:
        break;
    }
    return FAIL(error, kind, "cannot count on %s: %s; %s", target, strerror(errnum), remedy);
}
