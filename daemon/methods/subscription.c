#include "daemon/methods/subscription.h"

#include "daemon/methods/emit_reading.h"

static struct call *call_of(const struct subscription *subscription)
{
    return connection_call(subscription->client->connection);
}

bool subscription_is_active(const struct subscription *subscription)
{
    return subscription->session != NULL;
}

void subscription_pause(struct subscription *subscription)
{
    if (!subscription->session)
        return;
    timer_stop(subscription->client->services->loop, &subscription->timer);
    connection_cancel_push(subscription->client->connection, &subscription->push);
}

void subscription_stop(struct subscription *subscription)
{
    if (!subscription->client)
        return;
    subscription_pause(subscription);
    cursor_clear(&subscription->cursor, call_of(subscription)->user);
    if (subscription->session)
        connection_release(subscription->client->connection);
    subscription->session = NULL;
}

static void send_closed(struct subscription *subscription, const char *message)
{
    struct buffer *out = notification_begin(call_of(subscription), PROTO_SESSION_CLOSED);

    emit_text(out, "session", session_id(subscription->session));
    emit_text(out, "message", message);
    notification_end(call_of(subscription));
    subscription_stop(subscription);
}

static void on_tick(struct timer *timer)
{
    struct subscription *subscription = CONTAINER_OF(timer, struct subscription, timer);

    connection_push(subscription->client->connection, &subscription->push);
}

static void schedule(struct subscription *subscription)
{
    subscription_pause(subscription);
    timer_start(subscription->client->services->loop, &subscription->timer,
                subscription->tick + subscription->interval_ns, on_tick);
}

static const struct reading *compose_sample(struct subscription *subscription, struct error *error)
{
    const struct reading *reading =
        session_read(subscription->session, subscription->by, subscription->cursor.position, error);

    if (reading)
        emit_reading(notification_begin(call_of(subscription), PROTO_SESSION_SAMPLE), reading);
    return reading;
}

/* After a fault the next sample covers this one too. Past a limit, there will be no next one. */
static bool send_sample(void *context, struct call *call, struct error *error)
{
    struct subscription *subscription = context;

    if (subscription->session) {
        schedule(subscription);
        if (compose_sample(subscription, error) &&
            cursor_move(&subscription->cursor, subscription->session, call->user, error))
            notification_end(call);
        else if (error->kind == ERROR_FAULT)
            return false;
        else
            send_closed(subscription, error->message);
    }
    reply_empty(call);
    return true;
}

static void begin_sample(struct push *push, struct call *call)
{
    struct subscription *subscription = CONTAINER_OF(push, struct subscription, push);
    uint64_t behind = loop_now(call_services(call)->loop) - subscription->tick;

    subscription->tick += behind - behind % subscription->interval_ns;
    pending_refresh(&subscription->client->pending, subscription->session, subscription->tick,
                    send_sample, subscription);
}

bool subscription_start(struct subscription *subscription, struct client *client,
                        struct session *session, enum reading_by by, uint64_t interval_ns,
                        struct error *error)
{
    subscription->client = client;
    if (!session_check_by(session, by, error))
        return false;
    if (!subscription->session) {
        if (!session_read(session, READING_BY_TOTAL, NULL, error) ||
            !cursor_move(&subscription->cursor, session, call_of(subscription)->user, error))
            return false;
        connection_hold(client->connection);
    }
    subscription->session = session;
    subscription->by = by;
    subscription->interval_ns = interval_ns;
    subscription->tick = loop_now(client->services->loop);
    subscription->push.begin = begin_sample;
    schedule(subscription);
    return true;
}

void subscription_follow(struct subscription *subscription, struct session *session)
{
    struct error error;

    if (!subscription->session)
        return;
    subscription->session = session;
    if (!session_check_by(session, subscription->by, &error))
        send_closed(subscription,
                    "since a reload, the session counts no cgroups; subscribe with another `by`");
}

void subscription_finish(struct subscription *subscription)
{
    struct error error;

    if (!subscription->session)
        return;
    if (compose_sample(subscription, &error))
        notification_end(call_of(subscription));
    send_closed(subscription, "the session was closed, or removed from the configuration");
}
