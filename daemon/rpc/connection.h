/*
 * One client. It has one call at a time: a request or a sample that must wait holds up the rest,
 * which keeps replies in order and lets a request rely on the one before it. Reads that arrived
 * together still share a sweep, because each asks only for counts newer than its arrival.
 *
 * More input is read only when all that was read is answered. Requests can therefore point into
 * it, and a client that floods, or does not take its replies, ends up waiting on its own socket.
 */
#pragma once

#include "daemon/rpc/call.h"

struct connection;

/* What is served. */
struct service {
    /* Returns what a new connection's calls have as their `client`. `pid` is its peer's, or 0. */
    void *(*connect)(void *context, struct connection *connection, pid_t pid, struct error *error);
    /* Also cancels whatever the client's call waits for. */
    void (*disconnect)(void *client);
    /* Replies, or leaves the call open and follows its later reply with connection_resume(). */
    void (*dispatch)(struct call *call, const char *method);
    void *context;
};

/* All the connections of one server. */
struct connections;

struct connections *connections_new(uv_loop_t *uv, struct message_buffer *message_buffer,
                                    struct users *users, const struct service *service,
                                    struct error *error);
/* Closes them all. The memory goes when libuv has closed the handles. */
void connections_free(struct connections *set);
/* Serves the socket, or tells its client why not and closes it. */
void connections_add(struct connections *set, int socket);

struct call *connection_call(struct connection *connection);
/* Gives it a turn soon, and does nothing else. */
void connection_wake(struct connection *connection);
/* Has the open call's request dispatched again, at its next turn. */
void connection_repeat(struct connection *connection);
/* Carries on after a reply or a notification. That can close any connection, so call it last. */
void connection_resume(struct connection *connection);

/* Work that the daemon does for a client unasked, such as a sample. Zeroed, it is idle. */
struct push {
    /* Is given an open call, whose reply is dropped. */
    void (*begin)(struct push *push, struct call *call);
    bool queued;
    TAILQ_ENTRY(push) link;
};

/* Begins it at a turn when the client's socket has room. Pushes and requests alternate. */
void connection_push(struct connection *connection, struct push *push);
void connection_cancel_push(struct connection *connection, struct push *push);
/* While it is held, a client that has half-closed is kept for pushes to come. */
void connection_hold(struct connection *connection);
void connection_release(struct connection *connection);
