/* Turns names into events, for this machine or for a model's tables. */
#pragma once

#include "daemon/catalog/explain.h"
#include "daemon/catalog/list.h"

struct catalog;

struct catalog *catalog_new(struct machine *machine, struct error *error);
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

/*
 * Replaces the user's definitions with copies of these. On failure nothing changes, and `culprit`
 * is the index of the definition at fault.
 */
bool catalog_define(struct catalog *catalog, const struct catalog_definition *definitions,
                    size_t count, size_t *culprit, struct error *error);

/*
 * Visits the items of the or-ed `kinds` whose names hold `match`, or fit it if it is a glob.
 * `match` and `model` may be NULL, for everything and for this machine.
 */
bool catalog_list(struct catalog *catalog, const char *model, unsigned kinds, const char *match,
                  catalog_visitor *visit, void *context, struct error *error);

/* `model` may be NULL, for this machine. */
struct explanation *catalog_explain(struct catalog *catalog, const char *model,
                                    const char *const *names, size_t count, struct error *error);
