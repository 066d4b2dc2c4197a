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

    for (;;) {
        /* Asking the library about these would take a third of the time of printing a table. */
        for (; *text >= ' ' && *text <= '~'; text++)
            width++;
        if (!*text)
            return width;

        struct character character = utf8_decode(text);

        width += width_of(character);
        text += character.length;
    }
}

size_t text_fit(const char *text, size_t width)
{
    const char *end = text;

    while (*end) {
        struct character character = utf8_decode(end);
        size_t needed = width_of(character);

        if (needed > width)
            break;
        width -= needed;
        end += character.length;
    }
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
    while (count--)
        buffer_append(out, " ", 1);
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
    if (limit < indent + MIN_WRAP_WIDTH) {
        buffer_append_text(out, text);
        return;
    }
    while (*text) {
        size_t length = line_length(text, limit - indent);

        buffer_append(out, text, length);
        text += length + strspn(text + length, " ");
        if (*text)
            buffer_printf(out, "\n%*s", (int)indent, "");
    }
}
