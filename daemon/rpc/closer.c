/*
 * A closer is IDLE, or FILLED with descriptors, or RUNNING. It is the loop's unless it is running,
 * and its thread makes it idle again. One that got no thread stays filled, for the next try.
 */
#include "daemon/rpc/closer.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define CLOSERS 8
/* With two, one mistake does not cost a client its next request. */
#define CLOSERS_PER_USER 2

enum { CLOSER_IDLE, CLOSER_FILLED, CLOSER_RUNNING };

struct closer {
    atomic_int state;
    uid_t uid;
    size_t count;
    int fds[PROTO_PIDFDS_MAX];
};

/* Static, since a thread may outlast everything that the daemon frees. */
static struct closer closers[CLOSERS];

static void *close_all(void *context)
{
    struct closer *closer = context;

    while (closer->count)
        close(closer->fds[--closer->count]);
    closer->state = CLOSER_IDLE;
    return NULL;
}

void closer_start(struct closer *closer)
{
    pthread_t thread;

    if (closer->state != CLOSER_FILLED)
        return;
    closer->state = CLOSER_RUNNING;
    if (pthread_create(&thread, NULL, close_all, closer) == 0)
        pthread_detach(thread);
    else
        closer->state = CLOSER_FILLED;
}

struct closer *closer_find(uid_t uid)
{
    struct closer *idle = NULL;
    size_t taken = 0;

    for (struct closer *closer = closers; closer < closers + CLOSERS; closer++) {
        closer_start(closer);
        if (closer->state == CLOSER_IDLE)
            idle = closer;
        else if (closer->uid == uid)
            taken++;
    }
    if (!idle || taken >= CLOSERS_PER_USER)
        return NULL;
    idle->uid = uid;
    return idle;
}

void closer_add(struct closer *closer, int fd)
{
    assert(closer->state != CLOSER_RUNNING && closer->count < PROTO_PIDFDS_MAX);
    closer->fds[closer->count++] = fd;
    closer->state = CLOSER_FILLED;
}
