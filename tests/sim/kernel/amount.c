/*
 * How many events a span holds. Every count is the difference of one rising step function at two
 * times, so it takes constant work and does not depend on where the time is cut.
 */
#include <math.h>

#include "tests/sim/kernel/state.h"

/* A prime, so that the noise repeats out of step with every load and rotation. */
#define NOISE_MS 16411
#define IDLE_LEVEL 0.001

/* The table holds the running sum of each millisecond's noise, with a variance of 1. */
void sim_prepare_noise(struct kernel *sim)
{
    double *sums = arena_allocate(&sim->arena, (NOISE_MS + 1) * sizeof(*sums));
    struct random random = {random_mix(sim->machine.seed)};

    for (size_t i = 0; i < NOISE_MS; i++) {
        uint64_t bits = random_next(&random);

        sums[i + 1] = sums[i] + ((double)(uint32_t)bits - (double)(bits >> 32)) * 0x1p-32 * sqrt(6);
    }

    double mean = sums[NOISE_MS] / NOISE_MS;

    for (size_t i = 0; i <= NOISE_MS; i++)
        sums[i] -= mean * (double)i;
    sim->noise = sums;
}

/* Time, as stretched and squeezed by the noise of one event in one load. */
static double noisy_time(const struct kernel *sim, const struct load *load, uint64_t key,
                         double sensitivity, uint64_t time)
{
    uint64_t place = random_mix(load->seed ^ key) >> 1;
    const double *sums = &sim->noise[(time / NS_PER_MS + place) % NOISE_MS];
    double drift = sums[0] * (double)NS_PER_MS + (sums[1] - sums[0]) * (double)(time % NS_PER_MS);

    return (double)(time - load->start) + load->pattern.noise * sensitivity * drift;
}

static double steps(double rate, double from, double to)
{
    return rate == 0 ? 0 : floor(rate * to) - floor(rate * from);
}

static double both_modes(const struct meaning *event, double factor, double from, double to)
{
    return steps(event->user_rate * factor, from, to) +
           steps(event->kernel_rate * factor, from, to);
}

/* An idle CPU's interrupts are ordinary work. */
static struct activity activity_of(const struct kernel *sim, const struct span *span,
                                   const struct meaning *event)
{
    struct activity activity = {.regime = span->regime,
                                .spread = span->spread,
                                .threads_per_core = sim->machine.threads_per_core};

    if (span->load)
        activity.work = span->load->pattern.work;
    if (event->nature != NATURE_SLOTS)
        activity.ordinary_ipc = sim_ordinary_ipc(sim, event->driver);
    return activity;
}

/* A recording does not tell the modes apart, so an event counts the same in each. */
static double recorded_amount(const struct span *span, const struct meaning *event, uint64_t from,
                              uint64_t to)
{
    const struct load *load = span->load;
    size_t column = 2 + (size_t)(event->key % (load->pattern.recording->columns - 2));

    if (event->nature == NATURE_CYCLES)
        column = 0;
    else if (event->nature == NATURE_INSTRUCTIONS)
        column = 1;
    return steps(span->row[column] / (double)load->tick_ns, (double)(from - load->start),
                 (double)(to - load->start));
}

static double busy_amount(const struct kernel *sim, const struct span *span,
                          const struct meaning *event, uint64_t from, uint64_t to)
{
    const struct load *load = span->load;
    double factor = span->level * load->pattern.scale;
    double sensitivity = 1;
    uint64_t noise_key = event->key;
    uint64_t regime_key = event->key;

    if (event->nature == NATURE_CYCLES)
        return both_modes(event, factor, (double)(from - load->start), (double)(to - load->start));
    if (event->nature == NATURE_INSTRUCTIONS)
        factor *= sim_work_speed(load->pattern.work);
    if (event->rate) {
        struct activity activity = activity_of(sim, span, event);

        factor *= sim_rate_per_cycle(event->rate, &activity);
        if (event->nature == NATURE_SLOTS) {
            sensitivity = sim_rate_sensitivity(event->rate, &activity);
            noise_key = KEY_INSTRUCTIONS;
        }
        if (activity.work != SIM_ORDINARY)
            regime_key = KEY_INSTRUCTIONS;
    }
    if (span->spread > 0 && event->nature != NATURE_SLOTS)
        factor *= sim_regime_factor(span->regime, span->spread, regime_key);
    return both_modes(event, factor, noisy_time(sim, load, noise_key, sensitivity, from),
                      noisy_time(sim, load, noise_key, sensitivity, to));
}

static double idle_rate(const struct kernel *sim, const struct span *span,
                        const struct meaning *event)
{
    double rate = event->idle_rate;

    if (event->nature == NATURE_WORK)
        return 0;
    if (event->nature == NATURE_CYCLES && sim->machine.cycles_run_while_idle)
        return rate;
    if (event->nature == NATURE_SLOTS) {
        struct activity activity = activity_of(sim, span, event);

        rate *= sim_rate_per_cycle(event->rate, &activity);
    }
    return rate * IDLE_LEVEL;
}

double sim_amount(const struct kernel *sim, const struct span *span, const struct meaning *event,
                  uint64_t from, uint64_t to)
{
    if (event->nature == NATURE_NOTHING)
        return 0;
    if (event->nature == NATURE_CLOCK || event->nature == NATURE_TRAFFIC)
        return steps(event->kernel_rate, (double)from, (double)to);
    if (span->row && event->driver != &sim_software)
        return recorded_amount(span, event, from, to);
    if (span->load)
        return busy_amount(sim, span, event, from, to);
    return steps(idle_rate(sim, span, event), (double)from, (double)to);
}
