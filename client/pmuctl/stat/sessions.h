/* A plan's sessions, while they are open. */
#pragma once

#include "client/pmuctl/stat/plan.h"

/* Set the context, and zero the rest. */
struct sessions {
    struct context *context;
    /* Parallel arrays, as pmud_read_many() takes the queries. */
    struct pmud_query *queries;
    struct placement *placements;
    size_t count;
};

enum since { SINCE_OPEN, SINCE_LAST };

/* `command` is the pid of a command that waits for its exec, if that is the target, or else 0. */
bool sessions_open(struct sessions *sessions, const struct plan *plan, pid_t command);
/* Reads them all in one sweep. With NULL for `results`, it only starts a new window. */
bool sessions_read(struct sessions *sessions, enum since since, unsigned run,
                   struct results *results);
bool sessions_close(struct sessions *sessions);
/* Leaves the closing to the end of the connection, which is quicker. */
void sessions_free(struct sessions *sessions);
