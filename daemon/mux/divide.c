#include "daemon/mux/divide.h"

static struct demand_class *class_of(struct demand *demand, counter_mask allowed)
{
    for (size_t i = 0; i < demand->class_count; i++)
        if (demand->classes[i].allowed == allowed)
            return &demand->classes[i];
    /* No real PMU has this many classes. Past it, shares may be too small, and say so as gaps. */
    if (demand->class_count < DEMAND_CLASSES_MAX)
        demand->classes[demand->class_count++] = (struct demand_class){.allowed = allowed};
    return &demand->classes[demand->class_count - 1];
}

void demand_add(struct demand *demand, counter_mask allowed, size_t events)
{
    class_of(demand, allowed)->events += events;
}

void demand_cover(struct demand *demand, const struct demand *other)
{
    for (size_t i = 0; i < other->class_count; i++) {
        struct demand_class *class = class_of(demand, other->classes[i].allowed);

        if (class->events < other->classes[i].events)
            class->events = other->classes[i].events;
    }
}

size_t demand_size(const struct demand *demand)
{
    size_t events = 0;

    for (size_t i = 0; i < demand->class_count; i++)
        events += demand->classes[i].events;
    return events;
}

struct division {
    struct seating seating;
    /* Whose each seated event is, and of which class. */
    const struct tenant *owners[PACK_COUNTERS_MAX];
    size_t classes[PACK_COUNTERS_MAX];
};

static size_t seats_of_class(const struct division *division, const struct tenant *tenant,
                             size_t class)
{
    size_t seats = 0;

    for (size_t i = 0; i < division->seating.count; i++)
        seats += division->owners[i] == tenant && division->classes[i] == class;
    return seats;
}

static counter_mask share_of(const struct division *division, const struct tenant *tenant)
{
    counter_mask share = 0;

    for (size_t i = 0; i < division->seating.count; i++)
        if (division->owners[i] == tenant)
            share |= seating_counter(&division->seating, i);
    return share;
}

/* Seats one more event, of the neediest class that has fewer than `most` seats and finds room. */
static bool grant(struct division *division, const struct tenant *tenant, size_t most)
{
    unsigned refused = 0;

    for (;;) {
        size_t best = DEMAND_CLASSES_MAX;
        double best_need = 0;

        for (size_t i = 0; i < tenant->demand.class_count; i++) {
            size_t events = tenant->demand.classes[i].events;
            size_t seats = seats_of_class(division, tenant, i);
            /* A class that few counters serve goes first: its seat may serve the others too. */
            double need = (double)events / (double)(seats + 1) -
                          counter_count(tenant->demand.classes[i].allowed) / 128.0;

            if (!(refused >> i & 1) && seats < events && seats < most && need > best_need) {
                best = i;
                best_need = need;
            }
        }
        if (best == DEMAND_CLASSES_MAX)
            return false;
        if (seating_add(&division->seating, tenant->demand.classes[best].allowed)) {
            division->owners[division->seating.count - 1] = tenant;
            division->classes[division->seating.count - 1] = best;
            return true;
        }
        refused |= 1U << best;
    }
}

/* The tenants take turns, so that none is left out while another has plenty. */
static void grant_in_turn(struct division *division, const struct tenant *tenants, size_t count,
                          bool minimum)
{
    for (bool granted = true; granted;) {
        granted = false;
        for (size_t i = 0; i < count; i++) {
            /* Beyond the minimum, the first tenant has had its head start. */
            const struct tenant *tenant = &tenants[minimum ? i : (i + 1) % count];
            size_t least = tenant->paired ? 2 : 1;

            granted |= grant(division, tenant, minimum ? least : SIZE_MAX);
        }
    }
}

static void grant_majority(struct division *division, const struct tenant *tenants, size_t count,
                           counter_mask general)
{
    for (size_t i = 0; i < count; i++)
        if (tenants[i].pinned)
            general &= ~share_of(division, &tenants[i]);
    while (counter_count(share_of(division, tenants) & general) * 2 <= counter_count(general))
        if (!grant(division, tenants, SIZE_MAX))
            return;
}

static void judge(struct tenant *tenant)
{
    tenant->fits = counter_count(tenant->share) >= demand_size(&tenant->demand);
    tenant->starved = false;
    for (size_t i = 0; i < tenant->demand.class_count; i++)
        tenant->starved |= !(tenant->demand.classes[i].allowed & tenant->share);
}

bool divide(struct tenant *tenants, size_t count, counter_mask available, counter_mask general)
{
    struct division division;
    bool all_fit = true;

    seating_init(&division.seating, available);
    for (size_t i = 0; i < count; i++)
        while (tenants[i].pinned && grant(&division, &tenants[i], SIZE_MAX))
            continue;
    grant_in_turn(&division, tenants, count, true);
    grant_majority(&division, tenants, count, general & available);
    grant_in_turn(&division, tenants, count, false);
    for (size_t i = 0; i < count; i++) {
        tenants[i].share = share_of(&division, &tenants[i]);
        judge(&tenants[i]);
        all_fit &= tenants[i].fits;
    }
    /* What nobody asked for, such as a cycle counter, may still help a rotation. */
    if (!tenants->fits)
        tenants->share |= available & ~division.seating.taken;
    return all_fit;
}
