#include "daemon/rpc/send_queue.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>

#define HELD_BACK_MAX 16384
/* The most that one call copies into the socket, which bounds its time. */
#define SEND_MAX 262144

static struct span waiting(const struct send_queue *queue)
{
    return (struct span){buffer_text(&queue->bytes) + queue->sent,
                         queue->bytes.length - queue->sent};
}

/* Takes what was sent off the text. */
static void transmit(struct send_queue *queue, struct span *text)
{
    size_t length = text->length < SEND_MAX ? text->length : SEND_MAX;
    ssize_t sent = send(queue->socket, text->text, length, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent > 0) {
        queue->mid_line = text->text[sent - 1] != '\n';
        *text = (struct span){text->text + sent, text->length - (size_t)sent};
    } else if (sent < 0 && errno != EAGAIN && errno != EINTR) {
        queue->ended = true;
    }
    queue->blocked = text->length > 0;
}

void send_queue_flush(struct send_queue *queue)
{
    struct span rest = waiting(queue);

    if (rest.length && !queue->ended)
        transmit(queue, &rest);
    queue->sent = queue->bytes.length - rest.length;
    if (rest.length == 0)
        send_queue_free(queue);
}

static void enqueue(struct send_queue *queue, struct span text)
{
    struct span rest = waiting(queue);

    if (queue->sent > rest.length) {
        memmove(queue->bytes.data, rest.text, rest.length);
        buffer_truncate(&queue->bytes, rest.length);
        queue->sent = 0;
    }
    if (text.length)
        buffer_append(&queue->bytes, text.text, text.length);
    if (queue->bytes.failed)
        queue->ended = true;
}

void send_queue_put(struct send_queue *queue, struct span text, enum send_mode mode)
{
    size_t held = waiting(queue).length;

    if (queue->ended)
        return;
    if (queue->blocked || (mode == SEND_MORE && held + text.length < HELD_BACK_MAX)) {
        enqueue(queue, text);
    } else if (held) {
        enqueue(queue, text);
        send_queue_flush(queue);
    } else {
        transmit(queue, &text);
        enqueue(queue, text);
    }
}

void send_queue_end(struct send_queue *queue, struct span line)
{
    struct span rest = waiting(queue);
    const char *end = memchr(rest.text, '\n', rest.length < SEND_MAX ? rest.length : SEND_MAX);
    struct span line_end = {"\n", 1};
    int size = INT_MAX;

    /* The socket may be full. This doubles its room, on a kernel with the default settings. */
    setsockopt(queue->socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
    if (end)
        line_end = (struct span){rest.text, (size_t)(end + 1 - rest.text)};
    if (queue->mid_line)
        transmit(queue, &line_end);
    if (!queue->mid_line)
        transmit(queue, &line);
    queue->ended = true;
    send_queue_free(queue);
}

void send_queue_free(struct send_queue *queue)
{
    buffer_free(&queue->bytes);
    queue->sent = 0;
}
