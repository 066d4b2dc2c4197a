/* Turns names into events, for this machine or for a model's tables. */
#pragma once

#include "daemon/catalog/explain.h"
#include "daemon/catalog/list.h"

struct catalog;

struct catalog *catalog_new(struct machine *machine, struct error *error);
void catalog_free(struct catalog *catalog);

struct catalog_request {
    /* Of events, categories and metrics. */
    const char *const *names;
    size_t count;
    /* Metrics that exist for this request alone. They are selected without being named. */
    const struct catalog_definition *metrics;
    size_t metric_count;
    struct catalog_target target;
};

/*
 * Resolves names of events, categories and metrics for this machine. An event that the kernel
 * would refuse, or would accept and never count, gets a `reason`. The test opens behind that are
 * remembered, and disturb no running counter. Fails with ERROR_UNKNOWN_EVENT and near names,
 * ERROR_INVALID, ERROR_LIMIT, or ERROR_PERMISSION_DENIED and the remedy if the daemon may not
 * count.
 */
struct selection *catalog_select(struct catalog *catalog, const struct catalog_request *request,
                                 struct error *error);

/*
 * Replaces the user's definitions with copies of these. On failure nothing changes, and `culprit`
 * is the index of the definition at fault.
 */
bool catalog_define(struct catalog *catalog, const struct catalog_definition *definitions,
                    size_t count, size_t *culprit, struct error *error);

/* Fails with ERROR_UNSUPPORTED and why, if one of those metrics can never have a value here. */
bool catalog_check_metric(struct catalog *catalog, const char *name, struct error *error);

/*
 * Visits the items of the or-ed `kinds` whose names hold `match`, or fit it if it is a glob.
 * `match` and `model` may be NULL, for everything and for this machine.
 */
bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  catalog_visitor *visit, void *context, struct error *error);

/* `model` may be NULL, for this machine. */
struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const struct catalog_request *request, struct error *error);
