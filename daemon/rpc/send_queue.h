/* What a client has not taken yet. It holds memory only while something waits. */
#pragma once

#include "proto/framer.h"

/* Zeroed but for its socket, it is empty. */
struct send_queue {
    int socket;
    struct buffer bytes;
    size_t sent;
    /* The socket was full at the last try. */
    bool blocked;
    /* The client has the beginning of a line. */
    bool mid_line;
    /* The client is gone, bytes were lost for want of memory, or the last line has been sent. */
    bool ended;
};

/* With SEND_MORE, a little may be held back for the next call. */
enum send_mode { SEND_NOW, SEND_MORE };

/* Sends what fits and queues the rest. */
void send_queue_put(struct send_queue *queue, struct span text, enum send_mode mode);
void send_queue_flush(struct send_queue *queue);
/* Drops what waits, and does its best to send a last line instead. */
void send_queue_end(struct send_queue *queue, struct span line);
void send_queue_free(struct send_queue *queue);
