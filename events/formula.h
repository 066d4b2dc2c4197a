/*
 * A metric that is ready to evaluate: arithmetic on its inputs' counts and on the duration. What an
 * expression's names mean is settled as it is added. Constants are folded, so a constant condition
 * never reaches its other branch. An operand may be used many times, which keeps a metric that
 * refers to others small.
 */
#pragma once

#include "base/buffer.h"
#include "events/expression.h"

#define FORMULA_INPUTS_MAX 128
/* Of the expressions that are added to one formula. */
#define FORMULA_TERMS_MAX 8192
#define FORMULA_DURATION "duration_time"

struct formula;

/* A constant, or a node of one formula. */
struct operand {
    bool varies;
    uint16_t node;
    double constant;
};

static inline struct operand operand_constant(double number)
{
    return (struct operand){.constant = number};
}

/* NULL when out of memory. */
struct formula *formula_new(void);
void formula_free(struct formula *formula);

/* Gives the meaning of a node that has a name. It may add to the formula. */
typedef bool formula_binder(void *context, const struct expression_node *node, struct operand *out,
                            struct error *error);

/* These fail with ERROR_LIMIT, and the first also with ERROR_INVALID or as `bind` does. */
bool formula_add_expression(struct formula *formula, const char *text,
                            enum expression_syntax syntax, formula_binder *bind, void *context,
                            struct operand *out, struct error *error);
/* Equal names are one input. */
bool formula_add_input(struct formula *formula, const char *name, struct operand *out,
                       struct error *error);
bool formula_add_duration(struct formula *formula, struct operand *out, struct error *error);
/* `left` becomes the result of an operation with two operands. */
bool formula_apply(struct formula *formula, enum operation operation, struct operand *left,
                   struct operand right, struct error *error);
void formula_set_result(struct formula *formula, struct operand result);

/* Reads what formula_write() wrote: every name but the duration is an input. */
struct formula *formula_parse(const char *text, struct error *error);
/* Appends it as one expression. False if that would pass the limits of an expression. */
bool formula_write(const struct formula *formula, struct buffer *out);

/* The inputs are in the order in which they were added. */
size_t formula_input_count(const struct formula *formula);
const char *formula_input(const struct formula *formula, size_t index);
/* How many terms went into it, which bounds its memory and the work of evaluating it. */
size_t formula_size(const struct formula *formula);
bool formulas_equal(const struct formula *first, const struct formula *second);

/* `values` is parallel to the inputs. NaN after a division by zero or an overflow. */
double formula_evaluate(const struct formula *formula, const double *values, double duration_s);

/* How a formula's values for several intervals, or targets, are combined. */
struct formula_shape {
    enum {
        /* Such as `a + b`: the values are added. */
        FORMULA_AMOUNT,
        /* An amount for each second: each value times its duration is added. */
        FORMULA_RATE,
        /* Any other: the values are averaged, by the weight of `division`, or else by duration. */
        FORMULA_RATIO,
    } kind;
    /* The outermost, then leftmost, node that divides by an amount of events, or -1. */
    int division;
    /* False if counts, which are never below 0, cannot make it so. */
    bool can_be_negative;
};

/* What one interval adds to the sum of a formula's values and, for a ratio, to their weight. */
struct formula_share {
    double sum;
    double weight;
};

/* For what formula_parse() gave. `is_level` says which inputs are present values and not counts. */
struct formula_shape formula_shape(const struct formula *formula, const bool *is_level);
/* Both are 0 for an interval in which it has no value. */
struct formula_share formula_share(const struct formula *formula, struct formula_shape shape,
                                   const double *values, double duration_s);
