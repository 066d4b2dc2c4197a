/* A metric's arithmetic: numbers, {names}, + - * / and parentheses. */
#pragma once

#include "base/error.h"

#define EXPRESSION_LENGTH_MAX 1024
#define EXPRESSION_DEPTH_MAX 32
#define EXPRESSION_INPUTS_MAX 16

struct expression;

/* Fails with ERROR_INVALID or ERROR_LIMIT. */
struct expression *expression_parse(const char *text, struct error *error);
void expression_free(struct expression *expression);

/* The distinct names, in the order in which they first appear. */
size_t expression_input_count(const struct expression *expression);
const char *expression_input(const struct expression *expression, size_t index);

/*
 * Finds the first {name} in a text: where the name starts and how long it is. Returns what follows
 * the closing brace, or NULL if there is none.
 */
const char *expression_find_name(const char *text, size_t *start, size_t *length);

/* `values` is parallel to the inputs. NaN after a division by zero or an overflow. */
double expression_evaluate(const struct expression *expression, const double *values);
