/* Picks the known word that was most likely meant. */
#pragma once

#include <stddef.h>

struct spelling {
    const char *written;
    size_t likeness;
    /* Such as ` (did you mean "events"?)`, or empty while no word is near. */
    char hint[48];
};

void spelling_consider(struct spelling *spelling, const char *known);
