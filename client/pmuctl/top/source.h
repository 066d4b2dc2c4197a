/* Where `top` gets its readings: a standing session or its own, across restarts of the daemon. */
#pragma once

#include "client/pmuctl/command.h"

struct source {
    struct context *context;
    /* The name of its own session, or NULL while it has none. */
    char *own;
    enum pmud_by by;
    bool disconnected;
};

/* Returns a first reading, whose span is not an interval, or NULL after a complaint. */
struct pmud_reading *source_start(struct source *source, struct context *context);
/* The counts since the previous call. */
struct pmud_reading *source_read(struct source *source, struct pmud_error *error);
/* The names that the session was opened with, which the caller owns, or NULL. */
json_t *source_requested(const struct source *source);
/* Goes on from CPUs to cores, packages and nodes. False if the rows are not of that kind. */
bool source_regroup(struct source *source);
void source_free(struct source *source);
