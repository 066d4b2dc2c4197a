/*
 * Remembers a few short requests. A poller sends the same text again and again, but for a counter
 * in its id, and parsing that anew is a large part of what a read costs outside the kernel.
 */
#pragma once

#include "daemon/rpc/request.h"

#define MEMO_SLOTS 8
#define MEMO_TEXT_MAX 192

struct memo_slot {
    /* NULL while the slot is free. The method and the parameters point into it. */
    json_t *tree;
    const char *method;
    json_t *params;
    /* What stood before the id, and then what stood after it. */
    size_t head_length;
    size_t tail_length;
    char text[MEMO_TEXT_MAX];
};

/* Zeroed, it is empty. */
struct memo {
    struct memo_slot slots[MEMO_SLOTS];
    size_t next;
};

/* These do what request_parse() and request_check() do. The memo may be NULL. */
void memo_parse(struct memo *memo, struct request *request, struct span text);
bool memo_check(const struct memo *memo, struct request *request, struct span text);
void memo_clear(struct memo *memo);
