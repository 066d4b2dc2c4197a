#include "daemon/methods/served_session.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "daemon/methods/emit_reading.h"

#define INSTANCE_LENGTH 12

struct served_sessions {
    struct loop *loop;
    char instance[INSTANCE_LENGTH + 1];
    uint64_t opened;
    TAILQ_HEAD(, served_session) list;
};

struct served_session {
    struct served_sessions *all;
    struct session *session;
    enum { SERVED_OPENING, SERVED_OPEN, SERVED_CLOSING } state;
    /* NULL for a standing session, and once it is closing. */
    struct client *owner;
    /* NULL for a standing session. Referenced, since the session draws on its descriptors. */
    struct user *user;
    /* A JSON array of the names as they were asked for. */
    struct buffer events;
    struct readers readers;

    struct session_refresh last_refresh;
    struct job last_samples;
    /* The session.close that waits for the end, or NULL. */
    struct pending *closer;
    TAILQ_ENTRY(served_session) link;
    LIST_ENTRY(served_session) owner_link;
};

static struct served_session *served_new(struct served_sessions *all, const char *const *events,
                                         size_t event_count, struct error *error)
{
    struct served_session *served = calloc(1, sizeof(*served));

    if (!served)
        return error_no_memory(error);
    emit_texts(&served->events, NULL, events, event_count);
    if (served->events.failed) {
        buffer_free(&served->events);
        free(served);
        return error_no_memory(error);
    }
    served->all = all;
    TAILQ_INSERT_TAIL(&all->list, served, link);
    return served;
}

static void served_free(struct served_session *served)
{
    assert(LIST_EMPTY(&served->readers) && !served->owner);
    session_refresh_cancel(&served->last_refresh);
    job_stop(served->all->loop, &served->last_samples);
    session_close(served->session);
    if (served->closer)
        pending_settle(served->closer);
    if (served->user)
        user_unref(served->user);
    TAILQ_REMOVE(&served->all->list, served, link);
    buffer_free(&served->events);
    free(served);
}

static void send_last_sample(struct job *job)
{
    struct served_session *served = CONTAINER_OF(job, struct served_session, last_samples);

    if (LIST_EMPTY(&served->readers)) {
        served_free(served);
        return;
    }
    job_start(served->all->loop, job, send_last_sample);
    connection_resume(readers_finish_one(&served->readers));
}

static void on_last_refresh(struct session_refresh *refresh)
{
    send_last_sample(&CONTAINER_OF(refresh, struct served_session, last_refresh)->last_samples);
}

/* The last refresh does not wait for a user's next sweep: it comes only once for each opening. */
static void begin_closing(struct served_session *served)
{
    assert(served->state != SERVED_CLOSING);
    served->state = SERVED_CLOSING;
    if (served->owner)
        LIST_REMOVE(served, owner_link);
    served->owner = NULL;
    readers_interrupt(&served->readers);
    if (LIST_EMPTY(&served->readers))
        served_free(served);
    else
        session_refresh(served->session, &served->last_refresh, loop_now(served->all->loop),
                        on_last_refresh);
}

static bool reply_opened(struct call *call, const struct session *session, struct error *error)
{
    struct buffer *out = reply_begin(call);

    emit_text(out, "session", session_id(session));
    emit_unsupported(out, session_selection(session));
    if (session_isolated(session))
        emit_cpus(out, "isolated", session_isolated(session));
    return reply_end(call, error);
}

static void on_opened(void *context, struct session *session, const struct error *refusal)
{
    struct served_session *served = context;
    struct connection *connection = served->owner->connection;
    struct call *call = connection_call(connection);
    struct error error;

    if (!refusal && reply_opened(call, session, &error)) {
        served->state = SERVED_OPEN;
    } else {
        reply_error(call, refusal ? refusal : &error);
        begin_closing(served);
    }
    connection_resume(connection);
}

bool served_session_open(struct client *client, struct session_request *request,
                         const char *const *events, size_t event_count, size_t weight,
                         struct error *error)
{
    const struct services *services = client->services;
    struct served_sessions *all = services->served;
    struct user *user = connection_call(client->connection)->user;
    struct served_session *served = served_new(all, events, event_count, error);
    char id[INSTANCE_LENGTH + sizeof("-18446744073709551615")];

    if (!served) {
        selection_free(request->selection);
        return false;
    }
    snprintf(id, sizeof(id), "%s-%" PRIu64, all->instance, ++all->opened);
    request->id = id;
    request->client = (struct session_client){
        .uid = user_uid(user),
        .pid = client->pid,
        .sent_pidfds = request->client.sent_pidfds,
        .administrator = user_is_administrator(user),
        .fd_quota = user_fd_quota(user, scheduler_descriptor_budget(services->scheduler))};
    served->user = user_ref(user);
    served->session = session_open(services->sessions, request, on_opened, served, error);
    request->id = NULL;
    if (!served->session || !reader_new(client, &served->readers, served->session, weight, error)) {
        served_free(served);
        return false;
    }
    served->owner = client;
    LIST_INSERT_HEAD(&client->sessions, served, owner_link);
    return true;
}

static bool is_visible(const struct served_session *served, const struct user *user)
{
    return !served->user || served->user == user || user_is_administrator(user);
}

static struct served_session *lookup(struct served_sessions *all, const char *id)
{
    struct served_session *served;

    TAILQ_FOREACH (served, &all->list, link)
        if (served->state == SERVED_OPEN && strcmp(session_id(served->session), id) == 0)
            return served;
    return NULL;
}

struct served_session *served_session_find(struct client *client, const char *id,
                                           struct error *error)
{
    struct served_session *served = lookup(client->services->served, id);

