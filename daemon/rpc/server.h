/* Serves JSON-RPC on a listening socket. What the methods are is the service's business. */
#pragma once

#include "daemon/rpc/connection.h"

struct server;

/* `listener` stays the caller's. Clients wait in its backlog until server_start(). */
struct server *server_new(uv_loop_t *uv, struct loop *loop, struct users *users,
                          const struct service *service, int listener, struct error *error);
void server_start(struct server *server);
/* Closes every connection. The memory goes when libuv has closed the handles. */
void server_free(struct server *server);
