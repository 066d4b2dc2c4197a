/*
 * Keeps the standing sessions in step with the configuration. New and edited sessions are opened
 * beside the running ones, and only when all of them count does the new file take effect.
 *
 * A mistake in the file fails a load. So does a session that the machine refuses, such as a pinned
 * one that does not fit; but at the start, and for as long as it is not edited, such a session is
 * only logged and left out, so that the daemon can still serve the rest and explain itself.
 */
#pragma once

#include "daemon/config/config.h"
#include "daemon/methods/services.h"

struct standing;

/* Called from the loop. `error` is NULL if the configuration is in effect. */
typedef void standing_loaded(void *context, const struct error *error);

struct standing *standing_new(const struct services *services, standing_loaded *loaded,
                              void *context, struct error *error);
/*
 * Owns the configuration, also if it fails, and then nothing changes and `loaded` is not called.
 * Otherwise it replaces any load that is still under way.
 */
bool standing_load(struct standing *standing, struct config *config, struct error *error);
/* It leaves the sessions that are served open. */
void standing_free(struct standing *standing);
