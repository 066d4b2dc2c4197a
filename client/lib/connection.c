#include "client/lib/connection.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "client/lib/dial.h"
#include "client/lib/reply.h"
#include "proto/protocol.h"

/* Past this, calls are refused until the samples are taken, since dropping one would lose counts.
 */
#define MAX_SAMPLE_BYTES ((size_t)16 << 20)

struct sample {
    STAILQ_ENTRY(sample) entry;
    struct document *message;
};

static bool keep_sample(struct pmud *pmud, struct document *message, struct pmud_error *error)
{
    struct sample *sample = malloc(sizeof(*sample));

    if (!sample) {
        /* The agent must learn that counts are lost. */
        link_close(&pmud->link);
        return FAILURE_MEMORY(error);
    }
    sample->message = document_keep(message);
    pmud->sample_bytes += message->nodes->length;
    STAILQ_INSERT_TAIL(&pmud->samples, sample, entry);
    return true;
}

static struct document *take_sample(struct pmud *pmud)
{
    struct sample *sample = STAILQ_FIRST(&pmud->samples);
    struct document *message = sample->message;

    STAILQ_REMOVE_HEAD(&pmud->samples, entry);
    pmud->sample_bytes -= message->nodes->length;
    free(sample);
    return message;
}

static void update_wakeup(struct pmud *pmud)
{
    eventfd_t unused;

    if (pmud->wake_fd < 0)
        return;

    bool awake = !STAILQ_EMPTY(&pmud->samples) || link_is_ready(&pmud->link);

    if (awake && !pmud->awake)
        eventfd_write(pmud->wake_fd, 1);
    else if (!awake && pmud->awake)
        eventfd_read(pmud->wake_fd, &unused);
    pmud->awake = awake;
}

/* Handles one message. Sets `reply` if it is one that somebody may still want. */
static bool receive(struct pmud *pmud, struct deadline deadline, struct document **reply,
                    struct pmud_error *error)
{
    CLEANUP(release_document) struct document *message = link_receive(&pmud->link, deadline, error);

    if (!message)
        return false;
    if (reply_is_notification(message))
        return !reply_is_for_subscriber(message) || keep_sample(pmud, message, error);
    if (pmud->abandoned > 0)
        pmud->abandoned--;
    else
        *reply = document_keep(message);
    return true;
}

static struct document *await_reply(struct pmud *pmud, struct pmud_error *error)
{
    struct deadline deadline = deadline_in(pmud->timeout_ms);
    struct document *reply = NULL;

    while (receive(pmud, deadline, &reply, error) && !reply) {
        if (deadline_left_ms(deadline) == 0 && !link_is_ready(&pmud->link)) {
            (void)FAILURE_TIMEOUT(error, deadline.timeout_ms);
            break;
        }
    }
    if (!reply)
        pmud->abandoned++;
    return reply;
}

static bool queue_request(struct pmud *pmud, const struct buffer *text, struct pmud_error *error)
{
    struct buffer *output = &pmud->link.output;

    if (pmud->sample_bytes > MAX_SAMPLE_BYTES)
        return FAILURE(error, PMUD_ERROR_LIMIT,
                       "over 16 MiB of samples are waiting; take them with pmud_next_sample()");
    if (output->length > PROTO_MESSAGE_MAX)
        return FAILURE(error, PMUD_ERROR_TIMEOUT,
                       "pmud has stopped reading requests; if it is stuck, restart it");
    if (!buffer_reserve(output, text->length))
        return FAILURE_MEMORY(error);
    buffer_append(output, text->data, text->length);
    return true;
}

/* After a reply that belongs to no request, nothing on the connection can be trusted. */
static void reject_stray(struct pmud *pmud, struct document *reply, struct pmud_error *error)
{
    reply_explain_stray(reply, error);
    document_release(reply);
    link_close(&pmud->link);
}

struct document *connection_exchange(struct pmud *pmud, struct request *request,
                                     struct pmud_error *error)
{
    struct document *reply = NULL;

    pmud->last_id += request->count;
    if (request_finish(request, error) && queue_request(pmud, &request->text, error))
        reply = await_reply(pmud, error);
    if (reply && !reply_answers(reply, request->first_id, request->count)) {
        reject_stray(pmud, reply, error);
        reply = NULL;
    }
    buffer_free(&request->text);
    update_wakeup(pmud);
    return reply;
}

