#include "events/formula.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "base/array.h"

struct node {
    enum operation operation;
    /* Earlier nodes. That of OP_INPUT is the input's index. */
    uint16_t operands[OPERANDS_MAX];
    double number;
};

struct formula {
    struct node *nodes;
    size_t node_count;
    size_t terms;
    char **inputs;
    size_t input_count;
    struct operand result;
};

struct formula *formula_new(void)
{
    return calloc(1, sizeof(struct formula));
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    for (size_t i = 0; i < formula->input_count; i++)
        free(formula->inputs[i]);
    free(formula->inputs);
    free(formula->nodes);
    free(formula);
}

static double combine(enum operation operation, double left, double right)
{
    switch (operation) {
    case OP_MULTIPLY:
        return left * right;
    case OP_DIVIDE:
        return right != 0 ? left / right : NAN;
    case OP_RATIO_OR_ZERO:
        return right != 0 ? left / right : 0;
    case OP_REMAINDER:
        return fmod(left, right);
    case OP_ADD:
        return left + right;
    case OP_SUBTRACT:
        return left - right;
    case OP_AT_MOST:
        return left <= right;
    case OP_AT_LEAST:
        return left >= right;
    case OP_LESS:
        return left < right;
    case OP_GREATER:
        return left > right;
    case OP_EQUAL:
        return left == right;
    case OP_UNEQUAL:
        return left != right;
    case OP_AND:
        return left != 0 && right != 0;
    case OP_XOR:
        return (left != 0) != (right != 0);
    case OP_OR:
        return left != 0 || right != 0;
    case OP_MIN:
        return fmin(left, right);
    default:
        assert(operation == OP_MAX);
        return fmax(left, right);
    }
}

/* What has no value spoils all that uses it, but for a branch that is not taken. */
static double calculate(enum operation operation, const double *operands)
{
    if (operation == OP_NEGATE)
        return -operands[0];
    if (isnan(operands[1]))
        return NAN;
    if (operation == OP_IF)
        return operands[1] != 0 ? operands[0] : operands[2];
    if (isnan(operands[0]))
        return NAN;

    double result = combine(operation, operands[0], operands[1]);

    /* A later division would turn an infinity into a plausible 0. */
    return isfinite(result) ? result : NAN;
}

static bool fail_too_large(struct error *error)
{
    return FAIL(error, ERROR_LIMIT, "a metric may have up to %d terms, with those that it uses",
                FORMULA_TERMS_MAX);
}

static bool add_node(struct formula *formula, struct node node, struct operand *out,
                     struct error *error)
{
    if (formula->node_count == FORMULA_TERMS_MAX)
        return fail_too_large(error);
    if (!ARRAY_RESERVE(formula->nodes, formula->node_count))
        return FAIL_MEMORY(error);
    *out = (struct operand){.varies = true, .node = (uint16_t)formula->node_count};
    formula->nodes[formula->node_count++] = node;
    return true;
}

static bool is_nan(struct operand operand)
{
    return !operand.varies && isnan(operand.constant);
}

static bool is_zero(struct operand operand)
{
    return !operand.varies && operand.constant == 0;
}

/* Whether no count could give the operation a value. */
static bool never_has_value(enum operation operation, const struct operand *operands)
{
    if (operation == OP_IF)
        return is_nan(operands[0]) && is_nan(operands[2]);
    if ((operation == OP_DIVIDE || operation == OP_REMAINDER) && is_zero(operands[1]))
        return true;
    return is_nan(operands[0]) || is_nan(operands[1]);
}

static bool add_operation(struct formula *formula, enum operation operation,
                          struct operand *operands, struct operand *out, struct error *error)
{
    struct node node = {.operation = operation};
    double constants[OPERANDS_MAX];
    bool varies = false;

    for (size_t i = 0; i < OPERANDS_MAX; i++) {
        constants[i] = operands[i].constant;
        if (operands[i].varies)
            varies = true;
    }
    if (!varies || never_has_value(operation, operands)) {
        *out = operand_constant(varies ? NAN : calculate(operation, constants));
        return true;
    }
    for (size_t i = 0; i < operation_syntax[operation].operands; i++) {
        struct node number = {.operation = OP_NUMBER, .number = operands[i].constant};

        if (!operands[i].varies && !add_node(formula, number, &operands[i], error))
            return false;
        node.operands[i] = operands[i].node;
    }
    return add_node(formula, node, out, error);
}

bool formula_apply(struct formula *formula, enum operation operation, struct operand *left,
                   struct operand right, struct error *error)
{
    struct operand operands[OPERANDS_MAX] = {*left, right};

