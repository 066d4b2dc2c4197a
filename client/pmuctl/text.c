#include "client/pmuctl/text.h"

#include <wchar.h>

#include "base/escape.h"
#include "base/utf8.h"

/* Narrower than this, wrapping reads worse than long lines. */
#define MIN_WRAP_WIDTH 24

void text_append_safe(struct buffer *out, const char *text)
{
    escape_append(out, text, ESCAPE_TERMINAL);
}

void text_append_csv(struct buffer *out, const char *text)
{
    CLEANUP(buffer_free) struct buffer safe = {0};
    char first = text[strspn(text, " ")];
    const char *quote = strpbrk(text, ",\"; ") ? "\"" : "";

    text_append_safe(&safe, text);
    if (safe.failed)
        out->failed = true;
    buffer_printf(out, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    for (const char *at = buffer_text(&safe); *at; at++) {
        buffer_append(out, at, 1);
        if (*at == '"')
            buffer_append(out, at, 1);
    }
    buffer_append_text(out, quote);
}

void text_append_json_line(struct buffer *out, const char *json)
{
    escape_append(out, json, ESCAPE_JSON_LINE);
    buffer_append_text(out, "\n");
}

/* Outside a UTF-8 locale the C library knows only ASCII. */
static size_t width_of(struct character character)
{
    int width = wcwidth((wchar_t)character.point);

    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; text += utf8_decode(text).length)
        width += width_of(utf8_decode(text));
    return width;
}

size_t text_fit(const char *text, size_t width)
{
    const char *end = text;

    for (; *end && width_of(utf8_decode(end)) <= width; end += utf8_decode(end).length)
        width -= width_of(utf8_decode(end));
    return (size_t)(end - text);
}

const char *text_tail(const char *text, size_t width)
{
    for (size_t left = text_width(text); left > width; text += utf8_decode(text).length)
        left -= width_of(utf8_decode(text));
    return text;
}

void text_append_spaces(struct buffer *out, size_t count)
{
    buffer_printf(out, "%*s", (int)count, "");
}

/* A word that is longer than the line stays whole, as it may be a name to copy. */
static size_t line_length(const char *text, size_t width)
{
    size_t fit = text_fit(text, width);
    const char *space = text[fit] ? memrchr(text, ' ', fit + 1) : NULL;

    return space ? (size_t)(space - text) : fit + strcspn(text + fit, " ");
}

void text_append_wrapped(struct buffer *out, const char *text, size_t indent, size_t limit)
{
    size_t width = limit >= indent + MIN_WRAP_WIDTH ? limit - indent : SIZE_MAX;

    while (*text) {
        size_t length = line_length(text, width);

        buffer_append(out, text, length);
        text += length + strspn(text + length, " ");
        if (*text)
            buffer_printf(out, "\n%*s", (int)indent, "");
    }
}
