/*
 * First fit, hardest first: categories by size, then metrics, then single events by how few
 * counters they may use. A group is only started for what fits in no earlier one, so no two groups
 * fit on the counters together, and the kernel runs exactly one at a time.
 */
#include "daemon/mux/pack.h"

#include "base/macros.h"

struct bin {
    struct assignment assignment;
    size_t events[PACK_COUNTERS_MAX];
};

struct packing {
    counter_mask available, reference;
    bool reference_is_in_the_way;
    /* There is room for one more than the items. */
    struct bin *bins;
    size_t count;
};

/* Items that should share a group. */
struct bundle {
    struct pack_item **items;
    size_t count;
};

static bool bin_holds(const struct bin *bin, size_t event)
{
    for (size_t i = 0; i < bin->assignment.count; i++)
        if (bin->events[i] == event)
            return true;
    return false;
}

static size_t find_event(const struct packing *packing, size_t event)
{
    for (size_t i = 0; i < packing->count; i++)
        if (bin_holds(&packing->bins[i], event))
            return i;
    return PACK_NOWHERE;
}

static size_t overlap(const struct bin *bin, struct bundle bundle)
{
    size_t held = 0;

    for (size_t i = 0; i < bundle.count; i++)
        held += bin_holds(bin, bundle.items[i]->event);
    return held;
}

static bool bin_add_all(struct bin *bin, const struct packing *packing, struct bundle bundle)
{
    if (bin->assignment.taken == bin->assignment.available && overlap(bin, bundle) == 0)
        return false;

    struct bin attempt = *bin;

    for (size_t i = 0; i < bundle.count; i++) {
        /* Unless it is a metric's, an event that another group holds is left there. */
        if (!bundle.items[i]->tight && find_event(packing, bundle.items[i]->event) != PACK_NOWHERE)
            continue;
        if (bin_holds(&attempt, bundle.items[i]->event))
            continue;
        for (int half = bundle.items[i]->paired ? 0 : 1; half < 2; half++) {
            if (!assignment_add(&attempt.assignment, bundle.items[i]->allowed))
                return false;
            attempt.events[attempt.assignment.count - 1] = bundle.items[i]->event;
        }
    }
    *bin = attempt;
    return true;
}

/* Prefers groups that hold some of the bundle already. The last resort is a new one. */
static size_t place(struct packing *packing, struct bundle bundle)
{
    for (size_t i = 0; i < packing->count; i++)
        if (overlap(&packing->bins[i], bundle) && bin_add_all(&packing->bins[i], packing, bundle))
            return i;
    for (size_t i = 0; i < packing->count; i++)
        if (bin_add_all(&packing->bins[i], packing, bundle))
            return i;

    struct bin *bin = &packing->bins[packing->count];

    assignment_init(&bin->assignment, packing->available);
    if (assignment_add(&bin->assignment, packing->reference))
        bin->events[0] = PACK_CYCLES;
    if (bin_add_all(bin, packing, bundle))
        return packing->count++;
    assignment_init(&bin->assignment, packing->available);
    if ((bundle.items[0]->tight || bundle.count == 1) && bin_add_all(bin, packing, bundle))
        packing->reference_is_in_the_way = true;
    return PACK_NOWHERE;
}

static void pack_bundle(struct packing *packing, struct bundle bundle)
{
    size_t group = place(packing, bundle);

    for (size_t i = 0; i < bundle.count && group != PACK_NOWHERE; i++)
        if (bin_holds(&packing->bins[group], bundle.items[i]->event))
            bundle.items[i]->group = group;
}

static int compare(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int by_bundle(const void *left, const void *right)
{
    const struct pack_item *a = *(struct pack_item *const *)left;
    const struct pack_item *b = *(struct pack_item *const *)right;

    return a->bundle != b->bundle ? compare(a->bundle, b->bundle) : (a > b) - (a < b);
}

static int by_counter_count(const void *left, const void *right)
{
    const struct pack_item *a = *(struct pack_item *const *)left;
    const struct pack_item *b = *(struct pack_item *const *)right;
    int order = compare(counter_count(a->allowed), counter_count(b->allowed));

    return order ? order : (a > b) - (a < b);
}

static int by_packing_order(const void *left, const void *right)
{
    const struct bundle *a = left;
    const struct bundle *b = right;

    if (a->items[0]->tight != b->items[0]->tight)
        return a->items[0]->tight ? 1 : -1;
    if (a->count != b->count)
        return compare(b->count, a->count);
    return (a->items[0] > b->items[0]) - (a->items[0] < b->items[0]);
}

/* `order` and `bundles` are scratch space for as many as there are items. */
static void pack(struct packing *packing, struct pack_item *items, size_t count,
                 struct pack_item **order, struct bundle *bundles)
{
    size_t countable = 0;
    size_t bundle_count = 0;

    for (size_t i = 0; i < count; i++) {
        items[i].group = PACK_NOWHERE;
        if (items[i].allowed & packing->available)
            order[countable++] = &items[i];
    }

    qsort(order, countable, sizeof(*order), by_bundle);
    for (size_t i = 0; i < countable; i++) {
        if (!order[i]->bundle)
            continue;
        if (i == 0 || order[i - 1]->bundle != order[i]->bundle)
            bundles[bundle_count++] = (struct bundle){.items = &order[i]};
        bundles[bundle_count - 1].count++;
    }
    qsort(bundles, bundle_count, sizeof(*bundles), by_packing_order);
    for (size_t i = 0; i < bundle_count; i++)
        pack_bundle(packing, bundles[i]);

    qsort(order, countable, sizeof(*order), by_counter_count);
    for (size_t i = 0; i < countable; i++) {
        if (order[i]->group == PACK_NOWHERE)
            order[i]->group = find_event(packing, order[i]->event);
        if (order[i]->group == PACK_NOWHERE)
            pack_bundle(packing, (struct bundle){&order[i], 1});
    }
}

bool pack_with_reference(struct pack_item *items, size_t count, counter_mask available,
                         counter_mask *reference, size_t *groups)
{
    struct pack_item **order = calloc(count + 1, sizeof(*order));
    struct bundle *bundles = calloc(count + 1, sizeof(*bundles));
    struct bin *bins = reallocarray(NULL, count + 1, sizeof(*bins));
    struct packing packing = {.available = available, .reference = *reference, .bins = bins};
    bool allocated = order && bundles && bins;

    if (allocated)
        pack(&packing, items, count, order, bundles);
    if (packing.reference_is_in_the_way) {
        packing = (struct packing){.available = available, .bins = bins};
        pack(&packing, items, count, order, bundles);
    }
    *reference = packing.reference;
    *groups = packing.count;
    free(order);
    free(bundles);
    free(bins);
    return allocated;
}

bool pack_items(struct pack_item *items, size_t count, counter_mask available, size_t *groups)
{
    return pack_with_reference(items, count, available, &(counter_mask){0}, groups);
}
