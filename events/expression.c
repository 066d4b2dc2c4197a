/* A recursive-descent parser. Each parse_ function leaves its result as the last node. */
#include "events/expression.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/array.h"

_Static_assert(EXPRESSION_LENGTH_MAX <= UINT16_MAX, "a node takes a byte of text or more");

const struct operation_syntax operation_syntax[OPERATION_COUNT] = {
    [OP_NUMBER] = {NULL, PRECEDENCE_OPERAND, 0},
    [OP_REFERENCE] = {NULL, PRECEDENCE_OPERAND, 0},
    [OP_LITERAL] = {NULL, PRECEDENCE_OPERAND, 0},
    [OP_RAW] = {"raw", PRECEDENCE_OPERAND, 0},
    [OP_HAS_EVENT] = {"has_event", PRECEDENCE_OPERAND, 0},
    [OP_SOURCE_COUNT] = {"source_count", PRECEDENCE_OPERAND, 0},
    [OP_CPUID_MATCHES] = {"strcmp_cpuid_str", PRECEDENCE_OPERAND, 0},
    [OP_INPUT] = {NULL, PRECEDENCE_OPERAND, 0},
    [OP_DURATION] = {NULL, PRECEDENCE_OPERAND, 0},
    [OP_NEGATE] = {NULL, PRECEDENCE_OPERAND, 1},
    [OP_MULTIPLY] = {"*", PRECEDENCE_PRODUCT, 2},
    [OP_DIVIDE] = {"/", PRECEDENCE_PRODUCT, 2},
    [OP_REMAINDER] = {"%", PRECEDENCE_PRODUCT, 2},
    [OP_ADD] = {"+", PRECEDENCE_SUM, 2},
    [OP_SUBTRACT] = {"-", PRECEDENCE_SUM, 2},
    [OP_AT_MOST] = {"<=", PRECEDENCE_COMPARISON, 2},
    [OP_AT_LEAST] = {">=", PRECEDENCE_COMPARISON, 2},
    [OP_LESS] = {"<", PRECEDENCE_COMPARISON, 2},
    [OP_GREATER] = {">", PRECEDENCE_COMPARISON, 2},
    [OP_EQUAL] = {"==", PRECEDENCE_COMPARISON, 2},
    [OP_UNEQUAL] = {"!=", PRECEDENCE_COMPARISON, 2},
    [OP_AND] = {"&", PRECEDENCE_AND, 2},
    [OP_XOR] = {"^", PRECEDENCE_XOR, 2},
    [OP_OR] = {"|", PRECEDENCE_OR, 2},
    [OP_MIN] = {"min", PRECEDENCE_OPERAND, 2},
    [OP_MAX] = {"max", PRECEDENCE_OPERAND, 2},
    [OP_RATIO_OR_ZERO] = {"d_ratio", PRECEDENCE_OPERAND, 2},
    [OP_IF] = {NULL, PRECEDENCE_IF, 3},
};

struct parser {
    const char *text;
    const char *next;
    enum expression_syntax syntax;
    unsigned depth;
    struct expression *out;
    struct error *error;
};

static bool parse_conditional(struct parser *parser);
static bool parse_operand(struct parser *parser);

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return *parser->next;
}

static bool expected(struct parser *parser, const char *what)
{
    return FAIL(parser->error, ERROR_INVALID, "expected %s at character %d of \"%.200s\"%s", what,
                (int)(parser->next - parser->text) + 1, parser->text,
                parser->syntax == SYNTAX_PMUD
                    ? "; an expression looks like 1000 * {cache-misses} / {instructions}"
                    : "");
}

/* Of a keyword, a literal, or a name as perf writes it. */
static size_t word_length(const char *text)
{
    for (size_t length = 0;; length++) {
        if (text[length] == '\\' && text[length + 1])
            length++;
        else if (!text[length] ||
                 !(isalnum((unsigned char)text[length]) || strchr("_.:@?", text[length])))
            return length;
    }
}

/* Steps over a sign, or over a whole word. */
static bool take(struct parser *parser, const char *token)
{
    size_t length = strlen(token);

    peek(parser);
    if (strncasecmp(parser->next, token, length) != 0)
        return false;
    if (isalpha((unsigned char)*token) && word_length(parser->next) != length)
        return false;
    parser->next += length;
    return true;
}

static bool require(struct parser *parser, const char *token, const char *what)
{
    return take(parser, token) || expected(parser, what);
}

/* Steps over the spelling of an operator of that precedence, or over a function's name. */
static bool take_operation(struct parser *parser, enum operator_precedence precedence,
                           enum operation *out)
{
    for (*out = OP_NUMBER; *out < OPERATION_COUNT; ++*out) {
        const struct operation_syntax *syntax = &operation_syntax[*out];

        if (syntax->spelling && syntax->precedence == precedence && take(parser, syntax->spelling))
            return true;
    }
    return false;
}

static uint16_t last_node(const struct parser *parser)
{
    return (uint16_t)(parser->out->count - 1);
}

static bool emit(struct parser *parser, struct expression_node node)
{
    if (!ARRAY_RESERVE(parser->out->nodes, parser->out->count))
        return FAIL_MEMORY(parser->error);
    parser->out->nodes[parser->out->count++] = node;
    return true;
}

/* Returns the node's copy of the name, or NULL. */
static char *emit_named(struct parser *parser, enum operation operation, const char *name,
                        size_t length)
{
    if (!emit(parser, (struct expression_node){.operation = operation}))
        return NULL;

    char *copy = strndup(name, length);

    parser->out->nodes[last_node(parser)].name = copy;
    return copy ? copy : error_no_memory(parser->error);
}

