/* The sessions that are served, and who may see them. */
#pragma once

#include "daemon/rpc/connection.h"

struct entry {
    struct server *server;
    /* NULL until the caller of entry_new() sets it. The entry closes it. */
    struct session *session;
    /* NULL for a standing session. */
    struct connection *owner;
    /* Nobody sees it until it has opened. */
    bool listed;
    /* The names as they were asked for, in one allocation. */
    const char **events;
    size_t event_count;
    LIST_HEAD(, view) views;
    TAILQ_ENTRY(entry) link;
};

struct entry *entry_new(struct server *server, struct connection *owner, const char *const *events,
                        size_t event_count, struct error *error);
void entry_list(struct entry *entry);
/* Closes the session, and tells whoever waits for it or subscribes to it. */
void entry_close(struct entry *entry);

bool entry_is_visible(const struct entry *entry, const struct user *user);
/* A session that the user may not see fails in the same way as one that does not exist. */
struct entry *entry_find(const struct user *user, const char *id, struct error *error);