    assert(operation_syntax[operation].operands == 2);
    return add_operation(formula, operation, operands, left, error);
}

bool formula_add_input(struct formula *formula, const char *name, struct operand *out,
                       struct error *error)
{
    uint16_t index = 0;

    while (index < formula->input_count && strcmp(formula->inputs[index], name) != 0)
        index++;
    if (index == FORMULA_INPUTS_MAX)
        return FAIL(error, ERROR_LIMIT, "a metric may use up to %d events", FORMULA_INPUTS_MAX);
    if (index == formula->input_count) {
        if (!ARRAY_RESERVE(formula->inputs, formula->input_count))
            return FAIL_MEMORY(error);
        formula->inputs[index] = strdup(name);
        if (!formula->inputs[index])
            return FAIL_MEMORY(error);
        formula->input_count++;
    }
    return add_node(formula, (struct node){OP_INPUT, .operands = {index}}, out, error);
}

bool formula_add_duration(struct formula *formula, struct operand *out, struct error *error)
{
    return add_node(formula, (struct node){.operation = OP_DURATION}, out, error);
}

struct binding {
    struct formula *formula;
    const struct expression_node *nodes;
    formula_binder *bind;
    void *context;
    struct error *error;
};

/* The limit on terms also bounds the depth of this recursion. */
static bool add_tree(const struct binding *binding, size_t root, struct operand *out)
{
    const struct expression_node *node = &binding->nodes[root];
    size_t count = operation_syntax[node->operation].operands;
    struct operand operands[OPERANDS_MAX] = {0};

    if (node->name)
        return binding->bind(binding->context, node, out, binding->error);
    if (node->operation == OP_NUMBER) {
        *out = operand_constant(node->number);
        return true;
    }
    if (node->operation == OP_IF) {
        if (!add_tree(binding, node->operands[1], &operands[1]))
            return false;
        if (is_nan(operands[1])) {
            *out = operands[1];
            return true;
        }
        if (!operands[1].varies)
            return add_tree(binding, node->operands[is_zero(operands[1]) ? 2 : 0], out);
    }
    /* A condition that varies has been added already. */
    for (size_t i = 0; i < count; i++)
        if (!operands[i].varies && !add_tree(binding, node->operands[i], &operands[i]))
            return false;
    return add_operation(binding->formula, node->operation, operands, out, binding->error);
}

bool formula_add_expression(struct formula *formula, const char *text,
                            enum expression_syntax syntax, formula_binder *bind, void *context,
                            struct operand *out, struct error *error)
{
    struct expression tree;
    bool added;

    if (!expression_parse(&tree, text, syntax, error))
        return false;
    formula->terms += tree.count;
    if (formula->terms > FORMULA_TERMS_MAX)
        added = fail_too_large(error);
    else
        added = add_tree(&(struct binding){formula, tree.nodes, bind, context, error},
                         tree.count - 1, out);
    expression_free(&tree);
    return added;
}

void formula_set_result(struct formula *formula, struct operand result)
{
    assert(!result.varies || result.node < formula->node_count);
    formula->result = result;
}

static bool bind_as_input(void *formula, const struct expression_node *node, struct operand *out,
                          struct error *error)
{
    if (node->operation != OP_REFERENCE)
        return FAIL(error, ERROR_INVALID, "only the daemon knows the value for \"%.100s\"",
                    node->name);
    if (strcmp(node->name, FORMULA_DURATION) == 0)
        return formula_add_duration(formula, out, error);
    return formula_add_input(formula, node->name, out, error);
}

struct formula *formula_parse(const char *text, struct error *error)
{
    struct formula *formula = formula_new();

    if (!formula)
        return error_no_memory(error);
    if (formula_add_expression(formula, text, SYNTAX_PMUD, bind_as_input, formula, &formula->result,
                               error))
        return formula;
    formula_free(formula);
    return NULL;
}

struct writer {
    const struct formula *formula;
    struct buffer *out;
    /* The length of `out` beyond which, and the number of nodes after which, it gives up. */
    size_t end;
    size_t terms;
};

static void write_number(struct buffer *out, double number)
{
    char text[32];

    snprintf(text, sizeof(text), "%.15g", number);
    if (isnan(number))
        buffer_append_text(out, "(0 / 0)");
    else if (strtod(text, NULL) == number)
        buffer_append_text(out, text);
    else
        buffer_printf(out, "%.17g", number);
}

static bool write_node(struct writer *writer, size_t index, enum operator_precedence least,
                       unsigned depth);

