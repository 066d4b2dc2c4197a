/* Picks the names that a mistyped one was most likely meant to be. */
#pragma once

#include "base/buffer.h"

#define SUGGESTIONS_MAX 3
#define SUGGESTION_LENGTH_MAX 95

/* Set `typed`, and zero the rest. */
struct suggestions {
    const char *typed;
    size_t count;
    /* The nearest first. */
    struct suggestion {
        char name[SUGGESTION_LENGTH_MAX + 1];
        size_t distance;
    } best[SUGGESTIONS_MAX];
};

void suggestions_offer(struct suggestions *suggestions, const char *name);
/* Appends `"a", "b" or "c"`. */
void suggestions_format(const struct suggestions *suggestions, struct buffer *out);
