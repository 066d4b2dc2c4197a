#include "daemon/rpc/view.h"

#include "daemon/rpc/reply.h"
#include "daemon/rpc/subscription.h"

struct view *view_new(struct connection *connection, struct entry *entry, const char *id,
                      size_t events, struct error *error)
{
    struct account *account = connection->user->account;

    if (!account_check(account, RESOURCE_SESSIONS, 1, error) ||
        !account_check(account, RESOURCE_EVENTS, events, error))
        return NULL;

    struct view *view = malloc(sizeof(*view) + strlen(id) + 1);
    struct session_cursor *cursor = view ? session_cursor_new() : NULL;

    if (!cursor) {
        free(view);
        error_set(error, ERROR_FAULT, "out of memory");
        return NULL;
    }
    *view = (struct view){
        .connection = connection, .entry = entry, .last_read = cursor, .events = events};
    memcpy(view->id, id, strlen(id) + 1);
    account_add(account, RESOURCE_SESSIONS, 1);
    account_add(account, RESOURCE_EVENTS, events);
    LIST_INSERT_HEAD(&connection->views, view, connection_link);
    LIST_INSERT_HEAD(&entry->views, view, entry_link);
    return view;
}

struct view *view_find(struct connection *connection, const char *id)
{
    struct view *view;

    LIST_FOREACH (view, &connection->views, connection_link)
        if (view->entry && strcmp(view->id, id) == 0)
            break;
    return view;
}

struct view *view_get(struct connection *connection, const char *id, struct error *error)
{
    struct view *view = view_find(connection, id);

    if (view)
        return view;

    struct entry *entry = entry_find(connection->user, id, error);

    if (!entry)
        return NULL;
    return view_new(connection, entry, id, session_selection(entry->session)->event_count, error);
}

void view_free(struct view *view)
{
    struct account *account = view->connection->user->account;

    subscription_end(view);
    account_subtract(account, RESOURCE_SESSIONS, 1);
    account_subtract(account, RESOURCE_EVENTS, view->events);
    if (view->entry)
        LIST_REMOVE(view, entry_link);
    LIST_REMOVE(view, connection_link);
    session_cursor_free(view->last_read);
    free(view);
}

void views_close(struct connection *connection)
{
    for (struct view *view = LIST_FIRST(&connection->views), *next; view; view = next) {
        struct entry *entry = view->entry;

        next = LIST_NEXT(view, connection_link);
        view_free(view);
        if (entry && entry->owner == connection)
            entry_close(entry);
    }
}

void view_move(struct view *view, struct entry *entry)
{
    struct wait *wait = &view->connection->wait;

    LIST_REMOVE(view, entry_link);
    LIST_INSERT_HEAD(&entry->views, view, entry_link);
    view->entry = entry;
    if (wait->view == view) {
        wait_cancel(view->connection);
        wait_for_counts(view, wait->not_before, wait->then);
    }
    subscription_review(view);
}

static void interrupt(struct view *view)
{
    struct connection *connection = view->connection;
    struct error error;

    wait_cancel(connection);
    connection_wake(connection);
    if (connection->wait.for_sample)
        return;
    error_set(&error, ERROR_UNKNOWN_SESSION,
              "session \"%.100s\" has just been closed; see session.list for those that exist",
              view->id);
    reply_error(connection, &error);
}

void view_lose_session(struct view *view)
{
    if (view->connection->wait.view == view)
        interrupt(view);
    if (view->subscription.cursor)
        subscription_keep_last_sample(view);
    LIST_REMOVE(view, entry_link);
    view->entry = NULL;
    if (view->subscription.cursor)
        subscription_make_due(view);
    else
        view_free(view);
}