static bool write_operation(struct writer *writer, const struct node *node, unsigned depth)
{
    const struct operation_syntax *syntax = &operation_syntax[node->operation];
    const uint16_t *operands = node->operands;
    struct buffer *out = writer->out;

    if (node->operation == OP_NEGATE) {
        buffer_append_text(out, "-");
        return write_node(writer, operands[0], PRECEDENCE_OPERAND, depth + 1);
    }
    if (node->operation == OP_IF) {
        if (!write_node(writer, operands[0], PRECEDENCE_OR, depth))
            return false;
        buffer_append_text(out, " if ");
        if (!write_node(writer, operands[1], PRECEDENCE_OR, depth))
            return false;
        buffer_append_text(out, " else ");
        return write_node(writer, operands[2], PRECEDENCE_IF, depth + 1);
    }
    if (syntax->precedence == PRECEDENCE_OPERAND) {
        buffer_printf(out, "%s(", syntax->spelling);
        if (!write_node(writer, operands[0], PRECEDENCE_IF, depth + 1))
            return false;
        buffer_append_text(out, ", ");
        if (!write_node(writer, operands[1], PRECEDENCE_IF, depth + 1))
            return false;
        buffer_append_text(out, ")");
        return true;
    }
    if (!write_node(writer, operands[0], syntax->precedence, depth))
        return false;
    buffer_printf(out, " %s ", syntax->spelling);
    return write_node(writer, operands[1], syntax->precedence + 1, depth);
}

/* In parentheses if it binds less tightly than `least`. */
static bool write_node(struct writer *writer, size_t index, enum operator_precedence least,
                       unsigned depth)
{
    const struct node *node = &writer->formula->nodes[index];
    struct buffer *out = writer->out;

    /* Read back, a number may take a level and two terms more: a sign, or "(0 / 0)". */
    writer->terms += node->operation == OP_NUMBER ? 3 : 1;
    if (depth >= EXPRESSION_DEPTH_MAX || writer->terms > FORMULA_TERMS_MAX ||
        out->length > writer->end)
        return false;
    if (operation_syntax[node->operation].precedence < least) {
        buffer_append_text(out, "(");
        if (!write_operation(writer, node, depth + 1))
            return false;
        buffer_append_text(out, ")");
    } else if (node->operation == OP_NUMBER) {
        write_number(out, node->number);
    } else if (node->operation == OP_INPUT) {
        buffer_printf(out, "{%s}", writer->formula->inputs[node->operands[0]]);
    } else if (node->operation == OP_DURATION) {
        buffer_append_text(out, "{" FORMULA_DURATION "}");
    } else {
        return write_operation(writer, node, depth);
    }
    return true;
}

bool formula_write(const struct formula *formula, struct buffer *out)
{
    struct writer writer = {formula, out, out->length + EXPRESSION_LENGTH_MAX, 0};

    if (formula->result.varies)
        return write_node(&writer, formula->result.node, PRECEDENCE_IF, 0) &&
               out->length <= writer.end;
    write_number(out, formula->result.constant);
    return true;
}

size_t formula_input_count(const struct formula *formula)
{
    return formula->input_count;
}

const char *formula_input(const struct formula *formula, size_t index)
{
    assert(index < formula->input_count);
    return formula->inputs[index];
}

size_t formula_size(const struct formula *formula)
{
    return formula->terms;
}

static bool numbers_equal(double first, double second)
{
    return first == second || (isnan(first) && isnan(second));
}

bool formulas_equal(const struct formula *first, const struct formula *second)
{
    if (first->node_count != second->node_count || first->input_count != second->input_count ||
        first->result.varies != second->result.varies ||
        first->result.node != second->result.node ||
        !numbers_equal(first->result.constant, second->result.constant))
        return false;
    for (size_t i = 0; i < first->input_count; i++)
        if (strcmp(first->inputs[i], second->inputs[i]) != 0)
            return false;
    for (size_t i = 0; i < first->node_count; i++) {
        const struct node *one = &first->nodes[i];
        const struct node *other = &second->nodes[i];

        if (one->operation != other->operation || !numbers_equal(one->number, other->number) ||
            memcmp(one->operands, other->operands, sizeof(one->operands)) != 0)
            return false;
    }
    return true;
}

/* Leaves the value of each node in `results`. */
static double evaluate_nodes(const struct formula *formula, const double *values, double duration_s,
                             double *results)
{
    double result = formula->result.constant;

    for (size_t i = 0; formula->result.varies && i <= formula->result.node; i++) {
        const struct node *node = &formula->nodes[i];
        double operands[OPERANDS_MAX] = {0};

        for (size_t j = 0; j < operation_syntax[node->operation].operands; j++)
            operands[j] = results[node->operands[j]];
        if (node->operation == OP_NUMBER)
            result = node->number;
        else if (node->operation == OP_INPUT)
            result = values[node->operands[0]];
        else if (node->operation == OP_DURATION)
            result = duration_s;
        else
            result = calculate(node->operation, operands);
        results[i] = result;
    }
    return result;
}

