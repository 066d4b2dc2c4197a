#include "daemon/catalog/metric.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/literals.h"
#include "daemon/catalog/table_names.h"
#include "events/perf_names.h"

/* A metric that this one uses. It is worked out once, however often it is named. */
struct used_metric {
    struct resolved_definition resolved;
    unsigned modifiers;
    struct operand value;
};

struct binder {
    struct selector *selector;
    struct selected_metric *metric;
    struct used_metric *used;
    size_t used_count;
    /* How many of perf's expressions are being bound. */
    size_t table_depth;
};

/* The first reason stays. The rest is still bound, so that mistakes show on every machine. */
PRINTF_LIKE(3, 4)
static bool refuse(struct binder *binder, struct operand *out, const char *format, ...)
{
    char reason[sizeof(binder->selector->error->message)];
    va_list arguments;

    *out = operand_constant(NAN);
    if (binder->metric->reason)
        return true;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    binder->metric->reason = strdup(reason);
    return binder->metric->reason || FAIL_MEMORY(binder->selector->error);
}

static formula_binder bind_name;

static const struct member *innermost(const struct binder *binder)
{
    return binder->selector->path[binder->selector->depth - 1];
}

/* Whether it is within one of perf's expressions. */
static bool is_in_table(const struct binder *binder)
{
    return binder->table_depth > 0;
}

/* What is wrong with one of perf's metrics is no mistake of the user's, and costs only that metric.
 */
static bool bind_expression(struct binder *binder, const struct member *member, struct operand *out)
{
    struct selector *selector = binder->selector;
    const struct resolved_definition *resolved = &member->resolved;
    struct formula *formula = binder->metric->formula;
    size_t depth = selector->depth;
    bool bound;

    if (!selector_enter(selector, member))
        return false;
    if (resolved->scope == SCOPE_TABLE) {
        binder->table_depth++;
        bound = formula_add_expression(formula, resolved->definition.expression, SYNTAX_PERF,
                                       bind_name, binder, out, selector->error);
        binder->table_depth--;
        if (!bound && selector->error->kind == ERROR_INVALID)
            bound = refuse(binder, out, "%s: %s", resolved->origin, selector->error->message);
    } else {
        bound = formula_add_expression(formula, resolved->definition.expression, SYNTAX_PMUD,
                                       bind_name, binder, out, selector->error);
    }
    while (bound && selector->depth > depth)
        selector_leave(selector);
    return bound;
}

static bool bind_unscaled(struct binder *binder, const struct member *member, struct operand *out)
{
    const struct definition *definition = &member->resolved.definition;
    struct selector *selector = binder->selector;

    if (definition->refusal)
        return refuse(binder, out, "%s", definition->refusal);
    if (member->resolved.core_types)
        return refuse(binder, out, "each type of core has its own %s; name one, as in %s/%s/",
                      definition->name,
                      machine_core_type(selector->resolver->machine,
                                        (size_t)__builtin_ctz(member->resolved.core_types))
                          ->name,
                      definition->name);
    if (!definition->expression)
        return FAIL(selector->error, ERROR_INVALID,
                    "\"%s\" is a category, which has no single value; use its events",
                    member->text);
    for (size_t i = 0; i < binder->used_count; i++) {
        const struct used_metric *used = &binder->used[i];

        if (resolved_equal(&used->resolved, &member->resolved) &&
            used->modifiers == member->name.modifiers) {
            *out = used->value;
            return true;
        }
    }
    if (!bind_expression(binder, member, out))
        return false;
    if (!ARRAY_RESERVE(binder->used, binder->used_count))
        return FAIL_MEMORY(selector->error);
    binder->used[binder->used_count++] =
        (struct used_metric){member->resolved, member->name.modifiers, *out};
    return true;
}

/* Among themselves, perf's metrics leave out the factor that belongs to their unit. */
static bool bind_definition(struct binder *binder, const struct member *member, struct operand *out)
{
    const struct resolved_definition *resolved = &member->resolved;

    if (!bind_unscaled(binder, member, out))
        return false;
    if (resolved->scope != SCOPE_TABLE || resolved->scale == 1 || is_in_table(binder))
        return true;
    return formula_apply(binder->metric->formula, OP_MULTIPLY, out,
                         operand_constant(resolved->scale), binder->selector->error);
}

/* NULL unless a built-in formula names a term. */
static const struct definition *find_term(const struct binder *binder, const struct pmu *core,
                                          const char *name)
{
    if (innermost(binder)->resolved.scope != SCOPE_BUILTIN)
        return NULL;
    return model_find_term(core->core.model, name);
}

static bool bind_term(struct binder *binder, const struct pmu *core, const char *name,
                      struct operand *out)
{
    /* It takes the suffix of the metric that names it. */
    struct member term = *innermost(binder);

