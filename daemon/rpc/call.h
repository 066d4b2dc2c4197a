/*
 * The request that a connection is serving, and all that the daemon writes to that connection. A
 * call is open until it has had its reply, which is dropped if the request was a notification.
 */
#pragma once

#include "base/log.h"
#include "daemon/rpc/emit.h"
#include "daemon/rpc/pidfds.h"
#include "daemon/rpc/request.h"
#include "daemon/rpc/send_queue.h"
#include "daemon/rpc/user.h"

/*
 * Every message is composed here, so that idle connections hold no buffer. Compose one at a time,
 * within one callback of the loop.
 */
struct message_buffer {
    struct buffer text;
    struct loop *loop;
    struct log_limit log;
};

bool message_buffer_init(struct message_buffer *message_buffer, struct loop *loop);
/* Logs why a connection ends, and tells its client in an error with a null id. It cannot fail. */
void message_buffer_dismiss(struct message_buffer *message_buffer, struct send_queue *output,
                            const char *verb, uid_t uid, const struct error *error);

enum call_position { CALL_ALONE, CALL_IN_BATCH, CALL_LAST_IN_BATCH };

struct call {
    /* For handlers: what the service's connect() returned, and who asks. */
    void *client;
    struct user *user;
    /* They may be NULL, and last until the handler returns. */
    json_t *params;
    /* The loop_now() time when the request was read. */
    uint64_t arrival;
    /* It has been dispatched before, and connection_repeat() was called. */
    bool repeated;
    /* They wait here for the request that uses them. */
    struct pidfds pidfds;

    /* The rest is call.c's. */
    struct message_buffer *message_buffer;
    struct send_queue *output;
    bool open;
    /* Empty for a notification. */
    struct span id;
    enum call_position position;
    /* A batch's array of replies is begun, so the daemon's notifications are postponed. */
    bool in_array;
    struct buffer postponed;
};

void call_begin(struct call *call, struct span id, enum call_position position);

/* Write the members of the result into the buffer, and then end it or reply with an error. */
struct buffer *reply_begin(struct call *call);
/* Whether reply_end() would succeed now. */
bool reply_check(struct call *call, struct error *error);
/* If the reply is too large or memory is short, this fails and the call stays open. */
bool reply_end(struct call *call, struct error *error);
void reply_empty(struct call *call);
void reply_error(struct call *call, const struct error *error);
void reply_refusal(struct call *call, enum proto_code code, const char *message);

/*
 * Write the members of the parameters. The call need not be open. If a notification cannot be sent,
 * the connection closes at its next turn.
 */
struct buffer *notification_begin(struct call *call, const char *method);
void notification_end(struct call *call);
