/* The syntax of metrics. docs/metrics.md describes the language, and formula.h evaluates it. */
#pragma once

#include "base/error.h"

#define EXPRESSION_LENGTH_MAX 16384
#define EXPRESSION_DEPTH_MAX 64
#define OPERANDS_MAX 3

/* The two differ only in how they write a name. */
enum expression_syntax {
    /* {cpu/event=0x3c/} */
    SYNTAX_PMUD,
    /* cpu@event\=0x3c@ */
    SYNTAX_PERF,
};

enum operation {
    OP_NUMBER,
    /* These have a name and no operands. */
    OP_REFERENCE,
    OP_LITERAL,
    OP_RAW,
    OP_HAS_EVENT,
    OP_SOURCE_COUNT,
    OP_CPUID_MATCHES,
    /* A formula has these two instead. */
    OP_INPUT,
    OP_DURATION,

    OP_NEGATE,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_ADD,
    OP_SUBTRACT,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_GREATER,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_XOR,
    OP_OR,
    OP_MIN,
    OP_MAX,
    OP_RATIO_OR_ZERO,
    /* The first operand if the second is not 0, and otherwise the third. */
    OP_IF,
    OPERATION_COUNT,
};

/* How tightly an operation binds, loosest first. */
enum operator_precedence {
    PRECEDENCE_IF,
    PRECEDENCE_OR,
    PRECEDENCE_XOR,
    PRECEDENCE_AND,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_OPERAND,
};

struct operation_syntax {
    /* An operator's sign or a function's name, or NULL. */
    const char *spelling;
    enum operator_precedence precedence;
    unsigned operands;
};

extern const struct operation_syntax operation_syntax[OPERATION_COUNT];

struct expression_node {
    enum operation operation;
    /* Indexes of earlier nodes. */
    uint16_t operands[OPERANDS_MAX];
    double number;
    /* In pmud's spelling, whatever the syntax. A literal's is without its "#". */
    char *name;
};

/* A syntax tree, whose last node is the root. */
struct expression {
    struct expression_node *nodes;
    size_t count;
};

/* Fails with ERROR_INVALID or ERROR_LIMIT, and then leaves nothing to free. */
bool expression_parse(struct expression *out, const char *text, enum expression_syntax syntax,
                      struct error *error);
void expression_free(struct expression *expression);
