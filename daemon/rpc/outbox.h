/* What a client has not taken yet. It holds memory only while something waits. */
#pragma once

#include "proto/framer.h"

/* Zeroed, it is empty. */
struct outbox {
    struct buffer queue;
    size_t sent;
    /* The socket was full at the last try. */
    bool blocked;
    /* The client has the beginning of a line. */
    bool mid_line;
};

/* These return false if the client is gone, or bytes were lost for want of memory. */

/* Sends what fits and queues the rest. With `more`, a little may be held back for the next call. */
bool outbox_put(struct outbox *outbox, int socket, struct span text, bool more);
bool outbox_flush(struct outbox *outbox, int socket);

/* Drops the queue, and does its best to send a last line instead. */
void outbox_farewell(struct outbox *outbox, int socket, struct span line);
void outbox_free(struct outbox *outbox);
