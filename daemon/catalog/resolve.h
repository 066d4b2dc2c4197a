/* Decides what a name stands for. docs/events.md gives the order, and resolve.c keeps it. */
#pragma once

#include "daemon/catalog/provider.h"

/*
 * Finds a category or metric that comes before any event of its name. `outer` is the one in which
 * the name is written, or NULL. A prefix such as "builtin:" passes over the earlier scopes.
 */
enum lookup resolve_definition(struct resolver *resolver, const struct resolved_definition *outer,
                               const char *name, struct resolved_definition *out,
                               struct error *error);
/* Whether the name, in a request, would stand for another definition than this. */
bool is_hidden(const struct resolver *resolver, const char *name,
               const struct resolved_definition *resolved);
const char *scope_prefix(enum scope scope);

/*
 * Asks the providers. Fills in all of `event` but its name, or else `meaning`, which begins zeroed.
 * The event has to be cleared whatever the outcome.
 */
enum lookup resolve_name(struct resolver *resolver, enum scope scope, const struct event_name *name,
                         struct selected_event *event, struct resolved_definition *resolved,
                         struct error *error);
/* Sets ERROR_UNKNOWN_EVENT with the nearest names, and is false. */
bool fail_unknown_name(struct resolver *resolver, const char *name, struct error *error);
/* Visits every name of the or-ed `kinds` from `position` on, until the walk has a pause. */
bool walk_names(const struct name_walk *walk, unsigned kinds, struct list_position *position);
