#include "daemon/rpc/subscription.h"

#include "daemon/rpc/emit_reading.h"
#include "daemon/rpc/methods.h"
#include "daemon/rpc/params.h"
#include "daemon/rpc/reply.h"

static struct loop *loop_of(const struct view *view)
{
    return view->connection->server->services.loop;
}

static void suspend(struct view *view)
{
    timer_stop(loop_of(view), &view->subscription.timer);
    if (view->subscription.due)
        TAILQ_REMOVE(&view->connection->due_samples, view, subscription.due_link);
    view->subscription.due = false;
}

void subscription_make_due(struct view *view)
{
    suspend(view);
    view->subscription.due = true;
    TAILQ_INSERT_TAIL(&view->connection->due_samples, view, subscription.due_link);
    connection_wake(view->connection);
}

static void on_tick(struct timer *timer)
{
    subscription_make_due(CONTAINER_OF(timer, struct view, subscription.timer));
}

static void schedule(struct view *view)
{
    struct subscription *subscription = &view->subscription;

    suspend(view);
    timer_start(loop_of(view), &subscription->timer, subscription->tick + subscription->interval_ns,
                on_tick);
}

void subscription_end(struct view *view)
{
    if (!view->subscription.cursor)
        return;
    suspend(view);
    buffer_free(&view->subscription.last_sample);
    session_cursor_free(view->subscription.cursor);
    view->subscription.cursor = NULL;
    view->connection->subscriptions--;
}

static void send_closed(struct view *view, const char *message)
{
    struct connection *connection = view->connection;
    struct buffer *out = notification_begin(connection, PROTO_SESSION_CLOSED);

    emit_text(out, "session", view->id);
    emit_text(out, "message", message);
    if (view->entry)
        subscription_end(view);
    else
        view_free(view);
    notification_end(connection);
}

/* A reload may have given the session another target. */
static bool applies(const struct view *view)
{
    struct error error;

    return session_check_by(view->entry->session, view->subscription.by, &error);
}

void subscription_review(struct view *view)
{
    if (view->subscription.cursor && !applies(view))
        subscription_make_due(view);
}

static void send_sample(struct view *view)
{
    struct subscription *subscription = &view->subscription;
    struct session *session = view->entry->session;
    struct error error;

    if (!applies(view)) {
        send_closed(view,
                    "since a reload, the session counts no cgroups; subscribe with another `by`");
        return;
    }
    schedule(view);

    const struct reading *reading =
        session_read(session, subscription->by, subscription->cursor, subscription->cursor, &error);

    if (!reading) {
        SERVER_LOG(view->connection->server, "put off a sample: %s", error.message);
        return;
    }
    emit_reading(notification_begin(view->connection, PROTO_SESSION_SAMPLE), reading);
    notification_end(view->connection);
}

void subscription_keep_last_sample(struct view *view)
{
    struct subscription *subscription = &view->subscription;
    struct session *session = view->entry->session;
    struct error error;

    /* It cannot wait for the user's next sweep, and it comes only once for each opening. */
    session_refresh_at_once(session, loop_now(loop_of(view)));

    const struct reading *reading =
        session_read(session, subscription->by, subscription->cursor, NULL, &error);

    if (!reading)
        return;
    emit_open(&subscription->last_sample, NULL, '{');
    emit_reading(&subscription->last_sample, reading);
}

static void send_last_sample(struct view *view)
{
    struct connection *connection = view->connection;
    struct buffer *text = &view->subscription.last_sample;

    buffer_append(notification_begin(connection, PROTO_SESSION_SAMPLE), text->data + 1,
                  text->length - 1);
    buffer_free(text);
    subscription_make_due(view);
    notification_end(connection);
}

void subscription_sample(struct view *view)
{
    struct subscription *subscription = &view->subscription;

    suspend(view);
    if (subscription->last_sample.length && !subscription->last_sample.failed) {
        send_last_sample(view);
        return;
    }
    if (!view->entry) {
        send_closed(view, "the session was closed, or removed from the configuration");
        return;
    }

    uint64_t behind = loop_now(loop_of(view)) - subscription->tick;

    subscription->tick += behind - behind % subscription->interval_ns;
    view->connection->wait.for_sample = true;
    wait_for_counts(view, subscription->tick, send_sample);
}

/* Marks where the first sample begins. */
static bool set_cursor(struct view *view, struct error *error)
{
    struct session_cursor *cursor = session_cursor_new();

    if (!cursor)
        return FAIL_MEMORY(error);
    if (!session_read(view->entry->session, READING_BY_TOTAL, NULL, cursor, error)) {
        session_cursor_free(cursor);
        return false;
    }
    view->subscription.cursor = cursor;
    view->connection->subscriptions++;
    return true;
}

/* Subscribing again keeps the cursor, so that no count falls between the two. */
static void begin(struct view *view)
{
    struct error error;

    if (!view->subscription.cursor && !set_cursor(view, &error)) {
        reply_error(view->connection, &error);
        return;
    }
    view->subscription.tick = loop_now(loop_of(view));
    schedule(view);
    reply_empty(view->connection);
}

bool method_session_subscribe(struct connection *connection, json_t *params, struct error *error)
{
    const char *id = NULL;
    unsigned by = READING_BY_TOTAL;
    uint32_t interval_ms = 0;

    if (!param_text(params, "session", &id, error) ||
        !param_choice(params, "by", reading_by_names, &by, error) ||
        !param_number(params, "interval_ms", PROTO_INTERVAL_MS_MIN, PROTO_INTERVAL_MS_MAX,
                      &interval_ms, error))
        return false;

    struct view *view = view_get(connection, id, error);

    if (!view || !session_check_by(view->entry->session, by, error))
        return false;
    view->subscription.by = by;
    view->subscription.interval_ns = interval_ms * NS_PER_MS;
    wait_for_counts(view, connection->arrival, begin);
    return true;
}

bool method_session_unsubscribe(struct connection *connection, json_t *params, struct error *error)
{
    const char *id = NULL;

    if (!param_text(params, "session", &id, error) || !entry_find(connection->user, id, error))
        return false;

    struct view *view = view_find(connection, id);

    if (view)
        subscription_end(view);
    reply_empty(connection);
    return true;
}
