/* What the methods keep for one connection. */
#pragma once

#include "daemon/methods/pending.h"
#include "daemon/methods/services.h"

struct client {
    struct services *services;
    struct connection *connection;
    /* 0 if it cannot be seen from the daemon's pid namespace. */
    pid_t pid;
    struct pending pending;
    /* An events.list that is under way: how far it is, its items so far, and their charge. */
    struct list_position list_position;
    struct buffer listed;
    size_t listed_memory;
    LIST_HEAD(, reader) readers;
    /* The sessions that it opened, which end with it. */
    LIST_HEAD(, served_session) sessions;
};

static inline struct services *call_services(const struct call *call)
{
    return ((struct client *)call->client)->services;
}
