/* Turns names into events, for this machine or for a model's tables. */
#pragma once

#include "daemon/catalog/explain.h"
#include "daemon/catalog/list.h"

struct catalog;

/*
 * `tables` is the folder where perf's tables are installed, or NULL, and has to outlive it. With a
 * `loop`, a job loads them, and whatever resolves names fails with ERROR_NOT_READY until it has.
 */
struct catalog *catalog_new(struct machine *machine, struct loop *loop, const char *tables,
                            struct error *error);
void catalog_free(struct catalog *catalog);
/* Takes perf's tables from this folder, or with NULL from the installed one again. */
bool catalog_choose_tables(struct catalog *catalog, const char *folder, struct error *error);
/* After ERROR_NOT_READY. Calls back when it is worth trying again. */
void catalog_await(struct catalog *catalog, struct table_waiter *waiter,
                   void (*ready)(struct table_waiter *waiter));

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

/* The same for those that it has taken before. It looks up no name, and so needs no table. */
bool catalog_restore(struct catalog *catalog, const struct catalog_definition *definitions,
                     size_t count, size_t *culprit, struct error *error);
/* Fails with ERROR_UNSUPPORTED and why, if one of those metrics can never have a value here. */
bool catalog_check_metric(struct catalog *catalog, const char *name, struct error *error);

/*
 * Visits the items of the or-ed `kinds` whose names hold `match`, or fit it if it is a glob.
 * `match` and `model` may be NULL, for everything and for this machine. Given a `position`, it does
 * a short step of the work from there, and is called again until that is finished.
 */
bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  struct list_position *position, catalog_visitor *visit, void *context,
                  struct error *error);

/* `model` may be NULL, for this machine. */
struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const struct catalog_request *request, struct error *error);
