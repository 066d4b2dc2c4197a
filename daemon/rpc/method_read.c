#include "daemon/rpc/emit_reading.h"
#include "daemon/rpc/methods.h"
#include "daemon/rpc/params.h"
#include "daemon/rpc/reply.h"
#include "daemon/rpc/view.h"

enum since { SINCE_OPEN, SINCE_LAST };

static const char *const since_names[] = {[SINCE_OPEN] = "open", [SINCE_LAST] = "last", NULL};

static void send_reading(struct view *view)
{
    struct connection *connection = view->connection;
    const struct wait *wait = &connection->wait;
    struct session *session = view->entry->session;
    const struct reading *reading = NULL;
    struct error error;

    /* Checked again, since a reload may have given the session another target meanwhile. */
    if (session_check_by(session, wait->by, &error))
        reading = session_read(session, wait->by, wait->since_last ? view->last_read : NULL,
                               view->last_read, &error);
    if (!reading) {
        reply_error(connection, &error);
        return;
    }
    emit_reading(reply_begin(connection), reading);
    reply_end(connection);
}

static uint64_t oldest_allowed(const struct view *view, uint64_t max_age_ns)
{
    uint64_t arrival = view->connection->arrival;
    uint64_t oldest = arrival > max_age_ns ? arrival - max_age_ns : 0;

    return max_age_ns && session_is_of_one_moment(view->entry->session, oldest) ? oldest : arrival;
}

bool method_session_read(struct connection *connection, json_t *params, struct error *error)
{
    const char *id = NULL;
    unsigned by = READING_BY_TOTAL;
    unsigned since = SINCE_OPEN;
    uint32_t max_age_ms = 0;

    if (!param_text(params, "session", &id, error) ||
        !param_choice(params, "by", reading_by_names, &by, error) ||
        !param_choice(params, "since", since_names, &since, error) ||
        !param_number(params, "max_age_ms", 0, UINT32_MAX, &max_age_ms, error))
        return false;

    struct view *view = view_get(connection, id, error);

    if (!view || !session_check_by(view->entry->session, by, error))
        return false;
    connection->wait.by = by;
    connection->wait.since_last = since == SINCE_LAST;
    wait_for_counts(view, oldest_allowed(view, max_age_ms * NS_PER_MS), send_reading);
    return true;
}
