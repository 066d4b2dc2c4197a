#include "daemon/config/source.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#define TAB_WIDTH 8

/* What editors and web pages put into a text, which looks like the right-hand side. */
static const struct lookalike {
    const char *bytes;
    const char *resolved;
} lookalikes[] = {
    {"\xef\xbb\xbf", ""},   /* A byte order mark; joined files have several. */
    {"\xe2\x80\x8b", ""},   /* A space of no width. */
    {"\xc2\xa0", " "},      /* A space that does not break. */
    {"\xe2\x80\x9c", "\""}, /* Typographic quotes. */
    {"\xe2\x80\x9d", "\""}, {"\xe2\x80\x98", "'"}, {"\xe2\x80\x99", "'"}, {"\f", " "}, {"\v", " "},
};

void source_complain(const struct source *source, unsigned line, const char *format, ...)
{
    char cause[sizeof(source->error->message)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    error_set(source->error, ERROR_INVALID, "%s:%u: %s", source->path, line, cause);
}

static bool skip(struct source *source, const char *bytes)
{
    size_t length = strlen(bytes);

    if ((size_t)(source->end - source->next) < length || memcmp(source->next, bytes, length) != 0)
        return false;
    source->next += length;
    return true;
}

static bool skip_line_ending(struct source *source)
{
    return source->next == source->end || skip(source, "\r\n") || skip(source, "\n") ||
           skip(source, "\r");
}

static void copy_character(struct source *source)
{
    for (size_t i = 0; i < ARRAY_LENGTH(lookalikes); i++) {
        if (*source->next == *lookalikes[i].bytes && skip(source, lookalikes[i].bytes)) {
            buffer_append_text(&source->line, lookalikes[i].resolved);
            return;
        }
    }
    buffer_append(&source->line, source->next++, 1);
}

/* A comment begins with # or ; outside quotes, where a word could begin or after a bracket. */
static size_t length_before_comment(const char *line)
{
    char quote = '\0';
    size_t i = 0;

    for (; line[i]; i++) {
        bool word_begins = i == 0 || strchr(" \t,=:\"'", line[i - 1]);

        if (quote && line[i] == quote)
            quote = '\0';
        else if (!quote && word_begins && strchr("\"'", line[i]))
            quote = line[i];
        else if (!quote && strchr("#;", line[i]) && (word_begins || line[i - 1] == ']'))
            break;
    }
    return i;
}

static void trim(struct source *source)
{
    struct buffer *line = &source->line;
    size_t first = 0;
    size_t end = length_before_comment(line->data);

    for (source->indent = 0; isblank((unsigned char)line->data[first]); first++)
        source->indent += line->data[first] == '\t' ? TAB_WIDTH - source->indent % TAB_WIDTH : 1;
    while (end > first && isblank((unsigned char)line->data[end - 1]))
        end--;
    memmove(line->data, line->data + first, end - first);
    buffer_truncate(line, end - first);
}

static bool check_no_nul(const struct source *source)
{
    if (strlen(source->line.data) == source->line.length)
        return true;
    if (source->number == 1)
        return SOURCE_FAIL(source, 1,
                           "the file is UTF-16 or is not text (it holds NUL bytes); save it as "
                           "UTF-8");
    return SOURCE_FAIL(source, source->number,
                       "the line holds a NUL byte; the file is damaged, or partly UTF-16");
}

static bool check_no_controls(const struct source *source)
{
    for (const char *c = source->line.data; *c; c++)
        if (iscntrl((unsigned char)*c) && *c != '\t')
            return SOURCE_FAIL(source, source->number,
                               "the line holds the control character 0x%02x; remove it",
                               (unsigned)*c);
    return true;
}

bool source_advance(struct source *source)
{
    source->number++;
    buffer_truncate(&source->line, 0);
    buffer_append_text(&source->line, "");
    while (!skip_line_ending(source))
        copy_character(source);
    if (source->line.failed)
        return FAIL_MEMORY(source->error);
    if (!check_no_nul(source))
        return false;
    trim(source);
    return check_no_controls(source);
}
