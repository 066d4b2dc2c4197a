#include "proto/framer.h"

/* Room for a usual request, which a connection keeps so that the next needs no allocation. */
#define KEPT_CAPACITY 512

struct span span_trim(struct span span)
{
    while (span.length && is_json_space(span.text[span.length - 1]))
        span.length--;
    while (span.length && is_json_space(*span.text))
        span = (struct span){span.text + 1, span.length - 1};
    return span;
}

static void drop_taken(struct framer *framer)
{
    struct buffer *input = &framer->input;

    if (framer->start)
        memmove(input->data, input->data + framer->start, input->length - framer->start);
    buffer_truncate(input, input->length - framer->start);
    framer->start = 0;
}

bool framer_feed(struct framer *framer, const void *bytes, size_t length)
{
    drop_taken(framer);
    buffer_append(&framer->input, bytes, length);
    return !framer->input.failed;
}

/* Finds the next line, or as much of it as has come, and says whether it is whole. */
static bool peek_line(struct framer *framer, struct span *line)
{
    const char *text = buffer_text(&framer->input) + framer->start;
    size_t length = framer->input.length - framer->start;
    const char *end = memchr(text + framer->scanned, '\n', length - framer->scanned);

    framer->scanned = end ? (size_t)(end - text) : length;
    *line = (struct span){text, framer->scanned};
    if (line->length && text[line->length - 1] == '\r')
        line->length--;
    return end;
}

enum frame framer_next(struct framer *framer, size_t limit, struct span *message)
{
    for (;;) {
        bool whole = peek_line(framer, message);
        bool skipped = framer->skipping;

        if (!whole && !skipped && message->length <= limit)
            return FRAME_NONE;
        framer->start += framer->scanned + whole;
        framer->scanned = 0;
        framer->skipping = !whole;
        if (skipped && !whole)
            return FRAME_NONE;
        if (!skipped && message->length > limit)
            return FRAME_TOO_LONG;
        if (!skipped && span_trim(*message).length)
            return FRAME_MESSAGE;
    }
}

void framer_trim(struct framer *framer)
{
    drop_taken(framer);
    if (framer->input.length == 0 && framer->input.capacity > KEPT_CAPACITY)
        buffer_free(&framer->input);
}

void framer_free(struct framer *framer)
{
    buffer_free(&framer->input);
    *framer = (struct framer){0};
}
