/*
 * A message from the daemon, or a part of one. jansson parses it, but forgets how a value was
 * written, and libpmud promises its callers the daemon's own text. So the two are kept side by
 * side.
 */
#pragma once

#include <jansson.h>

#include "client/lib/failure.h"
#include "proto/json_scan.h"

#define MESSAGE_MAX_LENGTH ((size_t)128 << 20)

/* Zeroed, it is a value that is absent. */
struct message {
    json_t *json;
    /* Borrowed from whoever gave it to message_parse(). */
    struct span text;
};

/* The value, or NULL if jansson refuses the text. */
json_t *message_load(struct span text, json_error_t *problem);
/* Fails with PMUD_ERROR_PROTOCOL or PMUD_ERROR_SYSTEM. */
bool message_parse(struct message *message, struct span text, struct pmud_error *error);
void message_free(struct message *message);

/* Borrows an object's member. It is absent too if `object` is not an object. */
struct message message_member(struct message object, const char *name);
/* The string that is this member's value, or NULL. */
const char *message_string(const json_t *object, const char *name);
/* NaN unless it is a number. */
double message_number(const json_t *number);
/* The text of each item of an array that may be absent, in one block to free(). NULL for want of
 * memory. */
char **message_item_texts(struct message array);
