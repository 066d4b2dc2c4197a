#include "daemon/config/lists.h"

#include <ctype.h>

#include "base/array.h"

struct scanner {
    const struct source *source;
    const char *next;
    unsigned line;
    struct buffer item;
};

/* Moves one item from the text to `item`. */
typedef bool item_scanner(struct scanner *scanner);

static char take(struct scanner *scanner)
{
    scanner->line += *scanner->next == '\n';
    return *scanner->next++;
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* No event's name holds a space or a quote, so those can only stand between names. */
static bool scan_event(struct scanner *scanner)
{
    unsigned first_line = scanner->line;
    bool in_terms = false;
    bool in_group = false;

    while (*scanner->next && (in_terms || in_group || !strchr(", \t\n", *scanner->next))) {
        char character = take(scanner);
        size_t length = scanner->item.length;
        bool is_first = !length || (!in_terms && strchr("{,", scanner->item.data[length - 1]));

        /* A slash before the PMU's name opens no terms. */
        if (character == '/' && !is_first)
            in_terms = !in_terms;
        if (character == '{' || character == '}')
            in_group = character == '{';
        if (!isspace((unsigned char)character) && !is_quote(character))
            buffer_append(&scanner->item, &character, 1);
    }
    if (in_terms)
        return SOURCE_FAIL(scanner->source, first_line,
                           "the event \"%.60s\" lacks its closing /; write it like "
                           "cpu/event=0x3c,umask=1/, on one line or with \\ at each line's end",
                           buffer_text(&scanner->item));
    return true;
}

/*
 * A pattern that matches nothing is no error, since cgroups come and go. So whatever could be meant
 * in two ways is refused here: it would otherwise count nothing, silently.
 */
static bool refuse_path(const struct scanner *scanner, const char *problem)
{
    size_t length = strcspn(scanner->next, "\n");

    return SOURCE_FAIL(scanner->source, scanner->line, "in the cgroups \"%.*s\", %s",
                       length < 80 ? (int)length : 80, scanner->next, problem);
}

static bool take_path(struct scanner *scanner, const char *path, size_t length, const char *rest)
{
    rest += strspn(rest, " \t");
    if (!strchr(",\n", *rest))
        return refuse_path(scanner, "a comma is missing; or else put quotes around a path that "
                                    "holds a space, # or ;");
    buffer_append(&scanner->item, path, length);
    scanner->next = rest;
    return true;
}

static bool scan_quoted_path(struct scanner *scanner)
{
    const char *path = scanner->next + 1;
    size_t length = strcspn(path, (const char[]){*scanner->next, ',', '\n', '\0'});

    if (path[length] == ',')
        return refuse_path(scanner, "a comma stands inside quotes; quote each path by itself, and "
                                    "write ? for a comma in a name");
    if (path[length] != *scanner->next)
        return refuse_path(scanner, "a closing quote is missing");
    return take_path(scanner, path, length, path + length + 1);
}

static bool scan_path(struct scanner *scanner)
{
    const char *path = scanner->next;
    size_t length = strcspn(path, ", \t\n#;");

    if (is_quote(*path))
        return scan_quoted_path(scanner);
    if (length && is_quote(path[length - 1]))
        return refuse_path(scanner, "an opening quote is missing");
    if (path[length] == ',' && memchr(path, '{', length))
        return refuse_path(scanner, "braces offer no choice; write out each path");
    return take_path(scanner, path, length, path + length);
}

static bool add_item(struct config_list *list, const struct scanner *scanner, unsigned line)
{
    if (list->count == CONFIG_ITEMS_MAX)
        return SOURCE_FAIL(scanner->source, line,
                           "the list has more than %d items; split it between sections",
                           CONFIG_ITEMS_MAX);
    if (!ARRAY_RESERVE(list->items, list->count) || !ARRAY_RESERVE(list->lines, list->count))
        return FAIL_MEMORY(scanner->source->error);
    list->items[list->count] = strdup(scanner->item.data);
    if (!list->items[list->count])
        return FAIL_MEMORY(scanner->source->error);
    list->lines[list->count++] = line;
    return true;
}

static bool parse_item(struct config_list *list, struct scanner *scanner, item_scanner *scan)
{
    unsigned line = scanner->line;

    buffer_truncate(&scanner->item, 0);
    if (!scan(scanner))
        return false;
    if (scanner->item.failed)
        return FAIL_MEMORY(scanner->source->error);
    return scanner->item.length == 0 || add_item(list, scanner, line);
}

static bool parse(struct config_list *list, const struct source *source, unsigned line,
                  const char *value, item_scanner *scan)
{
    struct scanner scanner = {.source = source, .next = value, .line = line};
    bool good = true;

    while (good && *scanner.next) {
        if (strchr(", \t\n", *scanner.next))
            take(&scanner);
        else
            good = parse_item(list, &scanner, scan);
    }
    buffer_free(&scanner.item);
    if (good && list->count == 0)
        return SOURCE_FAIL(source, line, "the list is empty; name something, or remove the line");
    return good;
}

bool list_parse_events(struct config_list *list, const struct source *source, unsigned line,
                       const char *value)
{
    return parse(list, source, line, value, scan_event);
}

bool list_parse_cgroups(struct config_list *list, const struct source *source, unsigned line,
                        const char *value)
{
    return parse(list, source, line, value, scan_path);
}

void list_free(struct config_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    free(list->lines);
}
