/* Cuts the file into section titles and settings. A setting's value may go on over many lines. */
#include "daemon/config/syntax.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* A setting whose value may still grow. */
struct setting {
    /* 0 if there is none. */
    unsigned line;
    size_t indent;
    struct buffer key;
    struct buffer value;
    /* The line that the newlines in the value account for. */
    unsigned last_line;
    bool after_backslash;
};

struct reader {
    struct source *source;
    const struct syntax_visitor *visitor;
    struct setting setting;
};

static bool looks_like_setting(const char *line)
{
    const char *after = line + strspn(line, KEY_CHARACTERS);
    const char *separator = after + strspn(after, " \t");

    /* "cycles:u" is an event. */
    return after != line && (*separator == '=' || (*separator == ':' && strchr(" \t", after[1])));
}

static bool value_ends_with(const struct setting *setting, const char *characters)
{
    return setting->value.length == 0 ||
           strchr(characters, setting->value.data[setting->value.length - 1]);
}

static bool continues(const struct setting *setting, const struct source *source)
{
    const char *line = source->line.data;

    if (!setting->line || (*line == '[' && line[source->line.length - 1] == ']'))
        return false;
    if (setting->after_backslash)
        return true;
    return !looks_like_setting(line) &&
           (source->indent > setting->indent || *line == ',' || value_ends_with(setting, ","));
}

static void extend(struct setting *setting, const char *text, unsigned line)
{
    size_t length = strlen(text);
    /* As in a shell, a backslash in the middle of a word joins its halves. */
    bool joined = setting->after_backslash && !value_ends_with(setting, " \t,");

    for (; !joined && setting->last_line < line; setting->last_line++)
        buffer_append_text(&setting->value, "\n");
    setting->after_backslash = length && text[length - 1] == '\\';
    buffer_append(&setting->value, text, length - setting->after_backslash);
}

static bool finish_setting(struct reader *reader)
{
    struct setting *setting = &reader->setting;
    unsigned line = setting->line;

    setting->line = 0;
    if (setting->key.failed || setting->value.failed)
        return FAIL_MEMORY(reader->source->error);
    return !line || reader->visitor->setting(reader->visitor->context, line, setting->key.data,
                                             setting->value.data);
}

static bool read_section(struct reader *reader)
{
    struct source *source = reader->source;
    char *bracket = strchr(source->line.data, ']');

    if (!bracket)
        return SOURCE_FAIL(source, source->number, "the section's title lacks its closing ]");
    if (bracket[1])
        return SOURCE_FAIL(source, source->number,
                           "\"%.60s\" follows the section's title; give it a line of its own",
                           bracket + 1 + strspn(bracket + 1, " \t"));
    *bracket = '\0';
    return reader->visitor->section(reader->visitor->context, source->number,
                                    source->line.data + 1);
}

static bool read_setting(struct reader *reader)
{
    const struct source *source = reader->source;
    struct setting *setting = &reader->setting;
    const char *line = source->line.data;
    const char *separator = strpbrk(line, "=:");

    if (!separator || separator == line)
        return SOURCE_FAIL(source, source->number,
                           "\"%.60s\" is neither \"key = value\" nor a [section]; indent it to go "
                           "on with a list, or begin it with # to make it a comment",
                           line);

    size_t key_length = (size_t)(separator - line);

    while (strchr(" \t", line[key_length - 1]))
        key_length--;
    setting->line = setting->last_line = source->number;
    setting->indent = source->indent;
    setting->after_backslash = false;
    buffer_truncate(&setting->key, 0);
    buffer_truncate(&setting->value, 0);
    buffer_append(&setting->key, line, key_length);
    extend(setting, separator + 1 + strspn(separator + 1, " \t"), source->number);
    return true;
}

static bool read_line(struct reader *reader)
{
    const struct source *source = reader->source;

    if (source->line.length == 0)
        return true;
    if (continues(&reader->setting, source)) {
        extend(&reader->setting, source->line.data, source->number);
        return true;
    }
    if (!finish_setting(reader))
        return false;
    return *source->line.data == '[' ? read_section(reader) : read_setting(reader);
}

bool syntax_read(struct source *source, const struct syntax_visitor *visitor)
{
    struct reader reader = {.source = source, .visitor = visitor};
    bool good = true;

    while (good && source->next < source->end)
        good = source_advance(source) && read_line(&reader);
    good = good && finish_setting(&reader);
    buffer_free(&reader.setting.key);
    buffer_free(&reader.setting.value);
    return good;
}
