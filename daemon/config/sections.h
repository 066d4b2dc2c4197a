/* Fills in a configuration from the file's sections, and holds them to their kinds' rules. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/config/source.h"

/* After a failure the configuration still has to be freed. */
bool sections_read(struct config *config, struct source *source);
