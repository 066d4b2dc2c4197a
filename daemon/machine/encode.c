#include "daemon/machine/encode.h"

#include "daemon/machine/unsupported.h"
#include "events/perf_names.h"

#define EXTENDED_TYPE_SHIFT 32

/* Its `name` is NULL if neither the table nor sysfs tells what the driver makes of the event. */
static struct generic_mapping find_mapping(const struct pmu *pmu, const struct event_code *code)
{
    struct perf_event event;
    const struct generic_mapping *mapping = perf_event_from_code(code->type, code->config, &event)
                                                ? model_find_generic(pmu->core.model, event.name)
                                                : NULL;

    if (mapping)
        return *mapping;
    if (code->type == PERF_TYPE_HARDWARE && pmu->generic_configs[code->config])
        return (struct generic_mapping){"", pmu->generic_configs[code->config], false};
    return (struct generic_mapping){NULL, CONFIG_UNKNOWN, true};
}

/*
 * Left as it is, a generic event of a task would go to whichever core PMU registered first. So it
 * names its PMU or, where the kernel cannot take that, becomes that PMU's raw code.
 */
bool pmu_generic_code(const struct pmu *pmu, struct event_code *code)
{
    if (pmu_is_only_core(pmu))
        return true;
    if (!pmu->host->lacks_extended_types) {
        code->config |= (uint64_t)pmu->type << EXTENDED_TYPE_SHIFT;
        return true;
    }

    struct generic_mapping mapping = find_mapping(pmu, code);

    /* A code that differs between the cores of a family is not safe to guess. */
    if (!mapping.name || (mapping.varies && !pmu->backend->maps_as_old_kernels))
        return false;
    code->type = pmu->type;
    code->config = mapping.config;
    return true;
}

static const char *first_of(const char *a, const char *b)
{
    return a ? a : b;
}

/* Sets the code and the identity. `config` becomes the raw code, as far as it is known. */
static const char *translate(const struct pmu *pmu, struct encoding *out, uint64_t *config)
{
    uint64_t bits = pmu->backend->config_bits;

    if (!code_is_generic(&out->code)) {
        *config = out->code.config;
        out->identity.type = pmu->type;
        if (out->code.type == PERF_TYPE_RAW)
            out->code.type = pmu_raw_code(pmu, 0).type;
        if (bits && *config & ~bits)
            return "the code has bits that this CPU's driver would drop, to count another event; "
                   "check the code";
        return NULL;
    }

    struct generic_mapping mapping = find_mapping(pmu, &out->code);

    *config = mapping.config;
    if (!pmu_generic_code(pmu, &out->code))
        return "before Linux 6.6 it cannot be asked of one type of core; use the CPU's own name "
               "for it from `pmuctl list`";
    if (!mapping.varies || !code_is_generic(&out->code)) {
        out->identity.type = pmu->type;
        out->identity.config = mapping.config;
    }
    if (!mapping.name && pmu->from_model && pmu->core.model->generics)
        return unmapped_reason;
    return NULL;
}

static const char *encode_on_core(const struct pmu *pmu, struct encoding *out, bool *known)
{
    const struct backend *backend = pmu->backend;
    uint64_t config;
    const char *reason = translate(pmu, out, &config);

    *known = backend->knows_constraints && config != CONFIG_UNKNOWN;
    out->counters = GENERAL_COUNTERS;
    if (backend->constrain && (*known || !backend->knows_constraints))
        reason = first_of(reason, backend->constrain(&pmu->core, config, out));
    if (out->leader_config)
        *known = true;
    if (out->alternate_counters)
        out->alternate_code.type = pmu_raw_code(pmu, 0).type;
    if (out->code.exclude_user || out->code.exclude_kernel)
        reason = first_of(reason, backend->mode_refusal);
    return reason;
}

