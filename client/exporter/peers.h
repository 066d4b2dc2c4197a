/*
 * The HTTP connections, and which of them to drop.
 *
 * No connection ever times out, since a timer would wake an idle bridge and still let a crowd
 * block scrapes until it fires. Instead the stalest connections make way when there are too many,
 * or when too many bytes wait for clients that do not read.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

enum peer_state {
    /* Between requests, or in the middle of one. */
    PEER_IDLE,
    /* Suspended until the next page is made. */
    PEER_WAITING,
    PEER_SENDING,
    /* Shut down, and about to be closed. */
    PEER_DROPPED,
};

struct peer {
    struct MHD_Connection *connection;
    enum peer_state state;
    /* The size of the page that it is being sent. */
    size_t held_bytes;
    TAILQ_ENTRY(peer) link;
};

struct peers {
    /* From the longest unchanged to the latest changed. */
    TAILQ_HEAD(, peer) queue;
    size_t counts[PEER_DROPPED + 1];
    size_t held_bytes;
    size_t limit;
};

void peers_init(struct peers *peers);
/* How many connections libmicrohttpd must accept so that a new one always finds room. */
unsigned peers_accept_limit(const struct peers *peers);

/* NULL for want of memory. */
struct peer *peers_add(struct peers *peers, struct MHD_Connection *connection);
void peers_remove(struct peers *peers, struct peer *peer);
/* Also moves it to the end of the queue. A dropped peer stays dropped. */
void peers_set_state(struct peers *peers, struct peer *peer, enum peer_state state,
                     size_t held_bytes);
/* The peer that has waited longest for a page, or NULL. */
struct peer *peers_next_waiting(const struct peers *peers);
void peers_drop_excess(struct peers *peers);
