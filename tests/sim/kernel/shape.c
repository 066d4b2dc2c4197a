/* When each shape of load is busy, and which of a CPU's loads runs. */
#include "base/random.h"
#include "tests/sim/kernel/load.h"

#define BURST_PARTS 4
#define BURST_SPREAD 0.5
#define PHASE_SPREAD 0.8
#define STEP_LEVEL 0.001

/* Each of these takes and gives times since the load's start. */

static struct span periodic_span(const struct load *load, uint64_t time)
{
    const struct sim_load *pattern = &load->pattern;
    uint64_t busy_ns = (uint64_t)((double)pattern->period_ns * pattern->duty);

    if (time < pattern->phase_ns)
        return (struct span){.until = pattern->phase_ns};

    uint64_t frame = time - (time - pattern->phase_ns) % pattern->period_ns;

    if (time < frame + busy_ns)
        return (struct span){.load = load, .until = frame + busy_ns, .level = 1};
    return (struct span){.until = frame + pattern->period_ns};
}

/* One change falls in the middle half of each period. */
static uint64_t phase_change(const struct load *load, uint64_t index)
{
    uint64_t period = load->pattern.period_ns;

    return index * period +
           (uint64_t)((0.25 + 0.5 * sim_hash_fraction(load->seed, index)) * (double)period);
}

static struct span phase_span(const struct load *load, uint64_t time)
{
    uint64_t phase = time / load->pattern.period_ns;

    if (time >= phase_change(load, phase))
        phase++;
    return (struct span){load, phase_change(load, phase), 1, load->seed + phase, PHASE_SPREAD};
}

static struct span burst_span(const struct load *load, uint64_t time)
{
    uint64_t period = load->pattern.period_ns;
    uint64_t frame = time - time % period;
    double share = load->pattern.duty * (0.5 + sim_hash_fraction(load->seed, frame));
    uint64_t part_ns = (uint64_t)((share < 1 ? share : 1) * (double)period) / BURST_PARTS;
    uint64_t slack = period - part_ns * BURST_PARTS;
    uint64_t start = frame + (uint64_t)(sim_hash_fraction(~load->seed, frame) * (double)slack);

    if (time < start)
        return (struct span){.until = start};
    if (time >= start + part_ns * BURST_PARTS)
        return (struct span){.until = frame + period};

    uint64_t part = (time - start) / part_ns;

    return (struct span){load, start + (part + 1) * part_ns, 1, load->seed + part, BURST_SPREAD};
}

/* Alone, its rows begin at the ticks, as a recording has no finer detail to cut. */
static struct span recorded_span(const struct load *load, uint64_t time)
{
    const struct sim_recording *recording = load->pattern.recording;
    uint64_t offset = load->turns ? 0 : load->start % load->tick_ns;
    uint64_t tick = (time + offset) / load->tick_ns;
    size_t row = (size_t)((load->pattern.first_row + tick) % recording->rows);

    return (struct span){.load = load,
                         .until = (tick + 1) * load->tick_ns - offset,
                         .level = 1,
                         .row = &recording->counts[row * recording->columns]};
}

static struct span own_span(const struct load *load, uint64_t time)
{
    const uint64_t forever = KERNEL_NEVER - load->start;

    switch (load->pattern.shape) {
    case SIM_PERIODIC:
        return periodic_span(load, time);
    case SIM_PHASES:
        return phase_span(load, time);
    case SIM_BURSTS:
        return burst_span(load, time);
    case SIM_RECORDED:
        return recorded_span(load, time);
    case SIM_STEP:
        if (time < load->pattern.period_ns)
            return (struct span){.load = load, .until = load->pattern.period_ns, .level = 1};
        return (struct span){.load = load, .until = forever, .level = STEP_LEVEL};
    default:
        return (struct span){.load = load, .until = forever, .level = 1};
    }
}

static uint64_t earlier(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static struct span shared_span(const struct load *load, uint64_t time)
{
    size_t low = 0;

    for (size_t high = load->turn_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (load->turns[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == load->turn_count)
        return (struct span){.until = KERNEL_NEVER - load->start};

    const struct turn *turn = &load->turns[low];

    if (time < turn->start)
        return (struct span){.until = turn->start};

    struct span span = own_span(load, turn->own_time + (time - turn->start));

    span.until = turn->start + earlier(span.until - turn->own_time, turn->end - turn->start);
    return span;
}

struct span sim_span_at(const struct load *loads, uint64_t time)
{
    uint64_t until = KERNEL_NEVER;

    for (const struct load *load = loads; load; load = load->next) {
        if (time < load->start)
            until = earlier(until, load->start);
        if (time < load->start || time >= load->end)
            continue;

        struct span span = (load->turns ? shared_span : own_span)(load, time - load->start);

        span.until = until = earlier(until, earlier(load->start + span.until, load->end));
        if (span.load)
            return span;
    }
    return (struct span){.until = until};
}

double sim_hash_fraction(uint64_t first, uint64_t second)
{
    struct random random = {random_mix(first) ^ second};

    return random_fraction(&random);
}

double sim_regime_factor(uint64_t regime, double spread, uint64_t key)
{
    return 1 + spread * (2 * sim_hash_fraction(regime, key) - 1);
}
