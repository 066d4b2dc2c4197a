#include "daemon/source/process/plan.h"

#include <sys/param.h>

#define NO_GROUP SIZE_MAX

static size_t intern(struct plan *plan, const struct encoding *encoding)
{
    for (size_t i = 0; i < plan->event_count; i++)
        if (encodings_count_the_same(plan->events[i].encoding, encoding))
            return i;
    plan->events[plan->event_count].encoding = encoding;
    return plan->event_count++;
}

static counter_mask counters_of(const struct plan_event *event)
{
    return event->alternate ? event->encoding->alternate_counters : event->encoding->counters;
}

static void join(struct plan *plan, struct plan_event *event, size_t group)
{
    event->group = group;
    event->slot = plan->groups[group].size++;
}

static size_t add_group(struct plan *plan, const struct pmu *pmu)
{
    plan->groups[plan->group_count] = (struct plan_group){.is_core = pmu->kind == PMU_CORE};
    plan->core_groups += pmu->kind == PMU_CORE;
    return plan->group_count++;
}

static void pair(struct plan *plan, struct plan_event *first, struct plan_event *second)
{
    if (first == second || first->group != NO_GROUP || second->group != NO_GROUP)
        return;
    if (first->encoding->paired || second->encoding->paired)
        return;
    /* A pair that needs both of its only two counters would be starved by anyone on either. */
    if (first->encoding->pmu != second->encoding->pmu ||
        counter_count(counters_of(first) | counters_of(second)) <= 2)
        return;

    size_t group = add_group(plan, first->encoding->pmu);
    bool swap = counter_count(counters_of(second)) < counter_count(counters_of(first));

    join(plan, swap ? second : first, group);
    join(plan, swap ? first : second, group);
}

static void lead(struct plan *plan, struct plan_event *leader)
{
    size_t group = add_group(plan, leader->encoding->pmu);

    join(plan, leader, group);
    for (size_t i = 0; i < plan->event_count; i++)
        if (&plan->events[i] != leader &&
            encodings_share_counter(plan->events[i].encoding, leader->encoding))
            join(plan, &plan->events[i], group);
}

static void make_groups(struct plan *plan)
{
    const struct event_list *list = plan->list;

    plan->groups[PLAN_CLOCK_GROUP].size = plan->core_groups = 0;
    plan->group_count = 1;
    for (size_t i = 0; i < plan->event_count; i++)
        plan->events[i].group = NO_GROUP;
    for (size_t i = 0; i < plan->event_count; i++)
        if (encoding_is_leader(plan->events[i].encoding))
            lead(plan, &plan->events[i]);
    for (size_t i = 0; i < list->count && !list->pinned && !plan->ungrouped; i++)
        for (size_t j = 0; j < i && list->items[i].tight; j++)
            if (list->items[j].bundle == list->items[i].bundle)
                pair(plan, &plan->events[plan->item_events[j]],
                     &plan->events[plan->item_events[i]]);
    /* The most constrained first, for drivers that hand out counters in order. */
    for (unsigned choices = 0; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < plan->event_count; i++) {
            struct plan_event *event = &plan->events[(plan->first + i) % plan->event_count];

            if (event->group != NO_GROUP || counter_count(counters_of(event)) != choices)
                continue;
            if (event->encoding->pmu->kind == PMU_SOFTWARE && !plan->ungrouped)
                join(plan, event, PLAN_CLOCK_GROUP);
            else
                join(plan, event, add_group(plan, event->encoding->pmu));
        }
    }
}

/* The core PMU if the events are sure to take turns on it, or else NULL. */
static const struct pmu *find_overfull_pmu(const struct plan *plan)
{
    const struct pmu *pmu = NULL;
    struct assignment assignment;

    for (size_t i = 0; i < plan->event_count; i++) {
        const struct plan_event *event = &plan->events[i];

        /* Such events all share one fixed counter. */
        if (event->encoding->leader_config)
            continue;
        if (!pmu && event->encoding->pmu->kind == PMU_CORE) {
            pmu = event->encoding->pmu;
            assignment_init(&assignment, pmu->counters);
        }
        if (pmu && event->encoding->pmu == pmu && !assignment_add(&assignment, counters_of(event)))
            return pmu;
    }
    return NULL;
}

static size_t count_at_once(const struct plan *plan, const struct pmu *pmu)
{
    size_t events = 0;

    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].is_core)
            events += plan->groups[i].size;
    return MAX(plan->core_groups * counter_count(pmu->general) / events, 1);
}

bool plan_init(struct plan *plan, const struct event_list *list, const struct encoding *extra,
               counter_mask in_use, struct random *random)
{
    *plan = (struct plan){
        .list = list,
        .events = calloc(2 * list->count + 1, sizeof(*plan->events)),
        .item_events = calloc(list->count + 1, sizeof(*plan->item_events)),
        .leaders = calloc(list->count + 1, sizeof(*plan->leaders)),
        .groups = calloc(list->count + 2, sizeof(*plan->groups)),
    };
    if (!plan->events || !plan->item_events || !plan->leaders || !plan->groups)
        return false;
    if (extra)
        intern(plan, extra);
    for (size_t i = 0; i < list->count; i++)
        plan->item_events[i] = intern(plan, list->items[i].encoding);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].encoding->leader_config) {
            plan->leaders[i] = encoding_leader(list->items[i].encoding);
            intern(plan, &plan->leaders[i]);
        }
    }
    /* An event is bound to a fixed counter for good, so it only takes one that nobody has. */
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct encoding *encoding = plan->events[i].encoding;

        if (encoding->alternate_counters) {
            plan->events[i].alternate = encoding->counters & in_use;
            in_use |= encoding->counters;
        }
    }

    const struct pmu *overfull = find_overfull_pmu(plan);

    if (overfull && plan->event_count > 1) {
        /* Several groups run at once, so only a reference that takes no counter will do. */
        plan->reference = pmu_free_reference(overfull, 0).encoding;
        /* The oldest groups see a program's start-up, and that must favour no event. */
        plan->first = (size_t)random_below(random, plan->event_count);
    }
    make_groups(plan);
    if (overfull && plan->core_groups > 1)
        plan->at_once = count_at_once(plan, overfull);
    return true;
}

void plan_free(struct plan *plan)
{
    free(plan->events);
    free(plan->item_events);
    free(plan->leaders);
    free(plan->groups);
}

void plan_ungroup(struct plan *plan)
{
    plan->ungrouped = true;
    plan->reference = NULL;
    make_groups(plan);
}

size_t plan_descriptors(const struct plan *plan)
{
    return 1 + plan->event_count + (plan->reference ? plan->core_groups : 0);
}

bool plan_add_demand(const struct plan *plan, const struct pmu *pmu, struct demand *demand)
{
    bool paired = false;

    for (size_t i = 0; i < plan->event_count; i++) {
        const struct encoding *encoding = plan->events[i].encoding;

        if (encoding->pmu != pmu || (encoding->leader_config && !encoding_is_leader(encoding)))
            continue;
        if (encoding->paired)
            demand_add_pair(demand, encoding->counters);
        else
            demand_add(demand, counters_of(&plan->events[i]), 1);
        if (plan->events[i].slot > 0)
            paired = true;
    }
    return paired;
}
