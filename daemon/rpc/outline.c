#include "daemon/rpc/outline.h"

/* From an opening quote to the closing one, or to the last byte. */
static size_t skip_string(struct span text, size_t position)
{
    while (++position < text.length && text.text[position] != '"')
        position += text.text[position] == '\\';
    return position < text.length ? position : text.length - 1;
}

static bool opens(char byte)
{
    return byte == '{' || byte == '[';
}

static bool closes(char byte)
{
    return byte == '}' || byte == ']';
}

/* Returns the position of what ends the first value. */
static size_t measure(struct span text, struct outline *outline)
{
    size_t depth = 0;
    char previous = '\0';

    for (size_t position = 0; position < text.length; position++) {
        char byte = text.text[position];

        if (is_json_space(byte))
            continue;
        if (depth == 0 && (byte == ',' || byte == ':' || closes(byte)))
            return position;
        outline->values += byte == ',' || (opens(previous) && !closes(byte));
        if (byte == '"')
            position = skip_string(text, position);
        else if (closes(byte))
            depth--;
        else if (opens(byte) && ++depth > outline->nesting)
            outline->nesting = depth;
        previous = byte;
    }
    return text.length;
}

struct outline outline_next(struct span *rest)
{
    struct outline outline = {.values = 1};
    size_t length = measure(*rest, &outline);

    outline.value = span_trim((struct span){rest->text, length});
    if (length < rest->length)
        outline.end = rest->text[length++];
    *rest = (struct span){rest->text + length, rest->length - length};
    return outline;
}

struct span outline_inside(struct span container)
{
    return (struct span){container.text + 1, container.length - 1};
}
