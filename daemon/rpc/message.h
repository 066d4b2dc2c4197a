/*
 * One line from a client: a request or a batch of them. A batch stays text and is parsed one
 * request at a time, so that neither its time nor its memory comes all at once. It is gone over
 * twice, because none of it may run unless all of it is JSON.
 */
#pragma once

#include "daemon/rpc/request.h"

/* Zeroed, it is done. */
struct message {
    enum { MESSAGE_DONE, MESSAGE_SINGLE, MESSAGE_CHECKING, MESSAGE_SERVING } stage;
    /* Whether the replies go in an array. A batch that is refused whole gets a single one. */
    bool batch;
    struct span text;
    struct span rest;
    /* The latest request. */
    struct span request;
    size_t checked;
};

/* The text must last until the message is done and its last request is answered. */
void message_begin(struct message *message, struct span text);
/*
 * Does a small piece of work on a message that is not done. Returns whether that gave a request,
 * valid or refused, which the caller then clears.
 */
bool message_step(struct message *message, struct request *request);
