/* A position in a session, charged to the user who keeps it. Zeroed, it is at the opening. */
#pragma once

#include "daemon/rpc/user.h"

struct cursor {
    struct session_cursor *position;
    size_t charged;
};

/* Moves it to the end of the reading that session_read() has just returned, or leaves it. */
bool cursor_move(struct cursor *cursor, const struct session *session, struct user *user,
                 struct error *error);
void cursor_clear(struct cursor *cursor, struct user *user);
