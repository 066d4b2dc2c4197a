/* The methods on sessions that are open. */
#include "daemon/methods/emit_reading.h"
#include "daemon/methods/params.h"
#include "daemon/methods/served_session.h"
#include "daemon/methods/table.h"

bool method_session_list(struct call *call, struct error *error)
{
    struct buffer *out = reply_begin(call);

    emit_open(out, "sessions", '[');
    served_sessions_emit(call_services(call)->served, call->user, out);
    emit_close(out, ']');
    emit_optional_text(out, "reload_error", services_reload_error(call_services(call)));
    return reply_end(call, error);
}

bool method_session_read(struct call *call, struct error *error)
{
    static const char *const since_names[] = {[SINCE_OPEN] = "open", [SINCE_LAST] = "last", NULL};
    const char *id = NULL;
    unsigned by = READING_BY_TOTAL;
    unsigned since = SINCE_OPEN;
    uint32_t max_age_ms = 0;

    if (!param_text(call->params, "session", &id, error) ||
        !param_choice(call->params, "by", reading_by_names, &by, error) ||
        !param_choice(call->params, "since", since_names, &since, error) ||
        !param_number(call->params, "max_age_ms", 0, UINT32_MAX, &max_age_ms, error))
        return false;

    struct reader *reader = served_session_reader(call->client, id, error);

    return reader && reader_read(reader, by, since, max_age_ms * NS_PER_MS, error);
}

bool method_session_subscribe(struct call *call, struct error *error)
{
    const char *id = NULL;
    unsigned by = READING_BY_TOTAL;
    uint32_t interval_ms = 0;

    if (!param_text(call->params, "session", &id, error) ||
        !param_choice(call->params, "by", reading_by_names, &by, error) ||
        !param_number(call->params, "interval_ms", PROTO_INTERVAL_MS_MIN, PROTO_INTERVAL_MS_MAX,
                      &interval_ms, error))
        return false;

    struct reader *reader = served_session_reader(call->client, id, error);

    return reader && reader_subscribe(reader, by, interval_ms * NS_PER_MS, error);
}

bool method_session_unsubscribe(struct call *call, struct error *error)
{
    const char *id = NULL;

    if (!param_text(call->params, "session", &id, error) ||
        !served_session_find(call->client, id, error))
        return false;

    struct reader *reader = reader_find(call->client, id);

    if (reader)
        reader_unsubscribe(reader);
    reply_empty(call);
    return true;
}

bool method_session_close(struct call *call, struct error *error)
{
    const char *id = NULL;

    if (!param_text(call->params, "session", &id, error))
        return false;

    struct served_session *served = served_session_find(call->client, id, error);

    return served && served_session_close(served, call->client, error);
}
