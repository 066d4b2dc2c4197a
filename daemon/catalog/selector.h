/*
 * A selection in the making. It looks up each name where that name was written, keeps one event for
 * each spelling, and follows the nesting of categories and metrics.
 */
#pragma once

#include "daemon/catalog/resolver.h"
#include "daemon/catalog/selection.h"

/* perf's deepest metric goes through 16 others. */
#define SELECTOR_DEPTH_MAX 32

/* A name, and what it stands for. */
struct member {
    /* With the suffix that its category or metric hands down to it. */
    char text[EVENT_NAME_MAX + EVENT_SUFFIX_SIZE];
    struct event_name name;
    /* A category or metric, if this has a name. */
    struct resolved_definition resolved;
    /* Otherwise, an index into the selection's events. */
    size_t event;
};

struct selector {
    struct resolver *resolver;
    struct selection *selection;
    struct error *error;
    /* The categories and metrics that are being expanded, outermost first. */
    const struct member *path[SELECTOR_DEPTH_MAX];
    size_t depth;
};

/* Looks up a name that the innermost of them holds. An event joins the selection. */
bool selector_add(struct selector *selector, const char *text, struct member *out);
/* The same, but an event only goes to `event`, to be cleared, and an unknown name is no failure. */
enum lookup selector_inspect(struct selector *selector, const char *text, struct member *out,
                             struct selected_event *event);

/* The member has to stay until it is left. After a failure within it, it need not be left. */
bool selector_enter(struct selector *selector, const struct member *member);
void selector_leave(struct selector *selector);
