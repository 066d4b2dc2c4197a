/*
 * The sessions that one run of `stat` needs. Mostly that is one. A session has one target and one
 * list of events, so there are more for events with cgroups of their own, for cgroups inside one
 * another, for --per-thread, for pinned events, and for what belongs to no process, such as energy.
 */
#pragma once

#include "client/pmuctl/command.h"
#include "client/pmuctl/stat/request.h"

struct planned_session {
    struct strings events, cgroups;
    bool pinned;
    /* It counts every CPU, whatever the options' target is. */
    bool system_wide;
    enum pmud_by by;
    struct placement placement;
};

struct plan {
    struct planned_session *sessions;
    size_t count;
};

/* Fills a zeroed plan for these items, which need not be the request's own. */
bool plan_make(struct plan *plan, struct context *context, const struct request *request,
               const struct request_item *items, size_t item_count);
void plan_free(struct plan *plan);

/* The result of events.explain, which the caller owns. */
json_t *plan_explain(struct context *context, const struct strings *names);
/* How to ask again for an event that an explanation has under this name. */
const char *plan_spelling(const json_t *explanation, const char *name);
