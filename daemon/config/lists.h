/* Values that are lists. Commas and line breaks separate items, and empty items are dropped. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/config/source.h"

/* `line` is where the value begins. After a failure the list still has to be freed. */
bool list_parse_events(struct config_list *list, const struct source *source, unsigned line,
                       const char *value);
bool list_parse_cgroups(struct config_list *list, const struct source *source, unsigned line,
                        const char *value);
void list_free(struct config_list *list);
