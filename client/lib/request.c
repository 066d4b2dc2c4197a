#include "client/lib/request.h"

#include "base/utf8.h"
#include "proto/protocol.h"

void append_quoted(struct buffer *out, const char *text, size_t length)
{
    buffer_append_text(out, "\"");
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            buffer_printf(out, "\\u%04x", (unsigned)text[i]);
        else
            buffer_append(out, &text[i], 1);
    }
    buffer_append_text(out, "\"");
}

void append_member(struct buffer *out, const char *before, const char *text)
{
    buffer_append_text(out, before);
    if (text)
        append_quoted(out, text, strlen(text));
    else
        buffer_append_text(out, "null");
}

void request_add(struct request *request, const char *method)
{
    if (request->is_batch)
        buffer_append_text(&request->text, request->count ? "}," : "[");
    buffer_append_text(&request->text, "{\"jsonrpc\":\"2.0\",\"id\":");
    buffer_append_u64(&request->text, request->first_id + request->count++);
    append_member(&request->text, ",\"method\":", method);
    buffer_append_text(&request->text, ",\"params\":");
}

static bool is_utf8(const char *text)
{
    while (*text && utf8_decode(text).valid)
        text += utf8_decode(text).length;
    return !*text;
}

bool request_finish(struct request *request, struct pmud_error *error)
{
    buffer_append_text(&request->text, request->is_batch ? "}]\n" : "}\n");
    if (request->text.failed)
        return FAILURE_MEMORY(error);
    if (request->text.length - 1 > PROTO_MESSAGE_MAX)
        return FAILURE(error, PMUD_ERROR_LIMIT,
                       "the request has %zu bytes and pmud takes %d; ask for less at a time",
                       request->text.length - 1, PROTO_MESSAGE_MAX);
    if (!is_utf8(request->text.data))
        return FAILURE(error, PMUD_ERROR_INVALID,
                       "a name in the request is not UTF-8; check its spelling, and in a cgroup's "
                       "path write such a byte as ?");
    return true;
}

void append_query(struct buffer *out, const struct pmud_query *query)
{
    append_member(out, "{\"session\":", query->session);
    append_member(out, ",\"by\":", pmud_by_name(query->by));
    if (query->since_last)
        buffer_append_text(out, ",\"since\":\"last\"");
    if (query->max_age_ms)
        buffer_printf(out, ",\"max_age_ms\":%u", query->max_age_ms);
    buffer_append_text(out, "}");
}
