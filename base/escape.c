#include "base/escape.h"

#include <stdio.h>

#include "base/utf8.h"

/* C0, DEL and C1, on which a terminal may act. */
static bool is_control(uint32_t point)
{
    return point < ' ' || (point >= 0x7f && point < 0xa0);
}

/* Unicode's marks that end a line or change its direction. */
static bool is_layout_mark(uint32_t point)
{
    return point == 0x61c || point == 0x200e || point == 0x200f ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static char *write_hex(char *to, const char *prefix, int digits, uint32_t number)
{
    return to + snprintf(to, ESCAPE_GROWTH + 1, "%s%0*x", prefix, digits, number);
}

static char *write_for_terminal(char *to, const char *text, struct character character)
{
    if (character.valid && !is_control(character.point) && !is_layout_mark(character.point))
        return mempcpy(to, text, character.length);
    for (size_t i = 0; i < character.length; i++)
        to = write_hex(to, "\\x", 2, (unsigned char)text[i]);
    return to;
}

static char *write_for_json_line(char *to, uint32_t point)
{
    if (point > 0xffff) {
        to = write_hex(to, "\\u", 4, 0xd7c0 + (point >> 10));
        return write_hex(to, "\\u", 4, 0xdc00 + (point & 0x3ff));
    }
    if (point >= 0x7f)
        return write_hex(to, "\\u", 4, point);
    /* In valid JSON, a control character can only be white space between values. */
    *to = (char)(point < ' ' ? ' ' : point);
    return to + 1;
}

static char *write_quoted(char *to, const char *text, struct character character,
                          enum escape_style style)
{
    if (!character.valid || (style == ESCAPE_JSON_PATH && text[0] == '%' && text[1] == 'x'))
        return to + snprintf(to, ESCAPE_GROWTH + 1, "%%x%02X", (unsigned char)*text);
    if (style == ESCAPE_LABEL && *text == '\n')
        return stpcpy(to, "\\n");
    if (style != ESCAPE_LABEL && is_control(character.point))
        return write_hex(to, "\\u", 4, character.point);
    if (*text == '"' || *text == '\\')
        *to++ = '\\';
    return mempcpy(to, text, character.length);
}

char *escape_write(char *to, const char *text, enum escape_style style)
{
    for (;;) {
        /* What no style changes. Much of the time of a read or a scrape is spent here. */
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\' && *text != '%')
            *to++ = *text++;
        if (!*text)
            return to;

        struct character character = utf8_decode(text);

        if (style == ESCAPE_TERMINAL)
            to = write_for_terminal(to, text, character);
        else if (style == ESCAPE_JSON_LINE)
            to = write_for_json_line(to, character.point);
        else
            to = write_quoted(to, text, character, style);
        text += character.length;
    }
}

void escape_append(struct buffer *out, const char *text, enum escape_style style)
{
    if (!buffer_reserve(out, strlen(text) * ESCAPE_GROWTH))
        return;
    out->length = (size_t)(escape_write(out->data + out->length, text, style) - out->data);
    out->data[out->length] = '\0';
}