/* The fixed counter that this event has or may have, however it is spelt, or 0. */
static counter_mask fixed_counter_for(const struct pmu *pmu, const struct encoding *encoding)
{
    const struct counter_class *fixed = pmu->backend->fixed;

    for (; fixed && fixed->counters && fixed->config < PERF_COUNT_HW_MAX; fixed++) {
        struct encoding own = {.code = {.type = PERF_TYPE_HARDWARE, .config = fixed->config}};
        bool known;

        own.identity = own.code;
        encode_on_core(pmu, &own, &known);
        if (own.identity.type == encoding->identity.type &&
            own.identity.config == encoding->identity.config && !encoding->identity.config1)
            return pmu->counters ? fixed->counters & pmu->counters : fixed->counters;
    }
    return 0;
}

/*
 * Where test opens told how many general counters an event has, but not which, taking them to be
 * the lowest is safe: events that fit on such nested sets also fit on any other sets of the same
 * sizes.
 */
static const char *apply_copies(const struct pmu *pmu, const struct event_probe *result,
                                struct encoding *out)
{
    counter_mask fixed = fixed_counter_for(pmu, out);

    if (result->measured && !result->copies)
        return "it takes several counters at once, which pmud cannot plan for; count it with "
               "`pmuctl reserve -- perf stat`";
    /* Without a test open, it gets only what it is sure to have. */
    if (result->counters && !fixed)
        out->counters = result->counters;
    else if (result->measured)
        out->counters &= lowest_counters(result->copies - (fixed != 0));
    else if (fixed == FIXED_COUNTER(2))
        out->counters = 0;
    else if (!pmu->counters && !fixed && out->code.type != PERF_TYPE_HARDWARE)
        out->counters &= lowest_counters(1);
    out->counters |= fixed;
    return NULL;
}

/* A PMU that is not ready, or may still grow, keeps every counter that it could have. */
static const char *clip_counters(const struct pmu *pmu, struct encoding *out)
{
    if (!pmu->counters || !(pmu->checks_groups || pmu->from_model))
        return NULL;
    out->counters &= pmu->counters;
    out->alternate_counters &= pmu->counters;
    return out->counters ? NULL : "this CPU lacks the only counters that can count it";
}

bool pmu_encode(const struct pmu *pmu, struct event_code code, enum encode_effort effort,
                struct encoding *out, const char **reason, struct error *error)
{
    bool core = pmu->kind == PMU_CORE;
    bool known = true;
    struct event_probe result = {0};

    *out = (struct encoding){.pmu = pmu, .code = code, .identity = code};
    *reason = core ? encode_on_core(pmu, out, &known) : unsupported_mode_reason(pmu, &code);
    *reason = first_of(pmu_trouble(pmu), *reason);
    if (!*reason && effort != ENCODE_ONLY && pmu_is_real(pmu)) {
        enum event_probe_depth depth = EVENT_PROBE_ACCEPTANCE;

        if (!known && effort == ENCODE_AND_MEASURE && pmu->checks_disabled_groups)
            depth = EVENT_PROBE_CONSTRAINTS;
        /* A topdown-* event cannot be opened alone. Sysfs vouches for it, if its leader opens. */
        if (!unsupported_reason(pmu, out->leader_config ? encoding_leader(out).code : out->code,
                                depth, &result, reason, error))
            return false;
    }
    if (!known)
        *reason = first_of(*reason, apply_copies(pmu, &result, out));
    if (core)
        *reason = first_of(*reason, clip_counters(pmu, out));
    return true;
}

void pmu_set_counters(struct pmu *pmu, counter_mask counters, struct event_code filler)
{
    struct event_code cycles = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    struct encoding *reference = &pmu->reference;
    const char *reason;

    pmu->counters = counters;
    pmu->general = counters & GENERAL_COUNTERS;
    pmu->filler =
        (struct encoding){.pmu = pmu, .code = filler, .identity = filler, .counters = pmu->general};
    pmu_encode(pmu, cycles, ENCODE_ONLY, reference, &reason, NULL);
}