    if (served && is_visible(served, connection_call(client->connection)->user))
        return served;
    error_set(
        error, ERROR_UNKNOWN_SESSION,
        "there is no session \"%.100s\"; `pmuctl status` and session.list show those that exist. "
        "A client's own session ends with its connection and with the daemon, so open it again",
        id);
    return NULL;
}

struct reader *served_session_reader(struct client *client, const char *id, struct error *error)
{
    struct reader *reader = reader_find(client, id);

    if (reader)
        return reader;

    struct served_session *served = served_session_find(client, id, error);

    if (!served)
        return NULL;
    return reader_new(client, &served->readers, served->session,
                      session_selection(served->session)->event_count, error);
}

bool served_session_close(struct served_session *served, struct client *client, struct error *error)
{
    const struct user *user = connection_call(client->connection)->user;
    const char *id = session_id(served->session);
    struct reader *own = reader_find(client, id);

    if (!served->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "\"%s\" is a standing session; remove it from the configuration and reload",
                    id);
    if (served->owner != client && !user_is_administrator(user))
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "session \"%s\" belongs to another connection; close it there", id);
    /* Whoever closes it needs no notification. */
    if (own)
        reader_free(own);
    pending_park(&client->pending, &served->closer);
    begin_closing(served);
    return true;
}

void served_sessions_close_owned(struct client *client)
{
    for (struct served_session *served = LIST_FIRST(&client->sessions), *next; served;
         served = next) {
        next = LIST_NEXT(served, owner_link);
        begin_closing(served);
    }
}

static struct served_session *lookup_standing(struct served_sessions *all, const char *id)
{
    struct served_session *served = lookup(all, id);

    return served && !served->user ? served : NULL;
}

bool served_add_standing(struct served_sessions *all, struct session *session,
                         const char *const *events, size_t event_count, struct error *error)
{
    struct served_session *older = lookup_standing(all, session_id(session));
    struct served_session *served = served_new(all, events, event_count, error);

    if (!served)
        return false;
    if (older && !session_continue(session, older->session, error)) {
        served_free(served);
        return false;
    }
    served->session = session;
    served->state = SERVED_OPEN;
    if (older) {
        readers_move(&older->readers, &served->readers, session);
        served_free(older);
    }
    return true;
}

const struct session *served_find_standing(struct served_sessions *all, const char *id)
{
    struct served_session *served = lookup_standing(all, id);

    return served ? served->session : NULL;
}

void served_remove_standing(struct served_sessions *all, const char *id)
{
    struct served_session *served = lookup_standing(all, id);

    if (served)
        begin_closing(served);
}

static void emit_tasks(struct buffer *out, const struct task_set *tasks)
{
    const char *key = tasks->threads ? "tid" : "pid";

    if (tasks->count == 1) {
        emit_integer(out, key, tasks->ids[0]);
    } else {
        emit_open(out, key, '[');
        for (size_t i = 0; i < tasks->count; i++)
            emit_integer(out, NULL, tasks->ids[i]);
        emit_close(out, ']');
    }
    if (tasks->on_exec)
        emit_bool(out, "on_exec", true);
    if (tasks->no_inherit)
        emit_bool(out, "inherit", false);
}

static void emit_served(struct buffer *out, const struct served_session *served)
{
    const struct session_target *target = session_target(served->session);

    emit_open(out, NULL, '{');
    emit_text(out, "session", session_id(served->session));
    if (served->user)
        emit_integer(out, "owner", user_uid(served->user));
    else
        emit_null(out, "owner");
    emit_open(out, "target", '{');
    if (target->cpus)
        emit_cpus(out, "cpus", target->cpus);
    if (target->tasks.count)
        emit_tasks(out, &target->tasks);
    if (target->processes)
        emit_bool(out, "processes", true);
    if (target->cgroup_count)
        emit_texts(out, "cgroup", target->cgroups, target->cgroup_count);
    emit_close(out, '}');
    emit_key(out, "events");
    buffer_append(out, served->events.data, served->events.length);
    emit_bool(out, "pinned", session_is_pinned(served->session));
    emit_close(out, '}');
}

void served_sessions_emit(const struct served_sessions *all, const struct user *user,
                          struct buffer *out)
{
    const struct served_session *served;

    TAILQ_FOREACH (served, &all->list, link)
        if (served->state == SERVED_OPEN && is_visible(served, user))
            emit_served(out, served);
}

size_t served_sessions_count(const struct served_sessions *all)
{
    const struct served_session *served;
    size_t count = 0;

    TAILQ_FOREACH (served, &all->list, link)
        if (served->state == SERVED_OPEN)
            count++;
    return count;
}

const char *served_sessions_instance(const struct served_sessions *all)
{
    return all->instance;
}

struct served_sessions *served_sessions_new(struct loop *loop, struct kernel *kernel,
                                            struct error *error)
{
    struct served_sessions *all = calloc(1, sizeof(*all));
    uint64_t bits = random_mix(kernel_random_seed(kernel) ^ kernel_wall_clock(kernel));

    if (!all)
        return error_no_memory(error);
    all->loop = loop;
    TAILQ_INIT(&all->list);
    snprintf(all->instance, sizeof(all->instance), "%0*" PRIx64, INSTANCE_LENGTH,
             bits >> (64 - 4 * INSTANCE_LENGTH));
    return all;
}

void served_sessions_free(struct served_sessions *all)
{
    if (!all)
        return;
    for (struct served_session *served = TAILQ_FIRST(&all->list), *next; served; served = next) {
        next = TAILQ_NEXT(served, link);
        served_free(served);
    }
    free(all);
}
