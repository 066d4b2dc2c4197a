#include "proto/json_scan.h"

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
static size_t measure(struct span text, struct json_scan *scan)
{
    size_t depth = 0;
    char previous = '\0';

    for (size_t position = 0; position < text.length; position++) {
        char byte = text.text[position];

        if (is_json_space(byte))
            continue;
        if (depth == 0 && (byte == ',' || byte == ':' || closes(byte)))
            return position;
        scan->values += byte == ',' || (opens(previous) && !closes(byte));
        if (byte == '"')
            position = skip_string(text, position);
        else if (closes(byte))
            depth--;
        else if (opens(byte) && ++depth > scan->nesting)
            scan->nesting = depth;
        previous = byte;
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
