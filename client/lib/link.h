/* Lines to and from the daemon's socket. A failure other than a timeout closes the link. */
#pragma once

#include "client/lib/deadline.h"
#include "client/lib/message.h"
#include "proto/framer.h"

struct link {
    /* Negative once closed. */
    int fd;
    /* An epoll set that watches it, or -1. It belongs to the connection. */
    int poll_fd;
    /* What link_receive() sends while it waits. */
    struct buffer output;
    size_t sent;
    /* Descriptors to go with the next bytes that are sent. They stay the caller's. */
    const int *passed;
    size_t passed_count;
    struct framer input;
    /* A line that link_is_ready() has found, and nobody has taken yet. */
    enum frame frame;
    struct span line;
};

bool link_open(struct link *link, const char *path, struct deadline deadline,
               struct pmud_error *error);
/* Also forgets all that was not yet sent or received. */
void link_close(struct link *link);
/* The next line, which lasts until the next receive. What has arrived is taken even if late. */
bool link_receive(struct link *link, struct deadline deadline, struct span *line,
                  struct pmud_error *error);
/* Whether link_receive() would return without the socket becoming readable. */
bool link_is_ready(struct link *link);
