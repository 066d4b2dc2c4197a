#include "tests/sim/kernel/work.h"

#include <math.h>

#include "tests/sim/kernel/load.h"

/* With two threads on a core, the other is taken to be busy in this share of the cycles. */
#define SIBLING_BUSY 0.4
#define BYTE_MAX 255

struct work {
    const char *name;
    double slots[SIM_SLOT_COUNT];
    /* For each thousand instructions. */
    double l1d_misses, l1i_misses, l2_misses, llc_misses, dtlb_misses, itlb_misses, flops;
};

/* docs/testing.md has these figures too. */
/* clang-format off */
static const struct work works[SIM_WORK_COUNT] = {
    [SIM_ORDINARY] =
        {"ordinary", {.22, .03, .07, .01, .14, .08, .30, .15}, 12, 4, 5, 1.5, 1.2, 0.4, 20},
    [SIM_COMPUTE_BOUND] =
        {"compute", {.62, .08, .015, .005, .02, .03, .05, .18}, 4, 0.1, 0.5, 0.05, 0.05, 0.01, 1500},
    [SIM_MEMORY_BOUND] =
        {"memory", {.09, .01, .02, .01, .03, .02, .72, .10}, 80, 0.5, 55, 40, 15, 0.05, 100},
    [SIM_FRONTEND_BOUND] =
        {"frontend", {.17, .03, .08, .02, .40, .15, .10, .05}, 10, 60, 12, 0.8, 1, 6, 1},
    [SIM_MISPREDICTING] =
        {"branchy", {.18, .02, .42, .03, .15, .05, .08, .07}, 6, 2, 1, 0.2, 0.2, 0.1, 1},
};
/* clang-format on */

const char *sim_work_name(enum sim_work work)
{
    return works[work].name;
}

static double sum_slots(const double slots[SIM_SLOT_COUNT], unsigned quantities)
{
    double sum = 0;

    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++)
        if (quantities >> slot & 1)
            sum += slots[slot];
    return sum;
}

double sim_work_speed(enum sim_work work)
{
    return sum_slots(works[work].slots, RETIRING) / sum_slots(works[SIM_ORDINARY].slots, RETIRING);
}

static double sibling_share(const struct activity *activity)
{
    return activity->threads_per_core > 1 ? SIBLING_BUSY / 2 : 0;
}

/* A regime gives each use of slots another weight. */
static void divide_slots(const struct activity *activity, double slots[SIM_SLOT_COUNT])
{
    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++) {
        slots[slot] = works[activity->work].slots[slot];
        if (activity->spread > 0)
            slots[slot] *= sim_regime_factor(activity->regime, activity->spread, slot);
    }

    double scale = (1 - sibling_share(activity)) / sum_slots(slots, OWN_SLOTS);

    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++)
        slots[slot] *= scale;
}

static double per_thousand_instructions(const struct work *work, enum quantity quantity)
{
    switch (quantity) {
    case LOADS:
        return 250;
    case STORES:
        return 100;
    case FETCHES:
        return 220;
    case BRANCHES:
        return 180;
    case L1D_MISSES:
        return work->l1d_misses;
    case L1I_MISSES:
        return work->l1i_misses;
    case L2_MISSES:
        return work->l2_misses;
    case LLC_MISSES:
        return work->llc_misses;
    case DTLB_MISSES:
        return work->dtlb_misses;
    case ITLB_MISSES:
        return work->itlb_misses;
    case FLOPS:
        return work->flops;
    default:
        return 0.1;
    }
}

static double events_per_cycle(const struct activity *activity, unsigned quantities)
{
    const struct work *work = &works[activity->work];
    double ipc = activity->ordinary_ipc * sim_work_speed(activity->work);
    double sum = 0;

    for (unsigned rest = quantities; rest; rest &= rest - 1) {
        enum quantity quantity = (enum quantity)(rest & -rest);

        if (quantity == BRANCH_MISSES)
            sum += work->slots[SIM_MISPREDICTS] / MISPREDICT_CYCLES;
        else
            sum += ipc * per_thousand_instructions(work, quantity) / 1000;
    }
    return sum;
}

bool sim_rate_counts_slots(const struct event_rate *rate)
{
    return rate->terms[0].quantities & ALL_SLOTS;
}

static double slots_per_cycle(const struct event_rate *rate, const double slots[SIM_SLOT_COUNT],
                              double sibling)
{
    double sum = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(rate->terms); i++) {
        sum += rate->terms[i].factor * sum_slots(slots, rate->terms[i].quantities);
        if (rate->terms[i].quantities & SIBLING_SLOTS)
            sum += rate->terms[i].factor * sibling;
    }
    return sum;
}

double sim_rate_per_cycle(const struct event_rate *rate, const struct activity *activity)
{
    double slots[SIM_SLOT_COUNT];
    double sum = 0;

    if (!sim_rate_counts_slots(rate)) {
        for (size_t i = 0; i < ARRAY_LENGTH(rate->terms); i++)
            sum += rate->terms[i].factor * events_per_cycle(activity, rate->terms[i].quantities);
        return sum;
    }
    divide_slots(activity, slots);
    sum = slots_per_cycle(rate, slots, sibling_share(activity));
    if (!rate->rounded_slots)
        return sum;

    double step = rate->rounded_slots * sum_slots(slots, OWN_SLOTS) / BYTE_MAX;

    return round(sum / step) * step;
}

/* Noise moves slots between retiring and the rest, as far as the smaller of the two allows. */
double sim_rate_sensitivity(const struct event_rate *rate, const struct activity *activity)
{
    double slots[SIM_SLOT_COUNT];

    divide_slots(activity, slots);

    double before = slots_per_cycle(rate, slots, sibling_share(activity));
    double retiring = sum_slots(slots, RETIRING);
    double rest = sum_slots(slots, OWN_SLOTS) - retiring;
    double moved = fmin(retiring, rest);

    if (before <= 0)
        return 0;
    for (unsigned slot = 0; slot < SIM_SLOT_COUNT; slot++)
        slots[slot] *= RETIRING >> slot & 1 ? 1 + moved / retiring : 1 - moved / rest;
    return slots_per_cycle(rate, slots, sibling_share(activity)) / before - 1;
}
