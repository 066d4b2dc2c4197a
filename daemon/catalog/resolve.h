/* Decides what a name stands for. docs/events.md gives the order, and resolve.c keeps it. */
#pragma once

#include "daemon/catalog/provider.h"

/*
 * Finds the category or metric that a name stands for, unless an event comes before it. A prefix
 * such as "builtin:" passes over the earlier scopes.
 */
bool resolve_definition(const struct resolver *resolver, enum scope scope, const char *name,
                        struct meaning *out);
/* Whether the name, in a request, would stand for another definition than this. */
bool is_hidden(const struct resolver *resolver, const char *name, const struct meaning *meaning);
const char *scope_prefix(enum scope scope);

/* Fills in all but the event's name. It has to be cleared whatever the outcome. */
enum lookup resolve_event(struct resolver *resolver, const struct event_name *name,
                          struct selected_event *out, struct error *error);
/* Sets ERROR_UNKNOWN_EVENT with the nearest names, and is false. */
bool fail_unknown_name(const struct resolver *resolver, const char *name, struct error *error);
/* Visits every name of the or-ed `kinds`. */
bool walk_names(const struct name_walk *walk, unsigned kinds);
