/*
 * Counters are granted one at a time, in four passes: pinned consumers get all that they ask for,
 * everyone gets the least that it can rotate in, the first consumer gets a majority, and then all
 * take turns at the rest. A grant stands only if the driver could place every event granted so far.
 */
#include "daemon/mux/divide.h"

#include <assert.h>
#include <sys/param.h>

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

void demand_add_pair(struct demand *demand, counter_mask allowed)
{
    demand_add(demand, allowed, 2);
    demand->has_pair = true;
}

void demand_cover(struct demand *demand, const struct demand *other)
{
    if (other->has_pair)
        demand->has_pair = true;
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

static bool demand_is_met(const struct demand *demand)
{
    for (size_t i = 0; i < demand->class_count; i++)
        if (demand->classes[i].granted < demand->classes[i].events)
            return false;
    return true;
}

struct division {
    struct consumer *consumers;
    size_t count;
    struct counter_pool pool;
    struct assignment assignment;
    /* The consumer of each event in the assignment. */
    struct consumer *owners[PACK_COUNTERS_MAX];
};

static bool assign_anywhere(struct division *division, struct consumer *consumer,
                            counter_mask allowed)
{
    if (!assignment_add(&division->assignment, allowed))
        return false;
    division->owners[division->assignment.count - 1] = consumer;
    for (size_t i = 0; i < division->assignment.count; i++)
        division->owners[i]->share = 0;
    for (size_t i = 0; i < division->assignment.count; i++)
        division->owners[i]->share |= assignment_counter(&division->assignment, i);
    return true;
}

/* A group opens its most constrained members first. Returns false if one finds no counter. */
static bool find_share_in_order(const struct consumer *consumer, counter_mask vacant,
                                counter_mask *share)
{
    const struct demand *demand = &consumer->demand;

    *share = 0;
    for (unsigned choices = 1; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < demand->class_count; i++) {
            const struct demand_class *class = &demand->classes[i];

            for (size_t n = 0; n < class->granted && counter_count(class->allowed) == choices;
                 n++) {
                if (!(class->allowed & vacant & ~*share))
                    return false;
                *share |= highest_counter(class->allowed & vacant & ~*share);
            }
        }
    }
    /* Groups that take turns differ, and one of them may land on any higher counter. */
    if (*share && !consumer->pinned && !demand_is_met(demand))
        *share |= vacant & ~((*share & -*share) - 1);
    return true;
}

/*
 * For a driver that gives each event the highest free counter that suits it, and never moves one.
 * An event that suits any counter may then take the only one that suits a later event, so a share
 * has to be what its consumer really gets. While a consumer is absent, later ones only move up.
 */
static bool assign_in_order(struct division *division)
{
    counter_mask vacant = division->pool.available;

    for (enum precedence precedence = 0; precedence < PRECEDENCE_COUNT; precedence++) {
        for (size_t i = 0; i < division->count; i++) {
            struct consumer *consumer = &division->consumers[i];

            if (consumer->precedence != precedence)
                continue;
            if (!find_share_in_order(consumer, vacant, &consumer->share))
                return false;
            vacant &= ~consumer->share;
        }
    }
    return true;
}

/* Brings the shares up to date, or leaves them as they were and returns false. */
static bool try_grant(struct division *division, struct consumer *consumer,
                      struct demand_class *class)
{
    class->granted++;
    if (division->pool.in_order ? assign_in_order(division)
                                : assign_anywhere(division, consumer, class->allowed))
        return true;
    class->granted--;
    if (division->pool.in_order)
        assign_in_order(division);
    return false;
}

/* Grants one more counter, to the neediest class that has fewer than `most` and finds room. */
static bool grant(struct division *division, struct consumer *consumer, size_t most)
{
    unsigned refused = 0;

    for (;;) {
        size_t best = DEMAND_CLASSES_MAX;
        double best_need = 0;

        for (size_t i = 0; i < consumer->demand.class_count; i++) {
            size_t events = consumer->demand.classes[i].events;
            size_t granted = consumer->demand.classes[i].granted;
            /* A class that few counters serve goes first: its counter may serve the others too. */
            double need = (double)events / (double)(granted + 1) -
                          counter_count(consumer->demand.classes[i].allowed) / 128.0;

            if (!(refused >> i & 1) && granted < events && granted < most && need > best_need) {
                best = i;
                best_need = need;
            }
        }
        if (best == DEMAND_CLASSES_MAX)
            return false;
        if (try_grant(division, consumer, &consumer->demand.classes[best]))
            return true;
        refused |= 1U << best;
    }
}

static size_t least_share(const struct consumer *consumer)
{
    return MAX(consumer->largest_group, consumer->demand.has_pair ? 2U : 1U);
}

enum grant_pass { GRANT_MINIMUM, GRANT_REST };

/* The consumers take turns, so that none is left out while another has plenty. */
static void grant_in_turn(struct division *division, enum grant_pass pass)
{
    /* Beyond the minimum, the first consumer has had its head start. */
    size_t first = pass == GRANT_MINIMUM ? 0 : 1;

    for (bool granted = true; granted;) {
        granted = false;
        for (size_t i = 0; i < division->count; i++) {
            struct consumer *consumer = &division->consumers[(first + i) % division->count];

            if (grant(division, consumer, pass == GRANT_MINIMUM ? least_share(consumer) : SIZE_MAX))
                granted = true;
        }
    }
}

static void grant_majority(struct division *division)
{
    struct consumer *consumers = division->consumers;
    counter_mask general = division->pool.general & division->pool.available;

    for (size_t i = 0; i < division->count; i++)
        if (consumers[i].pinned)
            general &= ~consumers[i].share;
    while (counter_count(consumers->share & general) * 2 <= counter_count(general))
        if (!grant(division, consumers, SIZE_MAX))
            return;
}

bool divide(struct consumer *consumers, size_t count, struct counter_pool pool)
{
    struct division division = {.consumers = consumers, .count = count, .pool = pool};
    counter_mask unused = pool.available;
    bool all_fit = true;

    assert(count > 0);
    assignment_init(&division.assignment, pool.available);
    for (size_t i = 0; i < count; i++)
        while (consumers[i].pinned && grant(&division, &consumers[i], SIZE_MAX))
            continue;
    grant_in_turn(&division, GRANT_MINIMUM);
    grant_majority(&division);
    grant_in_turn(&division, GRANT_REST);
    for (size_t i = 0; i < count; i++) {
        counter_mask share = consumers[i].share;

        consumers[i].fits = demand_is_met(&consumers[i].demand);
        for (size_t j = 0; j < consumers[i].demand.class_count; j++)
            if (!(consumers[i].demand.classes[j].allowed & share))
                consumers[i].starved = true;
        if (demand_size(&consumers[i].demand) && counter_count(share) < least_share(&consumers[i]))
            consumers[i].starved = true;
        if (!consumers[i].fits)
            all_fit = false;
        unused &= ~share;
        /* In order, there is no getting past a counter that is meant for someone later. */
        if (pool.in_order && share && consumers[i].precedence > consumers->precedence)
            unused &= ~(highest_counter(share) - 1);
    }
    /* What nobody asked for, such as a cycle counter, may still help a rotation. */
    if (!consumers->fits)
        consumers->share |= unused;
    for (size_t i = 1; i < count && consumers->fits; i++) {
        if (!consumers[i].fits && !consumers[i].pinned &&
            consumers[i].precedence == PRECEDENCE_CGROUP) {
            consumers[i].share |= unused & ~pool.general;
            break;
        }
    }
    return all_fit;
}