static bool await_sample(struct pmud *pmud, struct deadline deadline, struct pmud_error *error)
{
    struct document *reply = NULL;

    while (STAILQ_EMPTY(&pmud->samples)) {
        if (!receive(pmud, deadline, &reply, error))
            return false;
        if (reply) {
            reject_stray(pmud, reply, error);
            return false;
        }
    }
    return true;
}

struct pmud_reading *pmud_next_sample(struct pmud *pmud, int timeout_ms, struct pmud_error *error)
{
    struct pmud_reading *reading = NULL;

    if (await_sample(pmud, deadline_in(timeout_ms), error)) {
        CLEANUP(release_document) struct document *message = take_sample(pmud);

        reading = reply_sample(message, error);
    } else if (error && error->code == PMUD_ERROR_TIMEOUT) {
        (void)FAILURE(error, PMUD_ERROR_TIMEOUT, "no sample came in %d ms", timeout_ms);
    }
    update_wakeup(pmud);
    return reading;
}

static bool watch(const struct pmud *pmud, int fd, struct pmud_error *error)
{
    struct epoll_event event = {.events = EPOLLIN};

    return fd < 0 || epoll_ctl(pmud->link.poll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
           FAILURE_SYSTEM(error, "watch the connection");
}

static void close_wakeup(struct pmud *pmud)
{
    if (pmud->link.poll_fd >= 0)
        close(pmud->link.poll_fd);
    if (pmud->wake_fd >= 0)
        close(pmud->wake_fd);
    pmud->link.poll_fd = pmud->wake_fd = -1;
}

static bool open_wakeup(struct pmud *pmud, struct pmud_error *error)
{
    pmud->link.poll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (pmud->link.poll_fd >= 0)
        pmud->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (pmud->wake_fd < 0)
        return FAILURE_SYSTEM(error, "make a descriptor to poll");
    return watch(pmud, pmud->wake_fd, error) && watch(pmud, pmud->link.fd, error);
}

int pmud_fd(struct pmud *pmud, struct pmud_error *error)
{
    if (pmud->link.poll_fd < 0 && !open_wakeup(pmud, error))
        close_wakeup(pmud);
    update_wakeup(pmud);
    return pmud->link.poll_fd;
}

static void hang_up(struct pmud *pmud)
{
    link_close(&pmud->link);
    while (!STAILQ_EMPTY(&pmud->samples))
        document_release(take_sample(pmud));
    pmud->abandoned = 0;
}

bool pmud_reconnect(struct pmud *pmud, struct pmud_error *error)
{
    hang_up(pmud);
    pmud->link.fd = dial(pmud->path, deadline_in(pmud->timeout_ms), error);
    if (pmud->link.poll_fd >= 0 && !watch(pmud, pmud->link.fd, error))
        link_close(&pmud->link);
    update_wakeup(pmud);
    return pmud->link.fd >= 0;
}

const char *pmud_socket_path(const char *path)
{
    return proto_socket_path(path);
}

struct pmud *pmud_connect(const char *path, int timeout_ms, struct pmud_error *error)
{
    struct pmud *pmud = failure_if_null(malloc(sizeof(*pmud)), error);

    if (!pmud)
        return NULL;
    *pmud =
        (struct pmud){.timeout_ms = timeout_ms, .link = {.fd = -1, .poll_fd = -1}, .wake_fd = -1};
    STAILQ_INIT(&pmud->samples);
    pmud->path = failure_if_null(strdup(pmud_socket_path(path)), error);
    if (pmud->path && pmud_reconnect(pmud, error))
        return pmud;
    pmud_disconnect(pmud);
    return NULL;
}

void pmud_disconnect(struct pmud *pmud)
{
    if (!pmud)
        return;
    /* In this order, a forked child that disconnects leaves its parent's epoll set alone. */
    close_wakeup(pmud);
    hang_up(pmud);
    free(pmud->path);
    free(pmud);
}

void pmud_set_timeout(struct pmud *pmud, int timeout_ms)
{
    pmud->timeout_ms = timeout_ms;
}
