#include "client/lib/connection.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "client/lib/reply.h"
#include "proto/protocol.h"

/* Past this, calls are refused until samples are taken, since dropping one would lose counts. */
#define MAX_SAMPLE_BYTES ((size_t)16 << 20)

struct sample {
    STAILQ_ENTRY(sample) entry;
    size_t length;
    char text[];
};

static bool keep_sample(struct pmud *pmud, struct span line, struct pmud_error *error)
{
    struct sample *sample = malloc(sizeof(*sample) + line.length);

    if (!sample) {
        /* The agent must learn that counts are lost. */
        link_close(&pmud->link);
        return FAILURE_MEMORY(error);
    }
    sample->length = line.length;
    memcpy(sample->text, line.text, line.length);
    pmud->sample_bytes += line.length;
    STAILQ_INSERT_TAIL(&pmud->samples, sample, entry);
    return true;
}

/* The oldest, to free(). */
static struct sample *take_sample(struct pmud *pmud)
{
    struct sample *sample = STAILQ_FIRST(&pmud->samples);

    STAILQ_REMOVE_HEAD(&pmud->samples, entry);
    pmud->sample_bytes -= sample->length;
    return sample;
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

/* After a line that cannot be parsed, nobody knows what was lost with it. */
static bool parse(struct pmud *pmud, struct span line, struct message *message,
                  struct pmud_error *error)
{
    if (message_parse(message, line, error))
        return true;
    link_close(&pmud->link);
    return false;
}

/* Handles one message. Sets `reply` if it is one that somebody may still want. */
static bool receive(struct pmud *pmud, struct deadline deadline, struct message *reply,
                    struct pmud_error *error)
{
    struct span line;

    if (!link_receive(&pmud->link, deadline, &line, error))
        return false;

    enum reply_kind kind = reply_classify(line);

    if (kind == REPLY_TO_SUBSCRIPTION)
        return keep_sample(pmud, line, error);
    if (kind == REPLY_UNKNOWN_NOTIFICATION)
        return true;
    if (pmud->abandoned == 0)
        return parse(pmud, line, reply, error);
    pmud->abandoned--;
    return true;
}

static struct message await_reply(struct pmud *pmud, struct pmud_error *error)
{
    struct deadline deadline = deadline_in(pmud->timeout_ms);
    struct message reply = {0};

    while (receive(pmud, deadline, &reply, error) && !reply.json) {
        if (deadline_left_ms(deadline) == 0 && !link_is_ready(&pmud->link)) {
            (void)FAILURE_TIMEOUT(error, deadline.timeout_ms);
            break;
        }
    }
    if (!reply.json)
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
static void reject_stray(struct pmud *pmud, struct message *reply, struct pmud_error *error)
{
    reply_explain_stray(*reply, error);
    message_free(reply);
    link_close(&pmud->link);
}

struct message connection_exchange(struct pmud *pmud, struct request *request,
                                   struct pmud_error *error)
{
    struct message reply = {0};

    pmud->last_id += request->count;
    if (request_finish(request, error) && queue_request(pmud, &request->text, error))
        reply = await_reply(pmud, error);
    if (reply.json && !reply_answers(reply, request->first_id, request->count))
        reject_stray(pmud, &reply, error);
    buffer_free(&request->text);
    update_wakeup(pmud);
    return reply;
}

static bool await_sample(struct pmud *pmud, struct deadline deadline, struct pmud_error *error)
{
    struct message reply = {0};

    while (STAILQ_EMPTY(&pmud->samples)) {
        if (!receive(pmud, deadline, &reply, error))
            return false;
        if (reply.json) {
            reject_stray(pmud, &reply, error);
            return false;
        }
    }
    return true;
}

struct pmud_reading *pmud_next_sample(struct pmud *pmud, int timeout_ms, struct pmud_error *error)
{
    struct pmud_reading *reading = NULL;

    if (await_sample(pmud, deadline_in(timeout_ms), error)) {
        CLEANUP(free_pointer) struct sample *sample = take_sample(pmud);
        CLEANUP(message_free) struct message message = {0};

        if (parse(pmud, (struct span){sample->text, sample->length}, &message, error))
            reading = reply_sample(message, error);
    } else if (error && error->code == PMUD_ERROR_TIMEOUT) {
        (void)FAILURE(error, PMUD_ERROR_TIMEOUT, "no sample came in %d ms", timeout_ms);
    }
    update_wakeup(pmud);
    return reading;
}

static bool add_to_poll_set(const struct pmud *pmud, int fd, struct pmud_error *error)
{
    struct epoll_event event = {.events = EPOLLIN};

    if (fd >= 0 && epoll_ctl(pmud->link.poll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
        return FAILURE_SYSTEM(error, "watch the connection");
    return true;
}

static void close_wakeup(struct pmud *pmud)
{
    if (pmud->link.poll_fd >= 0)
        close(pmud->link.poll_fd);
    if (pmud->wake_fd >= 0)
        close(pmud->wake_fd);
    pmud->link.poll_fd = pmud->wake_fd = -1;
}

/* A set that replaces another takes its number, which the caller may have kept. */
static bool open_poll_set(struct link *link)
{
    int set = epoll_create1(EPOLL_CLOEXEC);

    if (set < 0)
        return false;
    if (link->poll_fd < 0) {
        link->poll_fd = set;
        return true;
    }

    int result = dup3(set, link->poll_fd, O_CLOEXEC);

    close(set);
    return result >= 0;
}

static bool open_wakeup(struct pmud *pmud, struct pmud_error *error)
{
    if (pmud->wake_fd >= 0)
        close(pmud->wake_fd);
    pmud->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pmud->wake_owner = getpid();
    pmud->awake = false;
    if (pmud->wake_fd < 0 || !open_poll_set(&pmud->link))
        (void)FAILURE_SYSTEM(error, "make a descriptor to poll");
    else if (add_to_poll_set(pmud, pmud->wake_fd, error) &&
             add_to_poll_set(pmud, pmud->link.fd, error))
        return true;
    close_wakeup(pmud);
    return false;
}

/*
 * A forked child that changed the epoll set would change its parent's. One whose parent has exited,
 * as in daemon(), keeps the set, which its event loop may be watching.
 */
static bool shares_wakeup(const struct pmud *pmud)
{
    if (pmud->link.poll_fd < 0 || pmud->wake_owner == getpid())
        return false;
    return kill(pmud->wake_owner, 0) == 0 || errno != ESRCH;
}

int pmud_fd(struct pmud *pmud, struct pmud_error *error)
{
    if (pmud->link.poll_fd < 0 || shares_wakeup(pmud))
        open_wakeup(pmud, error);
    update_wakeup(pmud);
    return pmud->link.poll_fd;
}

static void hang_up(struct pmud *pmud)
{
    link_close(&pmud->link);
    while (!STAILQ_EMPTY(&pmud->samples))
        free(take_sample(pmud));
    pmud->abandoned = 0;
}

bool pmud_reconnect(struct pmud *pmud, struct pmud_error *error)
{
    if (shares_wakeup(pmud) && !open_wakeup(pmud, error))
        return false;
    hang_up(pmud);
    if (link_open(&pmud->link, pmud->path, deadline_in(pmud->timeout_ms), error) &&
        pmud->link.poll_fd >= 0 && !add_to_poll_set(pmud, pmud->link.fd, error))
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
