/* The daemon's methods, as functions. */
#include <unistd.h>

#include "client/lib/connection.h"
#include "client/lib/listing.h"
#include "client/lib/reading.h"
#include "client/lib/reply.h"
#include "proto/protocol.h"

static struct request begin(const struct pmud *pmud, const char *method)
{
    struct request request = {.first_id = pmud->last_id + 1};

    request_add(&request, method);
    return request;
}

/* The result, to free. After a failure it is absent. */
static struct message call(struct pmud *pmud, struct request *request, struct pmud_error *error)
{
    CLEANUP(message_free) struct message reply = connection_exchange(pmud, request, error);
    struct message result = {0};

    if (reply.json)
        result = reply_result(reply, error);
    json_incref(result.json);
    return result;
}

/* Anything but one JSON value could end the request early, or smuggle in a second. */
static bool check_params(const char *params, struct pmud_error *error)
{
    json_error_t problem;
    json_auto_t *json = message_load((struct span){params, strlen(params)}, &problem);

    if (json)
        return true;
    if (!problem.text[0])
        return FAILURE_MEMORY(error);
    return FAILURE(error, PMUD_ERROR_INVALID,
                   "the parameters are not JSON; give an object such as "
                   "{\"session\":\"basic\"} (%s)",
                   problem.text);
}

static void append_on_one_line(struct buffer *out, const char *json)
{
    for (; *json; json++)
        buffer_append(out, is_json_space(*json) ? " " : json, 1);
}

char *pmud_call(struct pmud *pmud, const char *method, const char *params, struct pmud_error *error)
{
    if (params && !check_params(params, error))
        return NULL;

    struct request request = begin(pmud, method);

    append_on_one_line(&request.text, params ? params : "{}");

    CLEANUP(message_free) struct message result = call(pmud, &request, error);

    if (!result.json)
        return NULL;
    return failure_if_null(strndup(result.text.text, result.text.length), error);
}

static char *open_session(struct pmud *pmud, const struct pmud_spec *spec, const char *last_params,
                          struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_OPEN);

    append_spec(&request.text, spec);
    buffer_printf(&request.text, "%s}", last_params);

    CLEANUP(message_free) struct message result = call(pmud, &request, error);
    const char *session = message_string(result.json, "session");

    if (result.json && !session)
        (void)FAILURE_PROTOCOL(error, "a session without a name");
    return session ? failure_if_null(strdup(session), error) : NULL;
}

/* `error` holds the refusal of the plain pids, which stays where pidfds cannot do better. */
static char *open_by_pidfds(struct pmud *pmud, const struct pmud_spec *spec,
                            struct pmud_error *error)
{
    int pidfds[PROTO_PIDFDS_MAX];
    size_t count = spec_open_pidfds(spec, pidfds);
    struct pmud_error refusal;

    if (!count) {
        if (errno == ESRCH)
            (void)FAILURE(
                error, PMUD_ERROR_NO_SUCH_TARGET,
                "a process or thread is not running; give the pid of one that has not ended");
        return NULL;
    }
    pmud->link.passed = pidfds;
    pmud->link.passed_count = count;

    char *session = open_session(pmud, spec, ",\"pidfd\":true", &refusal);

    pmud->link.passed = NULL;
    pmud->link.passed_count = 0;
    while (count > 0)
        close(pidfds[--count]);
    /* An older daemon does not know the parameter. */
    if (!session && refusal.code != PMUD_ERROR_INVALID)
        *error = refusal;
    return session;
}

char *pmud_open(struct pmud *pmud, const struct pmud_spec *spec, struct pmud_error *error)
{
    struct pmud_error refusal;
    char *session = open_session(pmud, spec, "", &refusal);

    /* The daemon refuses the pids of a client in another pid namespace, but takes pidfds. */
    if (!session && refusal.code == PMUD_ERROR_PERMISSION_DENIED)
        session = open_by_pidfds(pmud, spec, &refusal);
    if (!session && error)
        *error = refusal;
    return session;
}

/* Ends the parameters, and calls a method that has no result. */
static bool call_on_session(struct pmud *pmud, struct request *request, const char *before,
                            const char *session, struct pmud_error *error)
{
    append_member(&request->text, before, session);
    buffer_append_text(&request->text, "}");

    CLEANUP(message_free) struct message result = call(pmud, request, error);

    return result.json != NULL;
}

bool pmud_close(struct pmud *pmud, const char *session, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_CLOSE);

    return call_on_session(pmud, &request, "{\"session\":", session, error);
}

bool pmud_subscribe(struct pmud *pmud, const char *session, unsigned interval_ms, enum pmud_by by,
                    struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_SUBSCRIBE);

    buffer_printf(&request.text, "{\"interval_ms\":%u", interval_ms);
    append_member(&request.text, ",\"by\":", pmud_by_name(by));
    return call_on_session(pmud, &request, ",\"session\":", session, error);
}

bool pmud_unsubscribe(struct pmud *pmud, const char *session, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_UNSUBSCRIBE);

    return call_on_session(pmud, &request, "{\"session\":", session, error);
}

struct pmud_listing *pmud_list(struct pmud *pmud, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_LIST);

    buffer_append_text(&request.text, "{}");

    CLEANUP(message_free) struct message result = call(pmud, &request, error);

    return result.json ? listing_parse(result, error) : NULL;
}

struct pmud_reading *pmud_read(struct pmud *pmud, const struct pmud_query *query,
                               struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_READ);

    append_query(&request.text, query);

    CLEANUP(message_free) struct message result = call(pmud, &request, error);

    return result.json ? reading_parse(result, error) : NULL;
}
