/*
 * Composes and sends the daemon's messages. All share one buffer, so compose one at a time, within
 * one call from the loop. A reply is to the connection's present request, and is dropped if that is
 * a notification.
 */
#pragma once

#include "daemon/rpc/connection.h"
#include "daemon/rpc/emit.h"

/* Write the members of the result into the buffer, and then end it or reply with an error. */
struct buffer *reply_begin(struct connection *connection);
/* Returns false if it had to send an error instead. */
bool reply_end(struct connection *connection);
void reply_empty(struct connection *connection);
void reply_error(struct connection *connection, const struct error *error);
void reply_refusal(struct connection *connection, enum proto_code code, const char *message);

/* Write the members of the parameters. A notification that cannot be sent ends the connection. */
struct buffer *notification_begin(struct connection *connection, const char *method);
void notification_end(struct connection *connection);

/* An error with a null id, as a whole line. It needs no allocation. */
struct span compose_farewell(struct server *server, const struct error *error);
/* Allocates what that needs. */
bool reply_prepare(struct server *server);
