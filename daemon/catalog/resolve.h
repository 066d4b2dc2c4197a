/* Decides what a name stands for. docs/events.md gives the order, and resolve.c keeps it. */
#pragma once

#include "daemon/catalog/provider.h"

/* The category or metric that a name stands for, unless an event comes before it. */
const struct definition *resolve_definition(const struct resolver *resolver, const char *name);
/* Fills in all but the event's name. An unknown name fails with the names nearest to it. */
bool resolve_event(struct resolver *resolver, const struct event_name *name,
                   struct selected_event *out, struct error *error);
/* Visits every name of the or-ed `kinds`. */
bool walk_names(const struct name_walk *walk, unsigned kinds);
