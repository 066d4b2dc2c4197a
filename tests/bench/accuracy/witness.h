/*
 * The true count of a guest's user instructions, while other sessions multiplex them. Pinning them
 * directly would make every session's exact, so it pins all instructions and the kernel's.
 */
#pragma once

#include "tests/guest/guest.h"

#define WITNESS_COUNTERS 2

struct e2e_session witness_open(struct guest *guest);

/*
 * A window of a session, and of a witness, that begin and end at the same moments. Parsing a reply
 * takes as many instructions as a small job runs, so that waits until the end.
 */
struct window {
    struct guest *guest;
    const struct e2e_session *session, *witness;
};

/* `witness` may be NULL. */
struct window window_begin(struct guest *guest, const struct e2e_session *session,
                           const struct e2e_session *witness);
/* Returns the session's reading, which the caller owns. With a witness, it sets `truth`. */
json_t *window_end(const struct window *window, uint64_t *truth);
