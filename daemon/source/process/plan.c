#include "daemon/source/process/plan.h"

#include <assert.h>
#include <sys/param.h>

#define NO_GROUP SIZE_MAX
/*
 * Two events and a reference that takes a counter. A process keeps its groups for good, and larger
 * ones would leave too little to later sessions. Smaller ones would spend half of the counters.
 */
#define SPENDING_GROUP 3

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

static bool suits_every_general_counter(const struct plan_event *event)
{
    const struct pmu *pmu = event->encoding->pmu;

    return pmu->kind == PMU_CORE && !event->encoding->paired &&
           !(pmu->general & ~counters_of(event));
}

/* Two events can be scaled by one count of cycles. */
static void pair_the_rest(struct plan *plan)
{
    struct plan_event *single = NULL;

    for (size_t i = 0; i < plan->event_count; i++) {
        struct plan_event *event = &plan->events[(plan->first + i) % plan->event_count];

        if (event->group != NO_GROUP || !suits_every_general_counter(event))
            continue;
        if (single)
            pair(plan, single, event);
        single = single ? NULL : event;
    }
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
    if (plan_spends_counter(plan))
        pair_the_rest(plan);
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

/* Several groups run at once, so they cannot share the fixed counter. */
static const struct encoding *choose_reference(const struct plan *plan, counter_mask in_use)
{
    const struct pmu *pmu = plan->overfull;
    const struct encoding *costless = pmu_free_reference(pmu, 0).encoding;

    if (costless)
        return costless;
    if (!pmu_can_run_accepted_groups(pmu) ||
        !(encoding_any_counters(&pmu->reference) & pmu->general) ||
        counter_count(pmu->general & ~in_use) < 2 * SPENDING_GROUP)
        return NULL;
    /* Whichever counters a group is left with must do for it. */
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct plan_event *event = &plan->events[i];

        if (event->encoding->pmu->kind != PMU_CORE)
            continue;
        if (event->encoding->pmu != pmu ||
            (counters_of(event) & pmu->general && !suits_every_general_counter(event)))
            return NULL;
    }
    return &pmu->reference;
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

    plan->overfull = find_overfull_pmu(plan);
    if (plan->overfull && plan->event_count > 1) {
        plan->reference = choose_reference(plan, in_use);
        /* The oldest groups see a program's start-up, and that must favour no event. */
        plan->first = (size_t)random_below(random, plan->event_count);
    }
    make_groups(plan);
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

bool plan_spends_counter(const struct plan *plan)
{
    return plan->reference && plan->reference->pmu->kind == PMU_CORE;
}

size_t plan_groups_at_once(const struct plan *plan)
{
    size_t events = 0;

    assert(plan->overfull);
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].is_core)
            events += plan->groups[i].size + plan_spends_counter(plan);
    return MAX(plan->core_groups * counter_count(plan->overfull->general) / MAX(events, 1), 1);
}

size_t plan_add_demand(const struct plan *plan, const struct pmu *pmu, struct demand *demand)
{
    size_t largest_group = 0;

    for (size_t i = 0; i < plan->event_count; i++) {
        const struct encoding *encoding = plan->events[i].encoding;

        if (encoding->pmu != pmu || (encoding->leader_config && !encoding_is_leader(encoding)))
            continue;
        if (encoding->paired)
            demand_add_pair(demand, encoding->counters);
        else
            demand_add(demand, counters_of(&plan->events[i]), 1);
        largest_group = MAX(largest_group, plan->events[i].slot + 1);
    }
    if (largest_group && plan_spends_counter(plan)) {
        demand_add(demand, pmu->general, plan->core_groups);
        largest_group++;
    }
    return largest_group;
}
