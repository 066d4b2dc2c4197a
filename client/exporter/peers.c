#include "client/exporter/peers.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/macros.h"

#define MAX_PEERS 512
/* For connections that were accepted before others could be dropped. */
#define SPARE_CONNECTIONS 16
#define OWN_DESCRIPTORS 16
#define MAX_HELD_BYTES (32 << 20)
/* This many scrapers may be sent pages of any size. */
#define PROTECTED_SENDERS 4

void peers_init(struct peers *peers)
{
    const rlim_t reserved = SPARE_CONNECTIONS + OWN_DESCRIPTORS;
    struct rlimit descriptors;

    *peers = (struct peers){.limit = MAX_PEERS};
    TAILQ_INIT(&peers->queue);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 && descriptors.rlim_cur < MAX_PEERS + reserved)
        peers->limit =
            descriptors.rlim_cur > reserved ? (size_t)(descriptors.rlim_cur - reserved) : 1;
}

unsigned peers_accept_limit(const struct peers *peers)
{
    return (unsigned)peers->limit + SPARE_CONNECTIONS;
}

static void enqueue(struct peers *peers, struct peer *peer)
{
    TAILQ_INSERT_TAIL(&peers->queue, peer, link);
    peers->counts[peer->state]++;
    peers->held_bytes += peer->held_bytes;
}

static void dequeue(struct peers *peers, struct peer *peer)
{
    TAILQ_REMOVE(&peers->queue, peer, link);
    peers->counts[peer->state]--;
    peers->held_bytes -= peer->held_bytes;
}

struct peer *peers_add(struct peers *peers, struct MHD_Connection *connection)
{
    struct peer *peer = malloc(sizeof(*peer));

    if (!peer)
        return NULL;
    *peer = (struct peer){.connection = connection, .state = PEER_IDLE};
    enqueue(peers, peer);
    return peer;
}

void peers_remove(struct peers *peers, struct peer *peer)
{
    dequeue(peers, peer);
    free(peer);
}

void peers_set_state(struct peers *peers, struct peer *peer, enum peer_state state,
                     size_t held_bytes)
{
    if (peer->state == PEER_DROPPED)
        return;
    dequeue(peers, peer);
    peer->state = state;
    peer->held_bytes = held_bytes;
    enqueue(peers, peer);
}

struct peer *peers_next_waiting(const struct peers *peers)
{
    struct peer *peer = peers->counts[PEER_WAITING] ? TAILQ_FIRST(&peers->queue) : NULL;

    while (peer && peer->state != PEER_WAITING)
        peer = TAILQ_NEXT(peer, link);
    return peer;
}

/* libmicrohttpd has no call for this, but it closes a connection that it finds shut down. */
static void drop(struct peers *peers, struct peer *peer)
{
    shutdown(
        MHD_get_connection_info(peer->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        SHUT_RDWR);
    peers_set_state(peers, peer, PEER_DROPPED, 0);
}

static bool too_many(const struct peers *peers)
{
    return peers->counts[PEER_IDLE] + peers->counts[PEER_SENDING] > peers->limit;
}

static bool hold_too_much(const struct peers *peers)
{
    return peers->held_bytes > MAX_HELD_BYTES && peers->counts[PEER_SENDING] > PROTECTED_SENDERS;
}

void peers_drop_excess(struct peers *peers)
{
    struct peer *next = TAILQ_FIRST(&peers->queue);

    while (next && (too_many(peers) || hold_too_much(peers))) {
        struct peer *peer = next;

        next = TAILQ_NEXT(peer, link);
        if (peer->state == PEER_SENDING || (peer->state == PEER_IDLE && too_many(peers)))
            drop(peers, peer);
    }
}
