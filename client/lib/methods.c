/* The daemon's methods, as functions. */
#include "client/lib/connection.h"
#include "client/lib/listing.h"
#include "client/lib/reading.h"
#include "client/lib/reply.h"
#include "client/lib/spec.h"
#include "proto/protocol.h"

/* A call's result, and the message that holds it. */
struct answer {
    struct document *message;
    const struct node *result;
};

static void release_answer(struct answer *answer)
{
    document_release(answer->message);
}

static struct request begin(const struct pmud *pmud, const char *method)
{
    struct request request = {.first_id = pmud->last_id + 1};

    request_add(&request, method);
    return request;
}

static struct answer ask(struct pmud *pmud, struct request *request, struct pmud_error *error)
{
    struct document *message = connection_exchange(pmud, request, error);

    return (struct answer){message, message ? reply_result(message->nodes, error) : NULL};
}

/* Anything but one JSON value could end the request early, or smuggle in a second. */
static bool check_params(const char *params, struct pmud_error *error)
{
    struct pmud_error cause;
    CLEANUP(release_document)
    struct document *document = document_parse(params, strlen(params), &cause);

    if (!document && cause.code == PMUD_ERROR_SYSTEM)
        return FAILURE_MEMORY(error);
    return document || FAILURE(error, PMUD_ERROR_INVALID,
                               "the parameters are not JSON; give an object such as "
                               "{\"session\":\"basic\"}");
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

    CLEANUP(release_answer) struct answer answer = ask(pmud, &request, error);

    if (!answer.result)
        return NULL;
    return failure_if_null(strdup(document_cut_source(answer.message, answer.result)), error);
}

char *pmud_open(struct pmud *pmud, const struct pmud_spec *spec, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_OPEN);

    spec_write(spec, &request.text);

    CLEANUP(release_answer) struct answer answer = ask(pmud, &request, error);
    const char *session = node_string(node_member(answer.result, "session"));

    if (answer.result && !session)
        (void)FAILURE_PROTOCOL(error, "a session without a name");
    return session ? failure_if_null(strdup(session), error) : NULL;
}

/* Ends the parameters, and calls a method that has no result. */
static bool command(struct pmud *pmud, struct request *request, const char *before,
                    const char *session, struct pmud_error *error)
{
    append_member(&request->text, before, session);
    buffer_append_text(&request->text, "}");

    CLEANUP(release_answer) struct answer answer = ask(pmud, request, error);

    return answer.result != NULL;
}

bool pmud_close(struct pmud *pmud, const char *session, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_CLOSE);

    return command(pmud, &request, "{\"session\":", session, error);
}

bool pmud_subscribe(struct pmud *pmud, const char *session, unsigned interval_ms, enum pmud_by by,
                    struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_SUBSCRIBE);

    buffer_printf(&request.text, "{\"interval_ms\":%u", interval_ms);
    append_member(&request.text, ",\"by\":", pmud_by_name(by));
    return command(pmud, &request, ",\"session\":", session, error);
}

bool pmud_unsubscribe(struct pmud *pmud, const char *session, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_UNSUBSCRIBE);

    return command(pmud, &request, "{\"session\":", session, error);
}

struct pmud_listing *pmud_list(struct pmud *pmud, struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_LIST);

    buffer_append_text(&request.text, "{}");

    CLEANUP(release_answer) struct answer answer = ask(pmud, &request, error);

    return answer.result ? listing_parse(answer.message, answer.result, error) : NULL;
}

struct pmud_reading *pmud_read(struct pmud *pmud, const struct pmud_query *query,
                               struct pmud_error *error)
{
    struct request request = begin(pmud, PROTO_SESSION_READ);

    append_query(&request.text, query);

    CLEANUP(release_answer) struct answer answer = ask(pmud, &request, error);

    return answer.result ? reading_parse(answer.message, answer.result, error) : NULL;
}
