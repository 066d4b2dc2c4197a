/* The JSON-RPC service, as the rest of the daemon sees it. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/session/session.h"

/* The parts of the daemon that requests use. They must outlive the server. */
struct services {
    struct kernel *kernel;
    struct loop *loop;
    struct machine *machine;
    struct catalog *catalog;
    struct scheduler *scheduler;
    struct sessions *sessions;
};

struct server;

/* `listener` stays the caller's. Clients wait in its backlog until server_start(). */
struct server *server_new(uv_loop_t *uv, const struct services *services, int listener,
                          struct error *error);
void server_start(struct server *server);
/* Closes every connection and session. The memory goes when libuv has closed the handles. */
void server_free(struct server *server);

/*
 * Serves an open session as a standing one, and owns it unless this fails. If one of that id is
 * served already, this one takes over its counts, readers and subscribers. `events` are the names
 * as they were asked for.
 */
bool server_add_standing(struct server *server, struct session *session, const char *const *events,
                         size_t event_count, struct error *error);
/* NULL if there is none. */
const struct session *server_find_standing(struct server *server, const char *id);
/* Accepts an id that is not served. */
void server_remove_standing(struct server *server, const char *id);
