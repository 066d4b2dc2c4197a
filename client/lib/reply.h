/*
 * What the daemon's messages mean. Any bytes are safe to pass through document_parse() and then to
 * these, reading_parse() and listing_parse(); none of them does I/O.
 */
#pragma once

#include "client/lib/document.h"

bool reply_is_notification(const struct document *message);
/* A sample, or word that a subscribed session has ended. */
bool reply_is_for_subscriber(const struct document *message);
/* Turns either of those into a reading or an error. */
struct pmud_reading *reply_sample(struct document *message, struct pmud_error *error);

/*
 * Whether the message answers the `count` calls from `first_id` on, in order. An error without an
 * id answers whatever was asked.
 */
bool reply_answers(const struct document *message, uint64_t first_id, size_t count);
/* For a message that answers nothing: the daemon's own complaint, if it is one. */
void reply_explain_stray(const struct document *message, struct pmud_error *error);
/* The result of one reply, or NULL with the reply's error. */
const struct node *reply_result(const struct node *reply, struct pmud_error *error);
