/*
 * Samples at fixed ticks. The timer for the next tick starts only once a sample has gone out, and
 * none is taken while the client's socket is full: a slow subscriber costs nothing, and its next
 * sample covers all the intervals that it missed.
 */
#pragma once

#include "daemon/methods/client.h"
#include "daemon/methods/cursor.h"

/* Zeroed, it is inactive. */
struct subscription {
    /* NULL while it is inactive. */
    struct session *session;
    struct client *client;
    enum reading_by by;
    uint64_t interval_ns;
    /* The latest of its ticks, which lie whole intervals after the first. */
    uint64_t tick;
    /* Where the last sample ended. */
    struct cursor cursor;
    struct timer timer;
    struct push push;
};

/* Begins at the session's present counts. An active one carries on, so that no count is lost. */
bool subscription_start(struct subscription *subscription, struct client *client,
                        struct session *session, enum reading_by by, uint64_t interval_ns,
                        struct error *error);
bool subscription_is_active(const struct subscription *subscription);

/* These accept an inactive one. */
void subscription_stop(struct subscription *subscription);
/* Takes no more samples by itself. */
void subscription_pause(struct subscription *subscription);
/* Carries on with the session that succeeded its own, or tells the client why it cannot. */
void subscription_follow(struct subscription *subscription, struct session *session);
/* Sends the session's present counts as a last sample, then the news that it closed, and stops. */
void subscription_finish(struct subscription *subscription);