    term.resolved =
        (struct resolved_definition){*find_term(binder, core, name), SCOPE_BUILTIN, .core = core};
    return bind_definition(binder, &term, out);
}

static bool is_in_target(const struct resolver *resolver, const struct pmu *core)
{
    struct cpuset common = core->cpus;

    if (!resolver->target.cpus || pmu_is_only_core(core))
        return true;
    cpuset_intersect(&common, resolver->target.cpus);
    return cpuset_count(&common) > 0;
}

static bool bind_sum_of_cores(struct binder *binder, const char *name, struct operand *out,
                              struct error *error)
{
    const struct resolver *resolver = binder->selector->resolver;
    const struct pmu *core;
    size_t summed = 0;

    for (size_t i = 0; (core = machine_core_type(resolver->machine, i)); i++) {
        struct operand part;

        if (!is_in_target(resolver, core))
            continue;
        if (!bind_term(binder, core, name, summed ? &part : out))
            return false;
        if (summed++ == 0)
            continue;
        binder->metric->adds_core_types = true;
        if (!formula_apply(binder->metric->formula, OP_ADD, out, part, error))
            return false;
    }
    return summed || refuse(binder, out, "none of the session's CPUs has been online yet");
}

/* Whether a name in one of perf's metrics stands for something of a core's PMU. */
static bool is_for_core(const struct binder *binder, const struct pmu *core, const char *name)
{
    struct perf_event event;

    if (strchr(name, '/'))
        return starts_with(name, "cpu/") || starts_with(name, "cpu_core/");
    if (perf_event_find(name, &event))
        return event.type != PERF_TYPE_SOFTWARE;
    return table_has_core_event(binder->selector->resolver, core, name);
}

/* On a hybrid CPU, the events of a term or of one of perf's metrics are those of its own type of
 * core. */
static const char *event_name_in_place(const struct binder *binder, const char *name,
                                       char text[EVENT_NAME_MAX + 1])
{
    const struct pmu *core = innermost(binder)->resolved.core;
    const char *slash = strchr(name, '/');
    int length = (int)strcspn(name, ":");

    if (!core || (pmu_is_only_core(core) && !starts_with(name, "cpu_core/")))
        return name;
    snprintf(text, EVENT_NAME_MAX + 1, "%.*s", length, name);
    if (is_in_table(binder) && !is_for_core(binder, core, text))
        return name;
    if (slash)
        snprintf(text, EVENT_NAME_MAX + 1, "%s%s", core->name, slash);
    else if (is_in_table(binder))
        snprintf(text, EVENT_NAME_MAX + 1, "%s/%.*s/%s", core->name, length, name, name + length);
    else
        snprintf(text, EVENT_NAME_MAX + 1, "%s/%s/", core->name, name);
    return text;
}

static const struct pmu *core_in_place(const struct binder *binder)
{
    const struct pmu *core = innermost(binder)->resolved.core;

    return core ? core : machine_core_type(binder->selector->resolver->machine, 0);
}

static bool is_latency(const struct binder *binder, const char *name)
{
    size_t length = strlen(name);

    return is_in_table(binder) && length > 2 && name[length - 1] == 'R' &&
           strchr(":/", name[length - 2]);
}

/* perf samples "EVENT:R" for the cycles that it holds up retirement. pmud never samples. */
static bool bind_latency(struct binder *binder, const char *name, struct operand *out,
                         struct error *error)
{
    const char *start = strchr(name, '/') ? strchr(name, '/') + 1 : name;
    char event[EVENT_NAME_MAX + 1];
    double cycles;

    snprintf(event, sizeof(event), "%.*s", (int)strcspn(start, ":/"), start);
    if (!table_mean_latency(binder->selector->resolver, core_in_place(binder), event, &cycles,
                            error))
        return false;
    if (isnan(cycles))
        return refuse(binder, out,
                      "it needs the latency of %s, which perf samples and its table does not give",
                      event);
    *out = operand_constant(cycles);
    return true;
}

static bool is_duration(const struct binder *binder, const char *name)
{
    return strcasecmp(name, FORMULA_DURATION) == 0 &&
           (innermost(binder)->resolved.scope > SCOPE_CONFIG ||
            !definitions_find(binder->selector->resolver->config, name));
}

static bool bind_reference(struct binder *binder, const struct expression_node *node,
                           struct operand *out, struct error *error)
{
    struct formula *formula = binder->metric->formula;
    const struct pmu *core = innermost(binder)->resolved.core;
    char text[EVENT_NAME_MAX + 1];
    struct member member;

