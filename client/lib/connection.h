/* Pairs each request with its reply, and keeps the samples that arrive in between. */
#pragma once

#include <sys/queue.h>

#include "client/lib/link.h"
#include "client/lib/request.h"

struct pmud {
    char *path;
    int timeout_ms;
    struct link link;
    uint64_t last_id;
    /*
     * Replies still due to calls that timed out. They are counted, not recognised by id, because
     * the reply to a request that the daemon could not parse has none. Replies keep their order.
     */
    size_t abandoned;
    STAILQ_HEAD(, sample) samples;
    size_t sample_bytes;
    /*
     * An eventfd that shares the link's epoll set, or -1; both are made on demand. The socket alone
     * would stay silent about samples that a blocking call has already read.
     */
    int wake_fd;
    bool awake;
    /* The process that made those two. After a fork, parent and child share them. */
    pid_t wake_owner;
};

/*
 * Sends the request and frees it. Returns the message that answers it, to free: an error, a result
 * or a batch of them, whose text lasts until the next exchange. After a failure it is absent.
 */
struct message connection_exchange(struct pmud *pmud, struct request *request,
                                   struct pmud_error *error);
