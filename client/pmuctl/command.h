/* What every command is given, and its ways to reach the daemon. */
#pragma once

#include <jansson.h>

#include "client/pmuctl/child.h"
#include "client/pmuctl/options.h"
#include "client/pmuctl/table.h"

#define EXIT_USAGE 2
/* For calls that open no counters, so that a stuck daemon is reported soon. */
#define QUICK_TIMEOUT_MS 10000

struct context {
    struct options options;
    struct output output;
    /* NULL until context_connect(). */
    struct pmud *pmud;
    struct inherited_signals signals;
};

/* Each returns the exit status. */
int command_stat(struct context *context);
int command_read(struct context *context);
int command_top(struct context *context);
int command_list(struct context *context);
int command_explain(struct context *context);
int command_status(struct context *context);
int command_doctor(struct context *context);
int command_selftest(struct context *context);
int command_reserve(struct context *context);
int command_call(struct context *context);

bool context_connect(struct context *context);
/* Connects if need be. `params` may be NULL. The caller owns the result. */
json_t *context_call(struct context *context, const char *method, const json_t *params);
json_t *parse_result(const char *text);

/* A NULL `text` sets nothing. */
bool params_set(json_t *params, const char *name, const char *text);
bool params_append(json_t *list, const char *text, size_t length);

/* With --json, prints the result and returns true. */
bool context_print_json(struct context *context, const json_t *result);

/* A member's text, or "" if it has none. */
const char *member_text(const json_t *object, const char *name);
/* Appends a string, a number, or a list of them with `separator` between. */
void append_joined(struct buffer *out, const json_t *json, const char *separator);
/* Adds one of those as a cell. */
void table_add_member(struct table *table, const json_t *object, const char *name);

static inline int exit_status(bool succeeded)
{
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
