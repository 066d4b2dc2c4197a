#include "daemon/counter/total.h"

#include <sys/param.h>

struct baseline baseline_of(const struct estimator *estimator)
{
    return (struct baseline){
        .value = estimator->value,
        .raw = estimator->raw,
        .enabled_ns = estimator->enabled_ns,
        .running_ns = estimator->running_ns,
        .open_ns = estimator->open.span_ns,
        .gaps = estimator->gaps,
        .estimates = estimator->estimates,
        .doubt = estimator->doubt,
        .edge_doubt = estimator_edge_doubt(estimator),
    };
}

void total_add_estimator(struct total *total, const struct estimator *estimator,
                         const struct baseline *baseline)
{
    uint64_t enabled_ns = estimator->enabled_ns - baseline->enabled_ns;
    uint64_t running_ns = estimator->running_ns - baseline->running_ns;
    uint64_t raw = estimator->raw - baseline->raw;

    /* Until it has run, its value would only be a guess from before the baseline. */
    uint64_t value = running_ns ? estimator->value - baseline->value : raw;

    /* Its first turn also filled in the time that it had waited before the baseline. */
    if (running_ns && !baseline->running_ns)
        value -= MIN((uint64_t)(estimator->first_rate * (double)baseline->open_ns), value - raw);
    u128_add(&total->value, (struct u128){.low = value});
    u128_add(&total->raw, (struct u128){.low = raw});
    u128_add(&total->enabled_ns, (struct u128){.low = enabled_ns});
    u128_add(&total->running_ns, (struct u128){.low = running_ns});
    if (estimator->gaps.count != baseline->gaps.count) {
        gaps_add(&total->gaps, &estimator->gaps);
        gaps_subtract(&total->gaps, &baseline->gaps);
    }
    total->present = true;
    if (estimator->estimates == baseline->estimates)
        return;

    total->has_sample |= estimator_has_sample(estimator);
    total->waiting_ns += running_ns ? 0 : (double)enabled_ns;
    total->estimates += estimator->estimates - baseline->estimates;

    struct doubt since = estimator->doubt;

    doubt_subtract(&since, baseline->doubt);
    doubt_add(&total->doubt, since);
    doubt_add(&total->doubt, baseline->edge_doubt);
    doubt_add(&total->edge_doubt, estimator_edge_doubt(estimator));
}

void total_add(struct total *total, const struct total *term)
{
    u128_add(&total->value, term->value);
    u128_add(&total->raw, term->raw);
    u128_add(&total->enabled_ns, term->enabled_ns);
    u128_add(&total->running_ns, term->running_ns);
    gaps_add(&total->gaps, &term->gaps);
    total->estimates += term->estimates;
    doubt_add(&total->doubt, term->doubt);
    doubt_add(&total->edge_doubt, term->edge_doubt);
    total->waiting_ns += term->waiting_ns;
    total->present |= term->present;
    total->has_sample |= term->has_sample;
}

void total_subtract(struct total *total, const struct total *term)
{
    u128_subtract(&total->value, term->value);
    u128_subtract(&total->raw, term->raw);
    u128_subtract(&total->enabled_ns, term->enabled_ns);
    u128_subtract(&total->running_ns, term->running_ns);
    gaps_subtract(&total->gaps, &term->gaps);
    total->estimates -= term->estimates;
    doubt_subtract(&total->doubt, term->doubt);
}

void total_freeze(struct total *total)
{
    doubt_add(&total->doubt, total->edge_doubt);
    total->edge_doubt = (struct doubt){0};
}
