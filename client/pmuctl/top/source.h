/* Where `top` gets its readings: a standing session or its own, across restarts of the daemon. */
#pragma once

#include "client/pmuctl/command.h"

/* A cgroup that the user has opened. */
struct opened_cgroup {
    char *path;
    /* Its children, or its processes. */
    enum pmud_by by;
};

struct source {
    struct context *context;
    /* The name of its own session, or NULL while it has none. */
    char *own;
    enum pmud_by by;
    bool disconnected;
    /* The session that it began with, as session.list has it, or NULL. */
    json_t *listed;
    /* From the outermost. The last is shown in place of that session. */
    struct opened_cgroup *opened;
    size_t depth;
};

/* Returns a first reading, whose span is not an interval, or NULL after a complaint. */
struct pmud_reading *source_start(struct source *source, struct context *context);
/* The counts since the previous call. */
struct pmud_reading *source_read(struct source *source, struct pmud_error *error);
/* The names that the session was opened with, which the caller owns, or NULL. */
json_t *source_requested(const struct source *source);
/*
 * Goes on with a cgroup's processes, or with its children. Where it has no children, those are its
 * processes too. On failure nothing changes.
 */
bool source_open_cgroup(struct source *source, const char *path, enum pmud_by by,
                        struct pmud_error *error);
/* Leaves the innermost. */
void source_go_back(struct source *source);
/* The innermost, or NULL. */
const struct opened_cgroup *source_opened(const struct source *source);
/* Goes on from CPUs to cores, packages and nodes. False if the rows are not of that kind. */
bool source_regroup(struct source *source);
void source_free(struct source *source);
