#include "daemon/rpc/outbox.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>

#define HELD_BACK_MAX 16384
/* The most that one call copies into the socket, which bounds its time. */
#define SEND_MAX 262144

static struct span waiting(const struct outbox *outbox)
{
    return (struct span){buffer_text(&outbox->queue) + outbox->sent,
                         outbox->queue.length - outbox->sent};
}

/* Takes what was sent off the text. */
static bool transmit(struct outbox *outbox, int socket, struct span *text)
{
    size_t length = text->length < SEND_MAX ? text->length : SEND_MAX;
    ssize_t sent = send(socket, text->text, length, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent > 0) {
        outbox->mid_line = text->text[sent - 1] != '\n';
        *text = (struct span){text->text + sent, text->length - (size_t)sent};
    }
    outbox->blocked = text->length > 0;
    return sent >= 0 || errno == EAGAIN || errno == EINTR;
}

bool outbox_flush(struct outbox *outbox, int socket)
{
    struct span rest = waiting(outbox);

    if (rest.length && !transmit(outbox, socket, &rest))
        return false;
    outbox->sent = outbox->queue.length - rest.length;
    if (rest.length == 0)
        outbox_free(outbox);
    return true;
}

static bool enqueue(struct outbox *outbox, struct span text)
{
    struct span rest = waiting(outbox);

    if (outbox->sent > rest.length) {
        memmove(outbox->queue.data, rest.text, rest.length);
        buffer_truncate(&outbox->queue, rest.length);
        outbox->sent = 0;
    }
    if (text.length)
        buffer_append(&outbox->queue, text.text, text.length);
    return !outbox->queue.failed;
}

bool outbox_put(struct outbox *outbox, int socket, struct span text, bool more)
{
    if (outbox->blocked || (more && waiting(outbox).length + text.length < HELD_BACK_MAX))
        return enqueue(outbox, text);
    if (waiting(outbox).length)
        return enqueue(outbox, text) && outbox_flush(outbox, socket);
    return transmit(outbox, socket, &text) && enqueue(outbox, text);
}

void outbox_farewell(struct outbox *outbox, int socket, struct span line)
{
    struct span rest = waiting(outbox);
    const char *end = memchr(rest.text, '\n', rest.length < SEND_MAX ? rest.length : SEND_MAX);
    struct span line_end = {"\n", 1};
    int size = INT_MAX;

    /* The socket may be full. This doubles its room, on a kernel with the default settings. */
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
    if (end)
        line_end = (struct span){rest.text, (size_t)(end + 1 - rest.text)};
    if (outbox->mid_line)
        transmit(outbox, socket, &line_end);
    if (!outbox->mid_line)
        transmit(outbox, socket, &line);
    outbox_free(outbox);
}

void outbox_free(struct outbox *outbox)
{
    buffer_free(&outbox->queue);
    outbox->sent = 0;
}
