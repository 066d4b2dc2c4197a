#include "daemon/catalog/explain.h"

#include "base/array.h"

/* The events of one PMU, as items to pack. An event is an item once for each bundle it is in. */
struct packing {
    const struct selection *selection;
    const struct pmu *pmu;
    struct pack_item *items;
    /* The event of each item. */
    size_t *owners;
    size_t count;
};

static const struct encoding *part_on(const struct selected_event *event, const struct pmu *pmu)
{
    for (size_t i = 0; !event->reason && i < event->part_count; i++)
        if (event->parts[i].pmu == pmu)
            return &event->parts[i];
    return NULL;
}

static size_t first_equal(const struct selection *selection, const struct encoding *part)
{
    for (size_t i = 0;; i++) {
        const struct encoding *other = part_on(&selection->events[i], part->pmu);

        if (other && encodings_share_counter(other, part))
            return i;
    }
}

/* `item` gives the bundle. */
static void add_items(struct packing *packing, const size_t *events, size_t count,
                      struct pack_item item)
{
    for (size_t i = 0; i < count; i++) {
        const struct encoding *part = part_on(&packing->selection->events[events[i]], packing->pmu);

        if (!part)
            continue;
        item.event = first_equal(packing->selection, part);
        if (encodings_count_the_same(part, &packing->pmu->reference))
            item.event = PACK_CYCLES;
        item.allowed = part->counters | part->alternate_counters;
        item.paired = part->paired;
        packing->owners[packing->count] = events[i];
        packing->items[packing->count++] = item;
    }
}

static bool gather(struct packing *packing)
{
    const struct selection *selection = packing->selection;
    size_t capacity = selection->event_count;
    uint64_t bundle = 0;

    for (size_t i = 0; i < selection->metric_count; i++)
        capacity += selection->metrics[i].input_count;
    for (size_t i = 0; i < selection->category_count; i++)
        capacity += selection->categories[i].member_count;
    packing->items = calloc(capacity + 1, sizeof(*packing->items));
    packing->owners = calloc(capacity + 1, sizeof(*packing->owners));
    if (!packing->items || !packing->owners)
        return false;
    for (size_t i = 0; i < selection->metric_count; i++)
        add_items(packing, selection->metrics[i].inputs, selection->metrics[i].input_count,
                  (struct pack_item){.bundle = ++bundle, .tight = true});
    for (size_t i = 0; i < selection->category_count; i++)
        add_items(
            packing, selection->categories[i].members, selection->categories[i].member_count,
            (struct pack_item){.bundle = ++bundle, .tight = selection->categories[i].is_group});
    for (size_t i = 0; i < selection->event_count; i++)
        add_items(packing, &i, 1, (struct pack_item){0});
    return true;
}

static bool add_group(struct explanation *explanation, const struct packing *packing, size_t number)
{
    bool member[SELECTION_EVENTS_MAX] = {0};

    if (!ARRAY_RESERVE(explanation->groups, explanation->group_count))
        return false;

    struct explained_group *group = &explanation->groups[explanation->group_count++];

    *group = (struct explained_group){
        .pmu = packing->pmu, .events = calloc(packing->selection->event_count, sizeof(size_t))};
    for (size_t i = 0; i < packing->count; i++)
        if (packing->items[i].group == number)
            member[packing->owners[i]] = true;
    for (size_t i = 0; group->events && i < packing->selection->event_count; i++)
        if (member[i])
            group->events[group->event_count++] = i;
    return group->events;
}

/* Groups that take turns may give up a general counter. A model does not say whether it must. */
static bool pack(const struct packing *packing, size_t *groups)
{
    const struct pmu *pmu = packing->pmu;
    counter_mask reference = pmu_best_reference(pmu, pmu->counters).counters & pmu->general;

    if (!pack_items(packing->items, packing->count, pmu->counters, groups))
        return false;
    if (*groups <= 1 || !reference || !pmu_is_real(pmu))
        return true;
    return pack_with_reference(packing->items, packing->count, pmu->counters, &reference, groups);
}

/* Only a core's counters are scarce. Any other PMU's events stay in the group 0 that they have. */
static bool add_groups(struct explanation *explanation, const struct packing *packing)
{
    size_t groups = packing->count > 0;

    if (groups && packing->pmu->kind == PMU_CORE && !pack(packing, &groups))
        return false;
    for (size_t number = 0; number < groups; number++)
        if (!add_group(explanation, packing, number))
            return false;
    return true;
}

static bool group_on(struct explanation *explanation, const struct pmu *pmu)
{
    struct packing packing = {.selection = explanation->selection, .pmu = pmu};
    bool grouped = gather(&packing) && add_groups(explanation, &packing);

    free(packing.items);
    free(packing.owners);
    return grouped;
}

/* An encoding may keep counters that its PMU could yet turn out to have. Show those that it has. */
static void clip_counters(struct selection *selection)
{
    for (size_t i = 0; i < selection->event_count; i++)
        for (size_t j = 0; j < selection->events[i].part_count; j++)
            selection->events[i].parts[j].counters &= selection->events[i].parts[j].pmu->counters;
}

static bool group_all(struct explanation *explanation, const struct machine *machine)
{
    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        if (machine_pmu(machine, i)->kind == PMU_CORE &&
            !group_on(explanation, machine_pmu(machine, i)))
            return false;
    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        if (machine_pmu(machine, i)->kind != PMU_CORE &&
            !group_on(explanation, machine_pmu(machine, i)))
            return false;
    return true;
}

struct explanation *explanation_new(struct selection *selection, const struct machine *machine,
                                    struct error *error)
{
    struct explanation *explanation = calloc(1, sizeof(*explanation));

    if (!explanation) {
        selection_free(selection);
        return error_no_memory(error);
    }
    explanation->selection = selection;
    clip_counters(selection);
    if (group_all(explanation, machine))
        return explanation;
    explanation_free(explanation);
    return error_no_memory(error);
}

void explanation_free(struct explanation *explanation)
{
    if (!explanation)
        return;
    for (size_t i = 0; i < explanation->group_count; i++)
        free(explanation->groups[i].events);
    free(explanation->groups);
    selection_free(explanation->selection);
    free(explanation);
}
