/*
 * One client. It does one thing at a time: a request or a sample that must wait holds up the rest,
 * which keeps replies in order and lets a request rely on the one before it. Reads that arrived
 * together still share a sweep, because each asks only for counts newer than its arrival.
 *
 * More input is read only when all that was read is answered. Requests can therefore point into
 * it, and a client that floods, or does not take its replies, ends up waiting on its own socket.
 */
#pragma once

#include <sys/socket.h>

#include "daemon/rpc/message.h"
#include "daemon/rpc/outbox.h"
#include "daemon/rpc/user.h"
#include "daemon/rpc/wait.h"

struct connection {
    struct server *server;
    struct user *user;
    pid_t pid;
    int socket;
    uv_poll_t poll;
    int polled_events;

    struct framer input;
    /* When its latest bytes were read. */
    uint64_t arrival;
    /* Every whole line of it is answered. */
    bool hungry;
    bool input_ended;
    struct message message;
    /* Of the request being served. Empty for a notification. */
    struct span id;
    bool batch_opened;
    struct outbox output;
    /* What its buffers are charged to the user's account. */
    size_t memory;

    struct wait wait;
    LIST_HEAD(, view) views;
    size_t subscriptions;
    TAILQ_HEAD(, view) due_samples;
    /* Samples and messages alternate while both wait. */
    bool sampled_last;

    /* Nothing more can be sent. It closes at its next turn. */
    bool broken;
    bool closed;
    bool ready;
    TAILQ_ENTRY(connection) ready_link;
    LIST_ENTRY(connection) link;
};

/* Owns the socket unless it fails. */
bool connection_open(struct server *server, int socket, const struct ucred *peer,
                     struct error *error);
/* Ends all that it holds. It stays addressable until the loop's next turn. */
void connection_close(struct connection *connection);
/* Also tells the client and the log why. */
void connection_abort(struct connection *connection, const struct error *error);

/* Gives it a turn soon, and does nothing else. */
void connection_wake(struct connection *connection);
/* Carries on after a wait. That can close any connection and session, so call it last. */
void connection_resume(struct connection *connection);
