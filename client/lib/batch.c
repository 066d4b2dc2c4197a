/* Reading several sessions in one round trip. */
#include "client/lib/connection.h"
#include "client/lib/listing.h"
#include "client/lib/reading.h"
#include "client/lib/reply.h"
#include "proto/protocol.h"

/* The arguments of pmud_read_many(), and how far it has come. */
struct batch {
    const struct pmud_query *queries;
    size_t count;
    struct pmud_reading **readings;
    struct pmud_error *errors;
    struct pmud_listing **listing;
    size_t done;
};

static bool wants_listing(const struct batch *batch)
{
    return batch->listing && !*batch->listing;
}

/* Takes as many queries as one message can hold. */
static void write_batch(const struct batch *batch, struct request *request)
{
    if (wants_listing(batch)) {
        request_add(request, PROTO_SESSION_LIST);
        buffer_append_text(&request->text, "{}");
    }
    for (size_t i = batch->done; i < batch->count && request->count < PROTO_BATCH_MAX &&
                                 request->text.length < PROTO_MESSAGE_MAX / 2;
         i++) {
        request_add(request, PROTO_SESSION_READ);
        append_query(&request->text, &batch->queries[i]);
    }
}

static bool take_reply(struct batch *batch, struct message reply, struct pmud_error *error)
{
    if (wants_listing(batch)) {
        struct message result = reply_result(reply, error);

        if (result.json)
            *batch->listing = listing_parse(result, error);
        return *batch->listing != NULL;
    }

    struct pmud_error *own_error = batch->errors ? &batch->errors[batch->done] : NULL;
    struct message result = reply_result(reply, own_error);

    batch->readings[batch->done++] = result.json ? reading_parse(result, own_error) : NULL;
    return true;
}

static bool read_some(struct pmud *pmud, struct batch *batch, struct pmud_error *error)
{
    struct request request = {.is_batch = true, .first_id = pmud->last_id + 1};

    write_batch(batch, &request);

    CLEANUP(message_free) struct message replies = connection_exchange(pmud, &request, error);

    if (!replies.json)
        return false;
    if (!json_is_array(replies.json)) {
        reply_explain_stray(replies, error);
        return false;
    }

    struct span rest = json_scan_inside(replies.text);

    for (size_t i = 0; i < json_array_size(replies.json); i++) {
        struct message reply = {json_array_get(replies.json, i), json_scan_next(&rest).value};

        if (!take_reply(batch, reply, error))
            return false;
    }
    return true;
}

static void discard(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (i < batch->done)
            pmud_reading_free(batch->readings[i]);
        batch->readings[i] = NULL;
    }
    if (batch->listing) {
        pmud_listing_free(*batch->listing);
        *batch->listing = NULL;
    }
}

bool pmud_read_many(struct pmud *pmud, const struct pmud_query *queries, size_t count,
                    struct pmud_reading **readings, struct pmud_error *errors,
                    struct pmud_listing **listing, struct pmud_error *error)
{
    struct batch batch = {queries, count, readings, errors, listing, 0};

    if (listing)
        *listing = NULL;
    while (batch.done < count || wants_listing(&batch)) {
        if (!read_some(pmud, &batch, error)) {
            discard(&batch);
            return false;
        }
    }
    return true;
}
