/* What differs between two configurations. */
#pragma once

#include "daemon/config/config.h"

/* NULL if it has no session of that name. */
const struct config_session *config_find_session(const struct config *config, const char *name);
/* Whether `before` asks for the same under that name. */
bool config_has_same_session(const struct config *before, const struct config_session *session);
bool config_has_same_group(const struct config *before, const struct config *after);
