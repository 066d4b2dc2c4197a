/* Puts the configuration's names to the catalog. Messages begin with "PATH:LINE: ". */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/config/config.h"

/* Makes its tables, categories and metrics the catalog's. */
bool resolve_definitions(struct catalog *catalog, const struct config *config, struct error *error);
/* The same for a configuration that was in effect, after another has failed. */
bool resolve_restore(struct catalog *catalog, const struct config *config, struct error *error);
/* Logs a warning for missing tables, and for each of its metrics that can never have a value on
 * this machine. */
void resolve_warn(struct catalog *catalog, const struct config *config);
/* Also checks the session's cgroup patterns. */
struct selection *resolve_session(struct catalog *catalog, const struct config *config,
                                  const struct config_session *session, struct error *error);
/* Finds every mistake that does not depend on what the daemon may count, and warns. */
bool resolve_check(struct catalog *catalog, const struct config *config, struct error *error);

/* Puts the place before the error's message. Is false. */
bool error_locate(struct error *error, const struct config *config, unsigned line);

static inline const char *const *config_items(const struct config_list *list)
{
    return (const char *const *)list->items;
}
