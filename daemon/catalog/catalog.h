/* Turns names into events, for this machine or for a model's tables. */
#pragma once

#include "daemon/catalog/selection.h"

struct catalog;

struct catalog *catalog_new(struct kernel *kernel, struct machine *machine, struct error *error);
void catalog_free(struct catalog *catalog);

/*
 * Resolves names of events, categories and metrics for this machine. An event that the kernel
 * would refuse, or would accept and never count, gets a `reason`. The test opens behind that are
 * remembered, and disturb no running counter. Fails with ERROR_UNKNOWN_EVENT and near names,
 * ERROR_INVALID, ERROR_LIMIT, or ERROR_PERMISSION_DENIED and the remedy if the daemon may not
 * count.
 */
struct selection *catalog_select(struct catalog *catalog, const char *const *names, size_t count,
                                 struct error *error);

/* One of the user's own categories or metrics. */
struct catalog_definition {
    const char *name;
    /* A category has events, and a metric has an expression. */
    const char *const *events;
    size_t event_count;
    const char *expression;
};

/*
 * Replaces the user's definitions with copies of these. On failure nothing changes, and `culprit`
 * is the index of the definition at fault.
 */
bool catalog_define(struct catalog *catalog, const struct catalog_definition *definitions,
                    size_t count, size_t *culprit, struct error *error);

enum catalog_kind {
    CATALOG_EVENT = 1 << 0,
    CATALOG_CATEGORY = 1 << 1,
    CATALOG_METRIC = 1 << 2,
};

struct catalog_item {
    enum catalog_kind kind;
    const char *name;
    /* Another name for it, or NULL. */
    const char *alias;
    const char *description;
    /* Why it cannot be counted, or NULL. */
    const char *reason;
    const char *unit;
    /* A category's events or a metric's inputs. */
    const char *const *events;
    size_t event_count;
    const char *expression;
};

/* The item lasts only for the call. Returns false when out of memory. */
typedef bool catalog_visitor(void *context, const struct catalog_item *item);

/*
 * Visits the items of the or-ed `kinds` whose names hold `match`, or fit it if it is a glob.
 * `match` and `model` may be NULL, for everything and for this machine.
 */
bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  catalog_visitor *visit, void *context, struct error *error);

struct explained_group {
    const struct pmu *pmu;
    /* Indexes into the selection's events. */
    size_t *events;
    size_t event_count;
};

struct explanation {
    /* An unsupported event still has its parts here, if it has an encoding at all. */
    struct selection *selection;
    /* How the supported events would be grouped if nothing else were counted. */
    struct explained_group *groups;
    size_t group_count;
};

/* `model` may be NULL, for this machine. */
struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const char *const *names, size_t count, struct error *error);
void explanation_free(struct explanation *explanation);
/* The name of one counter, given as a mask with one bit: "0", "3", "cycle", "fixed1". */
const char *catalog_counter_name(counter_mask counter);
