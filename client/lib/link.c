#include "client/lib/link.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_SIZE 16384

void link_close(struct link *link)
{
    /* Closing would not remove it from the set while a forked child has a copy. */
    if (link->fd >= 0 && link->poll_fd >= 0)
        epoll_ctl(link->poll_fd, EPOLL_CTL_DEL, link->fd, NULL);
    if (link->fd >= 0)
        close(link->fd);
    buffer_free(&link->output);
    framer_free(&link->input);
    *link = (struct link){.fd = -1, .poll_fd = link->poll_fd};
}

static bool report_lost(int cause, struct pmud_error *error)
{
    return FAILURE_ERRNO(error, PMUD_ERROR_DISCONNECTED, cause,
                         "the connection to pmud is lost, and its sessions with it: the daemon "
                         "stopped or restarted; connect and open them again");
}

/* If the peer is gone, the next read says so, after any last words that explain why. */
static void send_some(struct link *link)
{
    if (link->sent == link->output.length)
        return;

    ssize_t sent = send(link->fd, link->output.data + link->sent, link->output.length - link->sent,
                        MSG_DONTWAIT | MSG_NOSIGNAL);

    if (sent > 0)
        link->sent += (size_t)sent;
    if (link->sent == link->output.length || (sent < 0 && errno == EPIPE)) {
        buffer_truncate(&link->output, 0);
        link->sent = 0;
    }
}

static bool receive_some(struct link *link, struct pmud_error *error)
{
    char bytes[READ_SIZE];
    ssize_t length = recv(link->fd, bytes, sizeof(bytes), MSG_DONTWAIT);

    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (length <= 0)
        return report_lost(length < 0 ? errno : 0, error);
    if (!framer_feed(&link->input, bytes, (size_t)length))
        return FAILURE_MEMORY(error);
    return true;
}

bool link_is_ready(struct link *link)
{
    if (link->frame == FRAME_NONE)
        link->frame = framer_next(&link->input, MESSAGE_MAX_LENGTH, &link->line);
    return link->fd < 0 || link->frame != FRAME_NONE;
}

static bool wait_for_line(struct link *link, struct deadline deadline, struct pmud_error *error)
{
    if (link->fd < 0)
        return report_lost(0, error);
    for (send_some(link); !link_is_ready(link); send_some(link)) {
        struct pollfd watch = {link->fd, link->output.length ? POLLIN | POLLOUT : POLLIN, 0};
        int ready = poll(&watch, 1, deadline_left_ms(deadline));

        if (ready < 0 && errno != EINTR)
            return FAILURE_SYSTEM(error, "wait for the daemon");
        if (ready == 0)
            return FAILURE_TIMEOUT(error, deadline.timeout_ms);
        if ((watch.revents & ~POLLOUT) && !receive_some(link, error))
            return false;
    }
    if (link->frame == FRAME_TOO_LONG)
        return FAILURE_PROTOCOL(error, "a message of over 128 MiB");
    return true;
}

bool link_receive(struct link *link, struct deadline deadline, struct span *line,
                  struct pmud_error *error)
{
    struct pmud_error cause;

    if (wait_for_line(link, deadline, &cause)) {
        link->frame = FRAME_NONE;
        *line = span_trim(link->line);
        return true;
    }
    if (cause.code != PMUD_ERROR_TIMEOUT)
        link_close(link);
    if (error)
        *error = cause;
    return false;
}
