/* What one connection keeps about one session: where it last read, and its subscription. */
#pragma once

#include "daemon/rpc/entry.h"

struct subscription {
    /* Where the last sample ended. NULL while there is no subscription. */
    struct session_cursor *cursor;
    enum reading_by by;
    uint64_t interval_ns;
    /* The latest of its ticks, which lie whole intervals after the first. */
    uint64_t tick;
    struct timer timer;
    bool due;
    /* Once the session is gone: its last reading as JSON, without the closing brace. */
    struct buffer last_sample;
    TAILQ_ENTRY(view) due_link;
};

struct view {
    struct connection *connection;
    /* NULL once the session is gone and only the subscriber is left to be told. */
    struct entry *entry;
    struct session_cursor *last_read;
    struct subscription subscription;
    /* What the user's account is charged. */
    size_t events;
    LIST_ENTRY(view) connection_link;
    LIST_ENTRY(view) entry_link;
    char id[];
};

/* Charges one session and that many events to the user. */
struct view *view_new(struct connection *connection, struct entry *entry, const char *id,
                      size_t events, struct error *error);
/* NULL if the connection has not used that session. */
struct view *view_find(struct connection *connection, const char *id);
/* Finds or makes the view of any session that the connection may read. */
struct view *view_get(struct connection *connection, const char *id, struct error *error);
void view_free(struct view *view);
/* Frees the connection's views, and closes the sessions that it owns. */
void views_close(struct connection *connection);

/* Carries on with the session that succeeded its own. */
void view_move(struct view *view, struct entry *entry);
/* Fails a request that waits for the session, tells a subscriber, and frees the view after that. */
void view_lose_session(struct view *view);
