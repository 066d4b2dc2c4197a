#include "daemon/mux/divide.h"

#include "daemon/mux/in_order.h"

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

bool demand_is_seated(const struct demand *demand)
{
    for (size_t i = 0; i < demand->class_count; i++)
        if (demand->classes[i].seats < demand->classes[i].events)
            return false;
    return true;
}

struct division {
    struct tenant *tenants;
    size_t count;
    struct estate estate;
    struct seating seating;
    /* Whose each seated event is. */
    struct tenant *owners[PACK_COUNTERS_MAX];
};

static bool seat_anywhere(struct division *division, struct tenant *tenant, counter_mask allowed)
{
    if (!seating_add(&division->seating, allowed))
        return false;
    division->owners[division->seating.count - 1] = tenant;
    for (size_t i = 0; i < division->seating.count; i++)
        division->owners[i]->share = 0;
    for (size_t i = 0; i < division->seating.count; i++)
        division->owners[i]->share |= seating_counter(&division->seating, i);
    return true;
}

/* Brings the shares up to date, or changes nothing and returns false. */
static bool add_seat(struct division *division, struct tenant *tenant, struct demand_class *class)
{
    class->seats++;

    bool seated = division->estate.in_order ? in_order_seat(division->tenants, division->count,
                                                            division->estate.available)
                                            : seat_anywhere(division, tenant, class->allowed);

    class->seats -= !seated;
    return seated;
}

/* Seats one more event, of the neediest class that has fewer than `most` seats and finds room. */
static bool grant(struct division *division, struct tenant *tenant, size_t most)
{
    unsigned refused = 0;

    for (;;) {
        size_t best = DEMAND_CLASSES_MAX;
        double best_need = 0;

        for (size_t i = 0; i < tenant->demand.class_count; i++) {
            size_t events = tenant->demand.classes[i].events;
            size_t seats = tenant->demand.classes[i].seats;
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
        if (add_seat(division, tenant, &tenant->demand.classes[best]))
            return true;
        refused |= 1U << best;
    }
}

/* The tenants take turns, so that none is left out while another has plenty. */
static void grant_in_turn(struct division *division, bool minimum)
{
    for (bool granted = true; granted;) {
        granted = false;
        for (size_t i = 0; i < division->count; i++) {
            /* Beyond the minimum, the first tenant has had its head start. */
            struct tenant *tenant = &division->tenants[minimum ? i : (i + 1) % division->count];
            size_t least = tenant->paired ? 2 : 1;

            granted |= grant(division, tenant, minimum ? least : SIZE_MAX);
        }
    }
}

static void grant_majority(struct division *division)
{
    struct tenant *tenants = division->tenants;
    counter_mask general = division->estate.general & division->estate.available;

    for (size_t i = 0; i < division->count; i++)
        if (tenants[i].pinned)
            general &= ~tenants[i].share;
    while (counter_count(tenants->share & general) * 2 <= counter_count(general))
        if (!grant(division, tenants, SIZE_MAX))
            return;
}

static void judge(struct tenant *tenant)
{
    tenant->fits = demand_is_seated(&tenant->demand);
    tenant->starved = false;
    for (size_t i = 0; i < tenant->demand.class_count; i++)
        tenant->starved |= !(tenant->demand.classes[i].allowed & tenant->share);
}

bool divide(struct tenant *tenants, size_t count, struct estate estate)
{
    struct division division = {.tenants = tenants, .count = count, .estate = estate};
    counter_mask spare = estate.available;
    bool all_fit = true;

    seating_init(&division.seating, estate.available);
    for (size_t i = 0; i < count; i++)
        while (tenants[i].pinned && grant(&division, &tenants[i], SIZE_MAX))
            continue;
    grant_in_turn(&division, true);
    grant_majority(&division);
    grant_in_turn(&division, false);
    for (size_t i = 0; i < count; i++) {
        counter_mask share = tenants[i].share;

        judge(&tenants[i]);
        all_fit &= tenants[i].fits;
        spare &= ~share;
        /* In order, there is no getting past a counter that is meant for someone later. */
        if (estate.in_order && share && tenants[i].precedence > tenants->precedence)
            spare &= ~(highest_counter(share) - 1);
    }
    /* What nobody asked for, such as a cycle counter, may still help a rotation. */
    if (!tenants->fits)
        tenants->share |= spare;
    return all_fit;
}
