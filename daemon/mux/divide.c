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
    struct consumer *consumers;
    size_t count;
    struct counter_pool pool;
    struct assignment assignment;
    /* Whose each seated event is. */
    struct consumer *owners[PACK_COUNTERS_MAX];
};

static bool seat_anywhere(struct division *division, struct consumer *consumer,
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

/* Brings the shares up to date, or changes nothing and returns false. */
static bool add_seat(struct division *division, struct consumer *consumer,
                     struct demand_class *class)
{
    class->seats++;

    bool seated = division->pool.in_order ? in_order_seat(division->consumers, division->count,
                                                          division->pool.available)
                                          : seat_anywhere(division, consumer, class->allowed);

    class->seats -= !seated;
    return seated;
}

/* Seats one more event, of the neediest class that has fewer than `most` seats and finds room. */
static bool grant(struct division *division, struct consumer *consumer, size_t most)
{
    unsigned refused = 0;

    for (;;) {
        size_t best = DEMAND_CLASSES_MAX;
        double best_need = 0;

        for (size_t i = 0; i < consumer->demand.class_count; i++) {
            size_t events = consumer->demand.classes[i].events;
            size_t seats = consumer->demand.classes[i].seats;
            /* A class that few counters serve goes first: its seat may serve the others too. */
            double need = (double)events / (double)(seats + 1) -
                          counter_count(consumer->demand.classes[i].allowed) / 128.0;

            if (!(refused >> i & 1) && seats < events && seats < most && need > best_need) {
                best = i;
                best_need = need;
            }
        }
        if (best == DEMAND_CLASSES_MAX)
            return false;
        if (add_seat(division, consumer, &consumer->demand.classes[best]))
            return true;
        refused |= 1U << best;
    }
}

/* The consumers take turns, so that none is left out while another has plenty. */
static void grant_in_turn(struct division *division, bool minimum)
{
    for (bool granted = true; granted;) {
        granted = false;
        for (size_t i = 0; i < division->count; i++) {
            /* Beyond the minimum, the first consumer has had its head start. */
            struct consumer *consumer =
                &division->consumers[minimum ? i : (i + 1) % division->count];
            size_t least = consumer->paired ? 2 : 1;

            granted |= grant(division, consumer, minimum ? least : SIZE_MAX);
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

static void judge(struct consumer *consumer)
{
    consumer->fits = demand_is_seated(&consumer->demand);
    consumer->starved = false;
    for (size_t i = 0; i < consumer->demand.class_count; i++)
        consumer->starved |= !(consumer->demand.classes[i].allowed & consumer->share);
}

bool divide(struct consumer *consumers, size_t count, struct counter_pool pool)
{
    struct division division = {.consumers = consumers, .count = count, .pool = pool};
    counter_mask spare = pool.available;
    bool all_fit = true;

    assignment_init(&division.assignment, pool.available);
    for (size_t i = 0; i < count; i++)
        while (consumers[i].pinned && grant(&division, &consumers[i], SIZE_MAX))
            continue;
    grant_in_turn(&division, true);
    grant_majority(&division);
    grant_in_turn(&division, false);
    for (size_t i = 0; i < count; i++) {
        counter_mask share = consumers[i].share;

        judge(&consumers[i]);
        all_fit &= consumers[i].fits;
        spare &= ~share;
        /* In order, there is no getting past a counter that is meant for someone later. */
        if (pool.in_order && share && consumers[i].precedence > consumers->precedence)
            spare &= ~(highest_counter(share) - 1);
    }
    /* What nobody asked for, such as a cycle counter, may still help a rotation. */
    if (!consumers->fits)
        consumers->share |= spare;
    return all_fit;
}
