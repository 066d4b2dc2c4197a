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
static double noisy_time(const struct kernel *sim, const struct load *load, uint64_t place,
                         uint64_t time)
{
    const double *sums = &sim->noise[(time / NS_PER_MS + place) % NOISE_MS];
    double drift = sums[0] * (double)NS_PER_MS + (sums[1] - sums[0]) * (double)(time % NS_PER_MS);

    return (double)(time - load->start) + load->pattern.noise * drift;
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

static double busy_amount(const struct kernel *sim, const struct span *span,
                          const struct meaning *event, uint64_t from, uint64_t to)
{
    const struct load *load = span->load;
    double factor = span->level * load->pattern.scale;

    if (event->nature == NATURE_CYCLES)
        return both_modes(event, factor, (double)(from - load->start), (double)(to - load->start));

    uint64_t place = random_mix(load->seed ^ event->key) >> 1;

    if (span->spread > 0)
        factor *= 1 + span->spread * (2 * sim_hash_fraction(span->regime, event->key) - 1);
    return both_modes(event, factor, noisy_time(sim, load, place, from),
                      noisy_time(sim, load, place, to));
}

static double idle_rate(const struct kernel *sim, const struct meaning *event)
{
    if (event->nature == NATURE_WORK)
        return 0;
    if (event->nature == NATURE_CYCLES && sim->machine.cycles_run_while_idle)
        return event->idle_rate;
    return event->idle_rate * IDLE_LEVEL;
}

double sim_amount(const struct kernel *sim, const struct span *span, const struct meaning *event,
                  uint64_t from, uint64_t to)
{
    if (event->nature == NATURE_NOTHING)
        return 0;
    if (event->nature == NATURE_CLOCK)
        return steps(event->kernel_rate, (double)from, (double)to);
    if (span->load)
        return busy_amount(sim, span, event, from, to);
    return steps(idle_rate(sim, event), (double)from, (double)to);
}