/* perf writes "@" for "/", and a backslash before what would be an operator. */
static bool parse_word(struct parser *parser, enum operation operation)
{
    size_t length = word_length(parser->next);

    if (!length)
        return expected(parser, "a name");

    char *name = emit_named(parser, operation, parser->next, length);

    if (!name)
        return false;
    for (const char *end = parser->next + length; parser->next < end; parser->next++) {
        if (*parser->next == '@')
            *name++ = '/';
        else if (*parser->next != '\\')
            *name++ = *parser->next;
    }
    *name = '\0';
    return true;
}

static bool parse_name(struct parser *parser, enum operation operation)
{
    char first = peek(parser);

    if (parser->syntax == SYNTAX_PERF || operation == OP_CPUID_MATCHES)
        return parse_word(parser, operation);
    if (first != '{')
        return expected(parser, "an event in braces");

    const char *name = parser->next + 1 + strspn(parser->next + 1, " \t\n\v\f\r");
    size_t length = strcspn(name, "{}");

    if (!length || name[length] != '}')
        return expected(parser, "an event's name between \"{\" and \"}\"");
    parser->next = name + length + 1;
    while (isspace((unsigned char)name[length - 1]))
        length--;
    /* In the configuration file, a "#" after a space would begin a comment. */
    if (operation == OP_REFERENCE && *name == '#')
        return emit_named(parser, OP_LITERAL, name + 1, length - 1);
    return emit_named(parser, operation, name, length);
}

static bool parse_number(struct parser *parser)
{
    char *end;
    double number = strtod(parser->next, &end);

    /* Some of perf's names begin with a digit. */
    if (parser->syntax == SYNTAX_PERF && word_length(end))
        return parse_name(parser, OP_REFERENCE);
    if (end == parser->next || !isfinite(number))
        return expected(parser, "a finite number");
    parser->next = end;
    return emit(parser, (struct expression_node){.operation = OP_NUMBER, .number = number});
}

static bool parse_nested(struct parser *parser, bool (*parse)(struct parser *parser))
{
    if (++parser->depth > EXPRESSION_DEPTH_MAX)
        return FAIL(parser->error, ERROR_LIMIT, "an expression may nest up to %d levels deep",
                    EXPRESSION_DEPTH_MAX);

    bool parsed = parse(parser);

    parser->depth--;
    return parsed;
}

static bool parse_arguments(struct parser *parser, enum operation function)
{
    struct expression_node node = {.operation = function};

    if (!require(parser, "(", "\"(\""))
        return false;
    if (!operation_syntax[function].operands)
        return parse_name(parser, function) && require(parser, ")", "\")\"");
    if (!parse_nested(parser, parse_conditional) || !require(parser, ",", "an operator or \",\""))
        return false;
    node.operands[0] = last_node(parser);
    if (!parse_nested(parser, parse_conditional) || !require(parser, ")", "an operator or \")\""))
        return false;
    node.operands[1] = last_node(parser);
    return emit(parser, node);
}

static bool parse_operand(struct parser *parser)
{
    char first = peek(parser);
    enum operation function;

    if (isdigit((unsigned char)first) || first == '.')
        return parse_number(parser);
    if (take(parser, "#"))
        return parse_word(parser, OP_LITERAL);
    if (take(parser, "("))
        return parse_nested(parser, parse_conditional) &&
               require(parser, ")", "an operator or \")\"");
    if (take(parser, "-"))
        return parse_nested(parser, parse_operand) &&
               emit(parser, (struct expression_node){OP_NEGATE, .operands = {last_node(parser)}});
    if (take_operation(parser, PRECEDENCE_OPERAND, &function))
        return parse_arguments(parser, function);
    if (parser->syntax == SYNTAX_PMUD && first != '{')
        return expected(parser, "a number, \"(\", a function or an event in braces");
    return parse_name(parser, OP_REFERENCE);
}

/* Operators of this precedence, which group from the left, over those that bind tighter. */
static bool parse_operators(struct parser *parser, enum operator_precedence precedence)
{
    struct expression_node node = {0};

    if (precedence == PRECEDENCE_OPERAND)
        return parse_operand(parser);
    if (!parse_operators(parser, precedence + 1))
        return false;
    while (take_operation(parser, precedence, &node.operation)) {
        node.operands[0] = last_node(parser);
        if (!parse_operators(parser, precedence + 1))
            return false;
        node.operands[1] = last_node(parser);
        if (!emit(parser, node))
            return false;
    }
    return true;
}

static bool parse_conditional(struct parser *parser)
{
    struct expression_node node = {.operation = OP_IF};

    if (!parse_operators(parser, PRECEDENCE_OR))
        return false;
    if (!take(parser, "if"))
        return true;
    node.operands[0] = last_node(parser);
    if (!parse_operators(parser, PRECEDENCE_OR) || !require(parser, "else", "\"else\""))
        return false;
    node.operands[1] = last_node(parser);
    if (!parse_nested(parser, parse_conditional))
        return false;
    node.operands[2] = last_node(parser);
    return emit(parser, node);
}

bool expression_parse(struct expression *out, const char *text, enum expression_syntax syntax,
                      struct error *error)
{
    struct parser parser = {text, text, syntax, 0, out, error};

    *out = (struct expression){0};
    if (strnlen(text, EXPRESSION_LENGTH_MAX + 1) > EXPRESSION_LENGTH_MAX)
        return FAIL(error, ERROR_LIMIT, "an expression may be up to %d bytes long",
                    EXPRESSION_LENGTH_MAX);
    if (parse_conditional(&parser)) {
        if (!peek(&parser))
            return true;
        expected(&parser, "an operator");
    }
    expression_free(out);
    return false;
}

void expression_free(struct expression *expression)
{
    for (size_t i = 0; i < expression->count; i++)
        free(expression->nodes[i].name);
    free(expression->nodes);
    *expression = (struct expression){0};
}
