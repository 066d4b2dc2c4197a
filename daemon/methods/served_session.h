/*
 * The sessions that are served, and who may see them.
 *
 * A client's session is OPENING until that client has had its reply, and a standing one is OPEN
 * from the start. Only an open session can be found. One that ends while it has subscribers is
 * CLOSING: it is refreshed once, and then each subscriber gets its last sample in a step of a job.
 */
#pragma once

#include "daemon/methods/reader.h"

struct served_sessions;
struct served_session;

struct served_sessions *served_sessions_new(struct loop *loop, struct kernel *kernel,
                                            struct error *error);
/* Closes them all. Every client must be gone. */
void served_sessions_free(struct served_sessions *all);
/* Tells this run of the daemon from every other, and begins the ids of clients' sessions. */
const char *served_sessions_instance(const struct served_sessions *all);
size_t served_sessions_count(const struct served_sessions *all);
/* Writes an object for each that the user may see. */
void served_sessions_emit(const struct served_sessions *all, const struct user *user,
                          struct buffer *out);

/*
 * Opens a session for the client, and answers its call unless this fails. It fills in the request's
 * id and client, and owns its selection. `events` are the names as they were asked for, and
 * `weight` is what they count as in the user's quota.
 */
bool served_session_open(struct client *client, struct session_request *request,
                         const char *const *events, size_t event_count, size_t weight,
                         struct error *error);
/* A session that the user may not see fails in the same way as one that does not exist. */
struct served_session *served_session_find(struct client *client, const char *id,
                                           struct error *error);
/* Finds or makes the client's reader of any session that it may see. */
struct reader *served_session_reader(struct client *client, const char *id, struct error *error);
/* If the client may, closes it, and answers the call once the descriptors are given back. */
bool served_session_close(struct served_session *served, struct client *client,
                          struct error *error);
void served_sessions_close_owned(struct client *client);

/*
 * Serves an open session as a standing one, and owns it unless this fails. If one of that id is
 * served already, this one takes over its counts, readers and subscribers.
 */
bool served_add_standing(struct served_sessions *all, struct session *session,
                         const char *const *events, size_t event_count, struct error *error);
/* NULL if there is none. */
const struct session *served_find_standing(struct served_sessions *all, const char *id);
/* Accepts an id that is not served. */
void served_remove_standing(struct served_sessions *all, const char *id);
