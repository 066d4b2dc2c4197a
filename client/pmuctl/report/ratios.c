#include "client/pmuctl/report/ratios.h"

#include <linux/perf_event.h>

#include "events/perf_names.h"

static const struct ratio_rule {
    const char *event, *divisor, *unit;
    double scale;
    int decimals;
} rules[] = {
    {"cycles", "task-clock", "GHz", 1, 3},
    {"instructions", "cycles", "insn per cycle", 1, 2},
    {"stalled-cycles-frontend", "cycles", "frontend cycles idle", 100, 2},
    {"stalled-cycles-backend", "cycles", "backend cycles idle", 100, 2},
    {"branch-misses", "branches", "of all branches", 100, 2},
    {"cache-misses", "cache-references", "of all cache refs", 100, 3},
    {"L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses", 100, 2},
    {"L1-icache-load-misses", "L1-icache-loads", "of all L1-icache accesses", 100, 2},
    {"LLC-load-misses", "LLC-loads", "of all LL-cache accesses", 100, 2},
    {"dTLB-load-misses", "dTLB-loads", "of all dTLB cache accesses", 100, 2},
    {"iTLB-load-misses", "iTLB-loads", "of all iTLB cache accesses", 100, 2},
};

/* One of perf's generic events, in any of its spellings. The two clocks are alike here. */
struct generic {
    bool known;
    struct perf_event event;
    enum event_mode mode;
};

static struct generic identify(const char *text)
{
    struct generic generic = {0};
    struct event_name name;
    struct error ignored;

    if (!event_name_parse(text, &name, &ignored))
        return generic;
    event_name_cut_modifiers(&name);
    generic.known = perf_event_find(name.base, &generic.event);
    generic.mode = name.mode;
    if (generic.event.type == PERF_TYPE_SOFTWARE && generic.event.config == PERF_COUNT_SW_CPU_CLOCK)
        generic.event.config = PERF_COUNT_SW_TASK_CLOCK;
    return generic;
}

static bool is_event(const struct generic *generic, const struct generic *wanted)
{
    return generic->known && generic->event.type == wanted->event.type &&
           generic->event.config == wanted->event.config;
}

static const struct result_series *find_divisor(const struct results *results,
                                                const struct result_series *series,
                                                enum event_mode mode, const char *name)
{
    struct generic wanted = identify(name);
    bool is_clock = wanted.event.type == PERF_TYPE_SOFTWARE;

    for (size_t i = 0; i < results->series_count; i++) {
        const struct result_series *other = &results->series[i];

        if (other->run != series->run || !same_text(other->cgroup, series->cgroup))
            continue;

        struct generic generic = identify(other->name);

        if (is_event(&generic, &wanted) && (is_clock || generic.mode == mode))
            return other;
    }
    return NULL;
}

struct ratio_inputs ratio_find(const struct results *results, const struct result_series *series)
{
    struct generic generic = identify(series->name);
    struct generic clock = identify("task-clock");
    struct ratio_inputs inputs = {.is_clock = is_event(&generic, &clock)};

    for (size_t i = 0; generic.known && i < ARRAY_LENGTH(rules); i++) {
        struct generic event = identify(rules[i].event);

        if (is_event(&generic, &event))
            inputs.rule = &rules[i];
    }
    inputs.divisor = find_divisor(results, series, generic.mode,
                                  inputs.rule ? inputs.rule->divisor : "task-clock");
    return inputs;
}

static struct ratio rate_for_cpu_time(double count, double ns)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double rate = count / ns * (double)NS_PER_S;
    size_t unit = 0;

    for (; rate > 1000 && unit + 1 < ARRAY_LENGTH(units); unit++)
        rate /= 1000;
    return (struct ratio){units[unit], rate, 3};
}

struct ratio ratio_at(const struct ratio_inputs *inputs, const struct results *results, size_t key,
                      double count)
{
    const struct ratio_rule *rule = inputs->rule;
    const struct result *divisor = inputs->divisor ? results_at(inputs->divisor, key) : NULL;
    double elapsed_ns = results->elapsed_s.value * (double)NS_PER_S;

    if (inputs->is_clock && elapsed_ns > 0)
        return (struct ratio){"CPUs utilized", count / elapsed_ns, 3};
    if (!divisor || divisor->status > PMUD_STATUS_ESTIMATED || !(divisor->value > 0))
        return (struct ratio){0};
    if (rule)
        return (struct ratio){rule->unit, rule->scale * count / divisor->value, rule->decimals};
    return rate_for_cpu_time(count, divisor->value);
}