    if (core && find_term(binder, core, node->name))
        return bind_term(binder, core, node->name, out);
    if (!core &&
        find_term(binder, machine_core_type(binder->selector->resolver->machine, 0), node->name))
        return bind_sum_of_cores(binder, node->name, out, error);
    if (is_duration(binder, node->name))
        return formula_add_duration(formula, out, error);
    if (is_latency(binder, node->name))
        return bind_latency(binder, node->name, out, error);
    if (!selector_add(binder->selector, event_name_in_place(binder, node->name, text), &member))
        return false;
    if (member.resolved.definition.name)
        return bind_definition(binder, &member, out);

    const struct selected_event *event = &binder->selector->selection->events[member.event];

    if (!formula_add_input(formula, event->name, out, error))
        return false;
    /* perf's metrics are written for counts without their scale. */
    if (event->scale == 1 || (node->operation != OP_RAW && !is_in_table(binder)))
        return true;
    return formula_apply(formula, OP_DIVIDE, out, operand_constant(event->scale), error);
}

/* has_event() and source_count() ask about an event, and do not count it. */
static bool bind_question(struct binder *binder, const struct expression_node *node,
                          struct operand *out)
{
    CLEANUP(selected_event_clear) struct selected_event event;
    struct member member;
    char text[EVENT_NAME_MAX + 1];
    enum lookup found = selector_inspect(
        binder->selector, event_name_in_place(binder, node->name, text), &member, &event);
    bool present = found == LOOKUP_FOUND && !event.reason && !member.resolved.definition.refusal;

    if (found == LOOKUP_FAILED)
        return false;
    if (node->operation == OP_HAS_EVENT)
        *out = operand_constant(present);
    else if (event.part_count)
        *out = operand_constant((double)event.part_count);
    else
        return refuse(binder, out, "%s: %s", node->name,
                      event.reason ? event.reason : "this machine has no such event");
    return true;
}

static bool bind_literal(struct binder *binder, const char *name, struct operand *out,
                         struct error *error)
{
    const struct pmu *core = core_in_place(binder);
    double value;

    /* Hypervisors and old kernels leave it out of sysfs. */
    if (strcasecmp(name, "slots") == 0 && core->core.model->slots)
        value = core->core.model->slots;
    else if (!literal_value(binder->selector->resolver, name, &value, error))
        return false;
    if (isnan(value))
        return refuse(binder, out, "it needs #%s, which this machine does not tell", name);
    *out = operand_constant(value);
    if (strcasecmp(name, "core_wide") == 0 && value != 0) {
        if (!literal_value(binder->selector->resolver, "smt_on", &value, error))
            return false;
        binder->metric->needs_whole_cores = value != 0;
    }
    return true;
}

static bool bind_name(void *context, const struct expression_node *node, struct operand *out,
                      struct error *error)
{
    struct binder *binder = context;

    switch (node->operation) {
    case OP_LITERAL:
        return bind_literal(binder, node->name, out, error);
    case OP_HAS_EVENT:
    case OP_SOURCE_COUNT:
        return bind_question(binder, node, out);
    case OP_CPUID_MATCHES:
        *out = operand_constant(cpuid_matches(node->name, core_in_place(binder)->core.cpuid));
        return true;
    default:
        return bind_reference(binder, node, out, error);
    }
}

/* False when out of memory. */
static bool describe(struct selected_metric *metric, const struct selection *selection,
                     const struct member *member)
{
    const char *unit = member->resolved.definition.unit;
    struct buffer text = {0};
    bool written = !metric->reason && formula_write(metric->formula, &text);

    if (written)
        metric->text = strdup(buffer_text(&text));

    bool failed = text.failed || (written && !metric->text);

    buffer_free(&text);
    metric->name = strdup(member->text);
    metric->unit = unit ? strdup(unit) : NULL;
    metric->input_count = formula_input_count(metric->formula);
    metric->inputs = calloc(metric->input_count + 1, sizeof(*metric->inputs));
    if (failed || !metric->name || !metric->inputs || (unit && !metric->unit))
        return false;
    for (size_t i = 0; i < metric->input_count; i++)
        metric->inputs[i] = selection_find_event(selection, formula_input(metric->formula, i));
    return true;
}

bool metric_bind(struct selector *selector, const struct member *member,
                 struct selected_metric *out)
{
    struct binder binder = {.selector = selector, .metric = out};
    struct operand value;

    *out = (struct selected_metric){.formula = formula_new()};
    if (!out->formula)
        return FAIL_MEMORY(selector->error);

    bool bound = bind_definition(&binder, member, &value);

    free(binder.used);
    if (!bound)
        return false;
    if (!value.varies && isnan(value.constant) &&
        !refuse(&binder, &value, "it divides by zero or overflows, whatever the counts are"))
        return false;
    formula_set_result(out->formula, value);
    return describe(out, selector->selection, member) || FAIL_MEMORY(selector->error);
}
