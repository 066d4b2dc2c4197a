#include "daemon/mux/in_order.h"

/* A group opens its choosiest members first. Returns false if one finds no counter. */
static bool find_share(const struct consumer *consumer, counter_mask vacant, counter_mask *share)
{
    const struct demand *demand = &consumer->demand;

    *share = 0;
    for (unsigned choices = 1; choices <= PACK_COUNTERS_MAX; choices++) {
        for (size_t i = 0; i < demand->class_count; i++) {
            const struct demand_class *class = &demand->classes[i];

            for (size_t n = 0; n < class->seats && counter_count(class->allowed) == choices; n++) {
                if (!(class->allowed & vacant & ~*share))
                    return false;
                *share |= highest_counter(class->allowed & vacant & ~*share);
            }
        }
    }
    /* Groups that take turns differ, and one of them may land on any higher counter. */
    if (*share && !consumer->pinned && !demand_is_seated(demand))
        *share |= vacant & ~((*share & -*share) - 1);
    return true;
}

static bool walk(struct consumer *consumers, size_t count, counter_mask vacant, bool record)
{
    for (enum precedence precedence = 0; precedence < PRECEDENCE_COUNT; precedence++) {
        for (size_t i = 0; i < count; i++) {
            counter_mask share;

            if (consumers[i].precedence != precedence)
                continue;
            if (!find_share(&consumers[i], vacant, &share))
                return false;
            vacant &= ~share;
            if (record)
                consumers[i].share = share;
        }
    }
    return true;
}

bool in_order_seat(struct consumer *consumers, size_t count, counter_mask available)
{
    return walk(consumers, count, available, false) && walk(consumers, count, available, true);
}
