#include "proto/json_scan.h"

#include <limits.h>

/* From an opening quote to the closing one, or to the last byte. */
static size_t skip_string(struct span text, size_t position)
{
    const char *end = text.text + text.length;
    const char *quote = text.text + position;

    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
        size_t backslashes = 0;

        /* The opening quote ends this. */
        while (*(quote - backslashes - 1) == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return (size_t)(quote - text.text);
    }
    return text.length - 1;
}

/* Those from BYTE_QUOTE on begin or end something. */
enum byte_kind { BYTE_SCALAR, BYTE_SPACE, BYTE_SEPARATOR, BYTE_QUOTE, BYTE_OPEN, BYTE_CLOSE };

static enum byte_kind kind_at(struct span text, size_t position)
{
    static const unsigned char kinds[UCHAR_MAX + 1] = {
        [' '] = BYTE_SPACE, ['\t'] = BYTE_SPACE,    ['\r'] = BYTE_SPACE,    ['\n'] = BYTE_SPACE,
        ['{'] = BYTE_OPEN,  ['['] = BYTE_OPEN,      ['}'] = BYTE_CLOSE,     [']'] = BYTE_CLOSE,
        ['"'] = BYTE_QUOTE, [','] = BYTE_SEPARATOR, [':'] = BYTE_SEPARATOR,
    };

    return kinds[(unsigned char)text.text[position]];
}

/*
 * Inside a container, moves to the last byte before the next quote or bracket, and counts the
 * commas on the way. Most of a reading is lists of numbers, and a branch at each one's end would be
 * slow.
 */
static size_t skip_scalars(struct span text, size_t position, struct json_scan *scan)
{
    size_t commas = 0;

    while (++position < text.length && kind_at(text, position) < BYTE_QUOTE)
        commas += text.text[position] == ',';
    scan->values += commas;
    return position - 1;
}

/* Returns the position of what ends the first value. */
static size_t measure(struct span text, struct json_scan *scan)
{
    enum byte_kind previous = BYTE_SPACE;
    size_t depth = 0;

    for (size_t position = 0; position < text.length; position++) {
        enum byte_kind kind = kind_at(text, position);

        if (kind == BYTE_SPACE)
            continue;
        if (depth == 0 && (kind == BYTE_SEPARATOR || kind == BYTE_CLOSE))
            return position;
        if (text.text[position] == ',' || (previous == BYTE_OPEN && kind != BYTE_CLOSE))
            scan->values++;
        if (kind == BYTE_QUOTE)
            position = skip_string(text, position);
        else if (kind == BYTE_CLOSE)
            depth--;
        else if (kind == BYTE_OPEN && ++depth > scan->nesting)
            scan->nesting = depth;
        if (depth > 0 && kind != BYTE_OPEN)
            position = skip_scalars(text, position, scan);
        previous = kind;
    }
    return text.length;
}

struct json_scan json_scan_next(struct span *rest)
{
    struct json_scan scan = {.values = 1};
    size_t length = measure(*rest, &scan);

    scan.value = span_trim((struct span){rest->text, length});
    if (length < rest->length)
        scan.end = rest->text[length++];
    *rest = (struct span){rest->text + length, rest->length - length};
    return scan;
}

struct span json_scan_inside(struct span container)
{
    return (struct span){container.text + 1, container.length - 1};
}

struct span json_scan_member(struct span object, const char *name)
{
    if (!object.length || object.text[0] != '{')
        return (struct span){0};
    for (struct span rest = json_scan_inside(object); rest.length;) {
        struct span key = json_scan_next(&rest).value;
        struct span value = json_scan_next(&rest).value;

        if (json_scan_is_string(key, name))
            return value;
    }
    return (struct span){0};
}

bool json_scan_is_string(struct span value, const char *text)
{
    size_t length = strlen(text);

    return value.length == length + 2 && value.text[0] == '"' &&
           memcmp(value.text + 1, text, length) == 0;
}
