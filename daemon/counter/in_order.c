#include "daemon/counter/in_order.h"

#include <errno.h>

/* If the event is refused, live members that could use another counter move behind it. */
static int add(struct group *group, const struct encoding *event)
{
    int status = group_add(group, event, CODE_PRIMARY);

    for (size_t slot = group->count; status == -EINVAL && group->on && slot--;) {
        counter_mask counters = group->members[slot].encoding.counters;
        bool may_be_in_the_way = counters & event->counters && counters & ~event->counters;

        if (may_be_in_the_way && !group_is_led_by(group, slot) && group_move_last(group, slot) == 0)
            status = group_add(group, event, CODE_PRIMARY);
    }
    return status;
}

int in_order_fill(const struct group_plan *plan, struct group *group)
{
    struct encoding missing[PACK_COUNTERS_MAX];
    size_t count = group_plan_missing(plan, group, missing);
    int failure = 0;

    /* A leader goes first, and then the most constrained. */
    for (unsigned choices = 0; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < count; i++) {
            unsigned rank =
                encoding_is_leader(&missing[i]) ? 0 : counter_count(missing[i].counters);
            int status = rank == choices ? add(group, &missing[i]) : 0;

            if (status)
                failure = status;
        }
    }
    return failure;
}

bool in_order_blames_leader(const struct group *group, int status)
{
    return status == -EINVAL && group_is_led_by(group, 0);
}

bool in_order_stays_on_share(const struct group_plan *plan, const struct group *group)
{
    struct encoding missing[PACK_COUNTERS_MAX];
    counter_mask vacant = plan->assignment.available;
    struct assignment added;

    for (size_t slot = 0; slot < group->count; slot++) {
        counter_mask suitable = group->members[slot].encoding.counters & vacant;

        if (!group_plan_keeps(plan, &group->members[slot]))
            continue;
        if (!suitable)
            return false;
        vacant &= ~highest_counter(suitable);
    }
    assignment_init(&added, vacant);
    for (size_t i = group_plan_missing(plan, group, missing); i--;)
        if (!assignment_add(&added, missing[i].counters))
            return false;
    return true;
}

bool in_order_must_precede_cgroups(const struct pmu *pmu, const struct place *place)
{
    return pmu->assigns_in_order && place->cgroup == KERNEL_NO_HANDLE;
}
