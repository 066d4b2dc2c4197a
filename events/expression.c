/* A recursive-descent parser that compiles to steps for a stack machine. */
#include "events/expression.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/array.h"

enum operation { PUSH_NUMBER, PUSH_INPUT, NEGATE, ADD, SUBTRACT, MULTIPLY, DIVIDE };

struct step {
    enum operation operation;
    unsigned input;
    double number;
};

struct expression {
    struct step *steps;
    size_t step_count;
    char *inputs[EXPRESSION_INPUTS_MAX];
    unsigned input_count;
};

struct parser {
    const char *text;
    const char *next;
    unsigned depth;
    struct expression *expression;
    struct error *error;
};

static bool parse_sum(struct parser *parser);

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return *parser->next;
}

static bool expected(struct parser *parser, const char *what)
{
    return FAIL(parser->error, ERROR_INVALID,
                "expected %s at character %d of \"%.200s\"; an expression looks like "
                "1000 * {cache-misses} / {instructions}",
                what, (int)(parser->next - parser->text) + 1, parser->text);
}

static bool emit(struct parser *parser, struct step step)
{
    struct expression *expression = parser->expression;

    if (!ARRAY_RESERVE(expression->steps, expression->step_count))
        return FAIL_MEMORY(parser->error);
    expression->steps[expression->step_count++] = step;
    return true;
}

static bool emit_input(struct parser *parser, const char *name, size_t length)
{
    struct expression *expression = parser->expression;
    unsigned index = 0;

    while (index < expression->input_count &&
           (strncmp(expression->inputs[index], name, length) != 0 ||
            expression->inputs[index][length]))
        index++;
    if (index == EXPRESSION_INPUTS_MAX)
        return FAIL(parser->error, ERROR_LIMIT, "a metric may use up to %d events",
                    EXPRESSION_INPUTS_MAX);
    if (index == expression->input_count) {
        expression->inputs[index] = strndup(name, length);
        if (!expression->inputs[index])
            return FAIL_MEMORY(parser->error);
        expression->input_count++;
    }
    return emit(parser, (struct step){PUSH_INPUT, .input = index});
}

const char *expression_find_name(const char *text, size_t *start, size_t *length)
{
    const char *name = strchr(text, '{');
    const char *close = name ? strpbrk(++name, "{}") : NULL;

    if (!close || *close != '}')
        return NULL;
    while (isspace((unsigned char)*name))
        name++;
    *start = (size_t)(name - text);
    *length = (size_t)(close - name);
    while (*length && isspace((unsigned char)name[*length - 1]))
        --*length;
    return close + 1;
}

static bool parse_input(struct parser *parser)
{
    const char *text = parser->next;
    size_t start;
    size_t length;
    const char *rest = expression_find_name(text, &start, &length);

    if (!rest || !length)
        return expected(parser, "an event's name between \"{\" and \"}\"");
    parser->next = rest;
    return emit_input(parser, text + start, length);
}

static bool parse_number(struct parser *parser)
{
    char *end;
    double number = strtod(parser->next, &end);

    if (end == parser->next || !isfinite(number))
        return expected(parser, "a finite number");
    parser->next = end;
    return emit(parser, (struct step){PUSH_NUMBER, .number = number});
}

static bool parse_operand(struct parser *parser)
{
    char first = peek(parser);

    if (first == '{')
        return parse_input(parser);
    if (isdigit((unsigned char)first) || first == '.')
        return parse_number(parser);
    if (first != '(' && first != '-')
        return expected(parser, "a number, \"(\" or an event in braces");
    if (++parser->depth > EXPRESSION_DEPTH_MAX)
        return FAIL(parser->error, ERROR_LIMIT, "an expression may nest up to %d levels deep",
                    EXPRESSION_DEPTH_MAX);
    parser->next++;
    if (first == '-') {
        if (!parse_operand(parser) || !emit(parser, (struct step){.operation = NEGATE}))
            return false;
    } else {
        if (!parse_sum(parser))
            return false;
        if (peek(parser) != ')')
            return expected(parser, "an operator or \")\"");
        parser->next++;
    }
    parser->depth--;
    return true;
}

static bool parse_product(struct parser *parser)
{
    bool parsed = parse_operand(parser);

    while (parsed && (peek(parser) == '*' || *parser->next == '/')) {
        struct step step = {.operation = *parser->next++ == '*' ? MULTIPLY : DIVIDE};

        parsed = parse_operand(parser) && emit(parser, step);
    }
    return parsed;
}

static bool parse_sum(struct parser *parser)
{
    bool parsed = parse_product(parser);

    while (parsed && (peek(parser) == '+' || *parser->next == '-')) {
        struct step step = {.operation = *parser->next++ == '+' ? ADD : SUBTRACT};

        parsed = parse_product(parser) && emit(parser, step);
    }
    return parsed;
}

static bool parse_whole(struct parser *parser)
{
    if (!parser->expression)
        return FAIL_MEMORY(parser->error);
    if (strnlen(parser->text, EXPRESSION_LENGTH_MAX + 1) > EXPRESSION_LENGTH_MAX)
        return FAIL(parser->error, ERROR_LIMIT, "an expression may be up to %d bytes long",
                    EXPRESSION_LENGTH_MAX);
    return parse_sum(parser) && (!peek(parser) || expected(parser, "an operator"));
}

struct expression *expression_parse(const char *text, struct error *error)
{
    struct parser parser = {text, text, 0, calloc(1, sizeof(struct expression)), error};

    if (parse_whole(&parser))
        return parser.expression;
    expression_free(parser.expression);
    return NULL;
}

void expression_free(struct expression *expression)
{
    if (!expression)
        return;
    for (size_t i = 0; i < expression->input_count; i++)
        free(expression->inputs[i]);
    free(expression->steps);
    free(expression);
}

size_t expression_input_count(const struct expression *expression)
{
    return expression->input_count;
}

const char *expression_input(const struct expression *expression, size_t index)
{
    return expression->inputs[index];
}

static double combine(enum operation operation, double left, double right)
{
    double result = NAN;

    if (operation == ADD)
        result = left + right;
    else if (operation == SUBTRACT)
        result = left - right;
    else if (operation == MULTIPLY)
        result = left * right;
    else if (right != 0)
        result = left / right;
    /* A later division would turn an infinity into a plausible 0. */
    return isfinite(result) ? result : NAN;
}

double expression_evaluate(const struct expression *expression, const double *values)
{
    /* Each level of nesting holds at most the left sides of a sum and of a product. */
    double stack[2 * (EXPRESSION_DEPTH_MAX + 1) + 2] = {0};
    double *top = stack;

    for (size_t i = 0; i < expression->step_count; i++) {
        const struct step *step = &expression->steps[i];

        if (step->operation == PUSH_NUMBER || step->operation == PUSH_INPUT) {
            *++top = step->operation == PUSH_INPUT ? values[step->input] : step->number;
        } else if (step->operation == NEGATE) {
            *top = -*top;
        } else {
            top--;
            *top = combine(step->operation, top[0], top[1]);
        }
    }
    return *top;
}
