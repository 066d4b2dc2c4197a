#include "daemon/catalog/metric.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/literals.h"

/* A metric that this one uses. It is worked out once, however often it is named. */
struct used_metric {
    struct meaning meaning;
    unsigned modifiers;
    struct operand value;
};

struct binder {
    struct selector *selector;
    struct selected_metric *metric;
    struct used_metric *used;
    size_t used_count;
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

static bool bind_definition(struct binder *binder, const struct member *member, struct operand *out)
{
    const struct definition *definition = &member->meaning.definition;
    struct selector *selector = binder->selector;

    if (definition->refusal)
        return refuse(binder, out, "%s", definition->refusal);
    if (!definition->expression)
        return FAIL(selector->error, ERROR_INVALID,
                    "\"%s\" is a category, which has no single value; use its events",
                    member->text);
    for (size_t i = 0; i < binder->used_count; i++) {
        const struct used_metric *used = &binder->used[i];

        if (meanings_equal(&used->meaning, &member->meaning) &&
            used->modifiers == member->name.modifiers) {
            *out = used->value;
            return true;
        }
    }
    if (!selector_enter(selector, member) ||
        !formula_add_expression(binder->metric->formula, definition->expression, SYNTAX_PMUD,
                                bind_name, binder, out, selector->error))
        return false;
    selector_leave(selector);
    if (!ARRAY_RESERVE(binder->used, binder->used_count))
        return FAIL_MEMORY(selector->error);
    binder->used[binder->used_count++] =
        (struct used_metric){member->meaning, member->name.modifiers, *out};
    return true;
}

static bool is_duration(const struct binder *binder, const char *name)
{
    return strcasecmp(name, FORMULA_DURATION) == 0 &&
           !definitions_find(binder->selector->resolver->config, name);
}

static bool bind_reference(struct binder *binder, const struct expression_node *node,
                           struct operand *out, struct error *error)
{
    struct formula *formula = binder->metric->formula;
    struct member member;

    if (is_duration(binder, node->name))
        return formula_add_duration(formula, out, error);
    if (!selector_add(binder->selector, node->name, &member))
        return false;
    if (member.meaning.definition.name)
        return bind_definition(binder, &member, out);

    const struct selected_event *event = &binder->selector->selection->events[member.event];

    if (!formula_add_input(formula, event->name, out, error))
        return false;
    if (node->operation != OP_RAW || event->scale == 1)
        return true;
    return formula_apply(formula, OP_DIVIDE, out, operand_constant(event->scale), error);
}

/* has_event() and source_count() ask about an event, and do not count it. */
static bool bind_question(struct binder *binder, const struct expression_node *node,
                          struct operand *out)
{
    CLEANUP(selected_event_clear) struct selected_event event;
    struct member member;
    enum lookup found = selector_inspect(binder->selector, node->name, &member, &event);
    bool present = found == LOOKUP_FOUND && !event.reason && !member.meaning.definition.refusal;

    if (found == LOOKUP_FAILED)
        return false;
    if (node->operation == OP_HAS_EVENT)
        *out = operand_constant(present);
    else if (present && event.part_count)
        *out = operand_constant((double)event.part_count);
    else
        return refuse(binder, out, "%s: %s", node->name,
                      event.reason ? event.reason : "this machine has no such event");
    return true;
}

static bool bind_literal(struct binder *binder, const char *name, struct operand *out,
                         struct error *error)
{
    double value;

    if (!literal_value(binder->selector->resolver, name, &value, error))
        return false;
    if (isnan(value))
        return refuse(binder, out, "it needs #%s, which this machine does not tell", name);
    *out = operand_constant(value);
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
        return refuse(binder, out, "it needs the CPU's id, which this machine does not tell");
    default:
        return bind_reference(binder, node, out, error);
    }
}

/* False when out of memory. */
static bool describe(struct selected_metric *metric, const struct selection *selection,
                     const struct member *member)
{
    const char *unit = member->meaning.definition.unit;
    struct buffer text = {0};

    if (!metric->reason && formula_write(metric->formula, &text))
        metric->text = strdup(buffer_text(&text));

    bool failed = text.failed;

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
