/* session.list and session.close. */
#include "daemon/rpc/methods.h"
#include "daemon/rpc/params.h"
#include "daemon/rpc/reply.h"
#include "daemon/rpc/view.h"

static void emit_target(struct buffer *out, const struct session_target *target)
{
    emit_open(out, "target", '{');
    if (target->cpus)
        emit_cpus(out, "cpus", target->cpus);
    if (target->pid)
        emit_integer(out, "pid", target->pid);
    if (target->on_exec)
        emit_bool(out, "on_exec", true);
    if (target->cgroup_count)
        emit_texts(out, "cgroup", target->cgroups, target->cgroup_count);
    emit_close(out, '}');
}

static void emit_entry(struct buffer *out, const struct entry *entry)
{
    emit_open(out, NULL, '{');
    emit_text(out, "session", session_id(entry->session));
    if (entry->owner)
        emit_integer(out, "owner", entry->owner->user->uid);
    else
        emit_null(out, "owner");
    emit_target(out, session_target(entry->session));
    emit_texts(out, "events", entry->events, entry->event_count);
    emit_bool(out, "pinned", session_is_pinned(entry->session));
    emit_close(out, '}');
}

bool method_session_list(struct connection *connection, json_t *params, struct error *error)
{
    struct buffer *out = reply_begin(connection);
    const struct entry *entry;

    (void)params;
    (void)error;
    emit_open(out, "sessions", '[');
    TAILQ_FOREACH (entry, &connection->server->entries, link)
        if (entry_is_visible(entry, connection->user))
            emit_entry(out, entry);
    emit_close(out, ']');
    reply_end(connection);
    return true;
}

static bool check_may_close(const struct connection *connection, const struct entry *entry,
                            struct error *error)
{
    if (!entry->owner)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "\"%s\" is a standing session; remove it from the configuration and reload",
                    session_id(entry->session));
    if (entry->owner != connection && !connection->user->administrator)
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "session \"%s\" belongs to another connection; close it there",
                    session_id(entry->session));
    return true;
}

bool method_session_close(struct connection *connection, json_t *params, struct error *error)
{
    const char *id = NULL;

    if (!param_text(params, "session", &id, error))
        return false;

    struct entry *entry = entry_find(connection->user, id, error);
    struct view *view = view_find(connection, id);

    if (!entry || !check_may_close(connection, entry, error))
        return false;
    /* Whoever closes it needs no notification. */
    if (view)
        view_free(view);
    entry_close(entry);
    wait_for_counters(connection);
    return true;
}
