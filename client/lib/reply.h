/*
 * What the daemon's messages mean. Any bytes are safe to pass through message_parse() and then to
 * these, reading_parse() and listing_parse(); none of them does I/O.
 */
#pragma once

#include "client/lib/message.h"

enum reply_kind {
    REPLY_TO_CALL,
    /* A sample, or word that a subscribed session has ended. */
    REPLY_TO_SUBSCRIPTION,
    REPLY_UNKNOWN_NOTIFICATION,
};

/* Needs no parsing, so that waiting samples take no more memory than their text. */
enum reply_kind reply_classify(struct span text);
/* Turns a message for a subscriber into a reading or an error. */
struct pmud_reading *reply_sample(struct message message, struct pmud_error *error);

/*
 * Whether the message answers the `count` calls from `first_id` on, in order. An error without an
 * id answers whatever was asked.
 */
bool reply_answers(struct message message, uint64_t first_id, size_t count);
/* For a message that answers nothing: the daemon's own complaint, if it is one. */
void reply_explain_stray(struct message message, struct pmud_error *error);
/* The result of one reply. If it is absent, `error` is the reply's. */
struct message reply_result(struct message reply, struct pmud_error *error);
