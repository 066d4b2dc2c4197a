/*
 * The HTTP side. A request for /metrics is suspended until the next page is made, and that page
 * answers all who wait. So every page is fresh, and a crowd or a stuck daemon delays a scrape by
 * one page at most.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct server;

/* Takes over the listening socket, also if it fails. */
struct server *server_new(int listener, struct error *error);
void server_free(struct server *server);

/* Wait until this descriptor is readable or the timeout (-1: none) has passed, then run. */
int server_descriptor(const struct server *server);
int server_timeout_ms(const struct server *server);
/* Does what needs no waiting. */
void server_run(struct server *server);

bool server_has_scrapes(const struct server *server);
/* Sends the page to the scrapes that wait. */
void server_answer(struct server *server, const struct buffer *page);
