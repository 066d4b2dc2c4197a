/* What one client keeps about one session: where it last read, and its subscription. */
#pragma once

#include "daemon/methods/subscription.h"

struct reader;
/* The readers of one session. Zeroed, it is empty. */
LIST_HEAD(readers, reader);

/* Charges one session and that many events to the client's user. */
struct reader *reader_new(struct client *client, struct readers *readers, struct session *session,
                          size_t events, struct error *error);
/* NULL if the client has not used that session, or it is closing. */
struct reader *reader_find(struct client *client, const char *id);
/* Its client must not be waiting for its session. */
void reader_free(struct reader *reader);

enum since { SINCE_OPEN, SINCE_LAST };

/* These two answer the client's call, once the counts are new enough. */
bool reader_read(struct reader *reader, enum reading_by by, enum since since, uint64_t max_age_ns,
                 struct error *error);
bool reader_subscribe(struct reader *reader, enum reading_by by, uint64_t interval_ns,
                      struct error *error);
void reader_unsubscribe(struct reader *reader);

/* Has them carry on with the session that succeeded theirs. */
void readers_move(struct readers *from, struct readers *to, struct session *session);
/* Their session is closing: fails the calls that wait for it, and frees all but the subscribers. */
void readers_interrupt(struct readers *readers);
/* Then: gives the first subscriber its last sample, frees it, and returns its connection. */
struct connection *readers_finish_one(struct readers *readers);
