/*
 * The simulator's memory, freed all at once. It bypasses malloc(), so that tests which count or
 * fail allocations see only the daemon's.
 */
#pragma once

#include "base/macros.h"

struct arena {
    struct arena_chunk *chunks;
    size_t used;
};

/* Zeroed memory. Never NULL. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_copy_text(struct arena *arena, const char *text, size_t length);
void arena_free(struct arena *arena);

/* Reports a test's or the daemon's misuse of the simulator, and aborts. */
PRINTF_LIKE(1, 2) _Noreturn void sim_abort(const char *format, ...);
