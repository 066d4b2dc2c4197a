/*
 * The HTTP side. The first request for /metrics after each wait has a page made for it on the spot.
 * Any others are suspended, and share the next page. So every page is fresh, and however many
 * clients ask, a scrape waits for no more than two pages before its own.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct server;

/* Makes a page, which must last until the next call. */
typedef const struct buffer *page_maker(void *context);

/* Takes over the listening socket, also if it fails. */
struct server *server_new(int listener, page_maker *make_page, void *context, struct error *error);
void server_free(struct server *server);

/* Serves until `stop_fd` is readable. */
bool server_run(struct server *server, int stop_fd, struct error *error);