double formula_evaluate(const struct formula *formula, const double *values, double duration_s)
{
    double results[FORMULA_TERMS_MAX];

    return evaluate_nodes(formula, values, duration_s, results);
}

/* A node's dimension, as powers of counts and of time, and what is known of its sign. */
struct analysis {
    int counts;
    int time;
    bool can_be_negative;
    int division;
};

static bool has_dimension(struct analysis analysis)
{
    return analysis.counts != 0 || analysis.time != 0;
}

static struct analysis analyse(const struct formula *formula, size_t index, const bool *is_level)
{
    const struct node *node = &formula->nodes[index];
    struct analysis operands[OPERANDS_MAX] = {0};
    struct analysis result = {.division = -1};

    for (size_t i = 0; i < operation_syntax[node->operation].operands; i++) {
        operands[i] = analyse(formula, node->operands[i], is_level);
        if (node->operation == OP_IF && i == 1)
            continue;
        /* A sum or a choice has the dimension of its first term that has one. */
        if (!has_dimension(result)) {
            result.counts = operands[i].counts;
            result.time = operands[i].time;
        }
        if (operands[i].can_be_negative)
            result.can_be_negative = true;
        if (result.division < 0)
            result.division = operands[i].division;
    }
    switch (node->operation) {
    case OP_NUMBER:
        result.can_be_negative = node->number < 0;
        break;
    case OP_INPUT:
        result.counts = is_level[node->operands[0]] ? 0 : 1;
        result.can_be_negative = is_level[node->operands[0]];
        break;
    case OP_DURATION:
        result.time = 1;
        break;
    case OP_MULTIPLY:
        result.counts = operands[0].counts + operands[1].counts;
        result.time = operands[0].time + operands[1].time;
        break;
    case OP_DIVIDE:
    case OP_RATIO_OR_ZERO:
        result.counts = operands[0].counts - operands[1].counts;
        result.time = operands[0].time - operands[1].time;
        if (operands[1].counts == 1 && operands[1].time == 0)
            result.division = (int)index;
        break;
    case OP_SUBTRACT:
    case OP_NEGATE:
        result.can_be_negative = true;
        break;
    case OP_MAX:
        result.can_be_negative = operands[0].can_be_negative && operands[1].can_be_negative;
        break;
    case OP_ADD:
    case OP_MIN:
    case OP_REMAINDER:
    case OP_IF:
        break;
    default:
        /* A comparison or a truth value is 0 or 1. */
        result = (struct analysis){.division = result.division};
    }
    return result;
}

struct formula_shape formula_shape(const struct formula *formula, const bool *is_level)
{
    struct analysis root = {.can_be_negative = formula->result.constant < 0, .division = -1};

    if (formula->result.varies)
        root = analyse(formula, formula->result.node, is_level);

    struct formula_shape shape = {FORMULA_RATIO, root.division, root.can_be_negative};

    if (root.counts + root.time == 1)
        shape.kind = FORMULA_AMOUNT;
    else if (root.counts == 1 && root.time == -1)
        shape.kind = FORMULA_RATE;
    return shape;
}

struct formula_share formula_share(const struct formula *formula, struct formula_shape shape,
                                   const double *values, double duration_s)
{
    static const double no_counts[FORMULA_INPUTS_MAX];
    double results[FORMULA_TERMS_MAX];
    double value = evaluate_nodes(formula, values, duration_s, results);
    struct formula_share share = {.sum = value * duration_s};

    if (shape.kind == FORMULA_AMOUNT) {
        /* A constant term must not be added once for each interval. */
        double constant = formula_evaluate(formula, no_counts, 0);

        share.sum = isnan(constant) ? value : value - constant;
    } else if (shape.kind == FORMULA_RATIO && shape.division < 0) {
        share.weight = duration_s;
    } else if (shape.kind == FORMULA_RATIO) {
        const uint16_t *operands = formula->nodes[shape.division].operands;

        share.weight = results[operands[1]];
        /* A plain quotient keeps its numerator even in an interval that adds nothing below. */
        share.sum =
            shape.division == formula->result.node ? results[operands[0]] : value * share.weight;
    }
    if (!isfinite(share.sum) || !(share.weight >= 0))
        return (struct formula_share){0};
    return share;
}
