#include "daemon/methods/cursor.h"

bool cursor_move(struct cursor *cursor, const struct session *session, struct user *user,
                 struct error *error)
{
    size_t growth = (size_t)excess(session_cursor_size(session), cursor->charged);

    if (!quota_check(user_quota(user), RESOURCE_CURSORS, growth, error))
        return false;
    if (!cursor->position)
        cursor->position = session_cursor_new();
    if (!cursor->position)
        return FAIL_MEMORY(error);
    if (!session_cursor_move(cursor->position, session, error))
        return false;
    quota_charge(user_quota(user), RESOURCE_CURSORS, &cursor->charged, cursor->charged + growth);
    return true;
}

void cursor_clear(struct cursor *cursor, struct user *user)
{
    quota_charge(user_quota(user), RESOURCE_CURSORS, &cursor->charged, 0);
    session_cursor_free(cursor->position);
    cursor->position = NULL;
}
