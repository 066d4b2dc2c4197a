#include "daemon/methods/reader.h"

#include "daemon/methods/emit_reading.h"

struct reader {
    struct client *client;
    struct session *session;
    bool closing;
    struct cursor last_read;
    struct subscription subscription;
    /* The parameters of the request that waits. */
    enum reading_by by;
    enum since since;
    uint64_t interval_ns;
    /* What the user's quota is charged. */
    size_t sessions;
    size_t events;
    LIST_ENTRY(reader) client_link;
    LIST_ENTRY(reader) session_link;
};

static struct call *call_of(const struct reader *reader)
{
    return connection_call(reader->client->connection);
}

struct reader *reader_new(struct client *client, struct readers *readers, struct session *session,
                          size_t events, struct error *error)
{
    struct quota *quota = user_quota(connection_call(client->connection)->user);

    if (!quota_check(quota, RESOURCE_SESSIONS, 1, error) ||
        !quota_check(quota, RESOURCE_EVENTS, events, error))
        return NULL;

    struct reader *reader = malloc(sizeof(*reader));

    if (!reader)
        return error_no_memory(error);
    *reader = (struct reader){.client = client, .session = session};
    quota_charge(quota, RESOURCE_SESSIONS, &reader->sessions, 1);
    quota_charge(quota, RESOURCE_EVENTS, &reader->events, events);
    LIST_INSERT_HEAD(&client->readers, reader, client_link);
    LIST_INSERT_HEAD(readers, reader, session_link);
    return reader;
}

struct reader *reader_find(struct client *client, const char *id)
{
    struct reader *reader;

    LIST_FOREACH (reader, &client->readers, client_link)
        if (!reader->closing && strcmp(session_id(reader->session), id) == 0)
            return reader;
    return NULL;
}

void reader_free(struct reader *reader)
{
    struct user *user = call_of(reader)->user;

    subscription_stop(&reader->subscription);
    cursor_clear(&reader->last_read, user);
    quota_charge(user_quota(user), RESOURCE_SESSIONS, &reader->sessions, 0);
    quota_charge(user_quota(user), RESOURCE_EVENTS, &reader->events, 0);
    LIST_REMOVE(reader, client_link);
    LIST_REMOVE(reader, session_link);
    free(reader);
}

/* The cursor moves only once the reply is sure to go out, so a refused read loses no window. */
static bool send_reading(void *context, struct call *call, struct error *error)
{
    struct reader *reader = context;
    const struct session_cursor *since =
        reader->since == SINCE_LAST ? reader->last_read.position : NULL;
    const struct reading *reading = session_read(reader->session, reader->by, since, error);

    if (!reading)
        return false;
    emit_reading(reply_begin(call), reading);
    if (!reply_check(call, error) ||
        !cursor_move(&reader->last_read, reader->session, call->user, error))
        return false;
    return reply_end(call, error);
}

bool reader_read(struct reader *reader, enum reading_by by, enum since since, uint64_t max_age_ns,
                 struct error *error)
{
    uint64_t not_before = call_of(reader)->arrival;
    uint64_t oldest = excess(not_before, max_age_ns);

    if (!session_check_by(reader->session, by, error))
        return false;
    if (max_age_ns && session_is_of_one_moment(reader->session, oldest))
        not_before = oldest;
    reader->by = by;
    reader->since = since;
    pending_refresh(&reader->client->pending, reader->session, not_before, send_reading, reader);
    return true;
}

static bool start_subscription(void *context, struct call *call, struct error *error)
{
    struct reader *reader = context;

    if (!subscription_start(&reader->subscription, reader->client, reader->session, reader->by,
                            reader->interval_ns, error))
        return false;
    reply_empty(call);
    return true;
}

bool reader_subscribe(struct reader *reader, enum reading_by by, uint64_t interval_ns,
                      struct error *error)
{
    if (!session_check_by(reader->session, by, error))
        return false;
    reader->by = by;
    reader->interval_ns = interval_ns;
    pending_refresh(&reader->client->pending, reader->session, call_of(reader)->arrival,
                    start_subscription, reader);
    return true;
}

void reader_unsubscribe(struct reader *reader)
{
    subscription_stop(&reader->subscription);
}

void readers_move(struct readers *from, struct readers *to, struct session *session)
{
    while (!LIST_EMPTY(from)) {
        struct reader *reader = LIST_FIRST(from);

        LIST_REMOVE(reader, session_link);
        LIST_INSERT_HEAD(to, reader, session_link);
        pending_follow(&reader->client->pending, reader->session, session);
        subscription_follow(&reader->subscription, session);
        reader->session = session;
    }
}

void readers_interrupt(struct readers *readers)
{
    for (struct reader *reader = LIST_FIRST(readers), *next; reader; reader = next) {
        next = LIST_NEXT(reader, session_link);
        reader->closing = true;
        pending_interrupt(&reader->client->pending, reader->session);
        if (subscription_is_active(&reader->subscription))
            subscription_pause(&reader->subscription);
        else
            reader_free(reader);
    }
}

struct connection *readers_finish_one(struct readers *readers)
{
    struct reader *reader = LIST_FIRST(readers);
    struct connection *connection = reader->client->connection;

    subscription_finish(&reader->subscription);
    reader_free(reader);
    return connection;
}
