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
    counter_mask available;
    struct bin *bins;
    size_t count;
    size_t capacity;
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

static bool bin_add(struct bin *bin, const struct pack_item *item)
{
    if (bin_holds(bin, item->event))
        return true;
    if (!assignment_add(&bin->assignment, item->allowed))
        return false;
    bin->events[bin->assignment.count - 1] = item->event;
    return true;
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

/* Unless it is a metric's, an event that another group holds is left there. */
static bool is_elsewhere(const struct packing *packing, const struct pack_item *item)
{
    return !item->tight && find_event(packing, item->event) != PACK_NOWHERE;
}

static bool bin_add_all(struct bin *bin, const struct packing *packing, struct bundle bundle)
{
    if (bin->assignment.taken == bin->assignment.available && overlap(bin, bundle) == 0)
        return false;

    struct bin attempt = *bin;

    for (size_t i = 0; i < bundle.count; i++)
        if (!is_elsewhere(packing, bundle.items[i]) && !bin_add(&attempt, bundle.items[i]))
            return false;
    *bin = attempt;
    return true;
}

static bool reserve_bin(struct packing *packing)
{
    if (packing->count == packing->capacity) {
        size_t capacity = packing->capacity * 2 + 4;
        struct bin *bins = reallocarray(packing->bins, capacity, sizeof(*bins));

        if (!bins)
            return false;
        packing->bins = bins;
        packing->capacity = capacity;
    }
    assignment_init(&packing->bins[packing->count].assignment, packing->available);
    return true;
}

/* Prefers groups that hold some of the bundle already. The last resort is the reserved bin. */
static size_t place(struct packing *packing, struct bundle bundle)
{
    for (size_t i = 0; i < packing->count; i++)
        if (overlap(&packing->bins[i], bundle) && bin_add_all(&packing->bins[i], packing, bundle))
            return i;
    for (size_t i = 0; i < packing->count; i++)
        if (bin_add_all(&packing->bins[i], packing, bundle))
            return i;
    if (bin_add_all(&packing->bins[packing->count], packing, bundle))
        return packing->count++;
    return PACK_NOWHERE;
}

static bool pack_bundle(struct packing *packing, struct bundle bundle)
{
    if (!reserve_bin(packing))
        return false;

    size_t group = place(packing, bundle);

    for (size_t i = 0; i < bundle.count && group != PACK_NOWHERE; i++)
        if (bin_holds(&packing->bins[group], bundle.items[i]->event))
            bundle.items[i]->group = group;
    return true;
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

static bool pack_bundles(struct packing *packing, struct pack_item **items, size_t count)
{
    CLEANUP(free_pointer) struct bundle *bundles = calloc(count + 1, sizeof(*bundles));
    size_t bundle_count = 0;

    if (!bundles)
        return false;
    qsort(items, count, sizeof(*items), by_bundle);
    for (size_t i = 0; i < count; i++) {
        if (!items[i]->bundle)
            continue;
        if (!bundle_count || bundles[bundle_count - 1].items[0]->bundle != items[i]->bundle)
            bundles[bundle_count++].items = &items[i];
        bundles[bundle_count - 1].count++;
    }
    qsort(bundles, bundle_count, sizeof(*bundles), by_packing_order);
    for (size_t i = 0; i < bundle_count; i++)
        if (!pack_bundle(packing, bundles[i]))
            return false;
    return true;
}

static bool pack_singles(struct packing *packing, struct pack_item **items, size_t count)
{
    qsort(items, count, sizeof(*items), by_counter_count);
    for (size_t i = 0; i < count; i++) {
        if (items[i]->group == PACK_NOWHERE)
            items[i]->group = find_event(packing, items[i]->event);
        if (items[i]->group == PACK_NOWHERE && !pack_bundle(packing, (struct bundle){&items[i], 1}))
            return false;
    }
    return true;
}

bool pack_items(struct pack_item *items, size_t count, counter_mask available, size_t *groups)
{
    struct pack_item **order = calloc(count + 1, sizeof(*order));
    struct packing packing = {.available = available};
    size_t countable = 0;

    if (!order)
        return false;
    for (size_t i = 0; i < count; i++) {
        items[i].group = PACK_NOWHERE;
        if (items[i].allowed & available)
            order[countable++] = &items[i];
    }

    bool packed =
        pack_bundles(&packing, order, countable) && pack_singles(&packing, order, countable);

    *groups = packing.count;
    free(packing.bins);
    free(order);
    return packed;
}
