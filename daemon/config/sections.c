#include "daemon/config/sections.h"

#include <stdio.h>
#include <strings.h>

#include "daemon/config/settings.h"
#include "daemon/config/syntax.h"
#include "events/suggest.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

struct section {
    const struct section_kind *kind;
    /* The configuration's, or "". */
    const char *name;
    unsigned line;
};

struct reader {
    struct config *config;
    struct source *source;
    struct section sections[CONFIG_SECTIONS_MAX];
    size_t count;
    /* Where each key of the newest section was set, or 0. */
    unsigned key_lines[SECTION_KEYS_MAX];
};

struct hint {
    char text[SUGGESTION_LENGTH_MAX + 32];
};

static struct hint hint_from(const struct suggestions *near)
{
    struct hint hint = {""};

    if (near->count)
        snprintf(hint.text, sizeof(hint.text), " (did you mean \"%s\"?)", near->best[0].name);
    return hint;
}

static bool finish_section(const struct reader *reader)
{
    const struct section *section = reader->count ? &reader->sections[reader->count - 1] : NULL;

    if (!section || !section->kind->add || reader->key_lines[0])
        return true;
    return SOURCE_FAIL(reader->source, section->line,
                       "[%s %s] has no \"%s\"; add a line \"%s = ...\", or remove the section",
                       section->kind->name, section->name, section->kind->keys[0].name,
                       section->kind->keys[0].name);
}

static const struct section_kind *find_kind(const struct reader *reader, unsigned line,
                                            const char *word)
{
    struct suggestions near = {.typed = word};

    for (size_t i = 0; i < SECTION_KIND_COUNT; i++) {
        if (strcasecmp(word, section_kinds[i].name) == 0)
            return &section_kinds[i];
        suggestions_offer(&near, section_kinds[i].name);
    }
    source_complain(reader->source, line,
                    "unknown section \"%.60s\"%s; there are [daemon], [session NAME], "
                    "[category NAME] and [metric NAME]",
                    word, hint_from(&near).text);
    return NULL;
}

static bool check_name(const struct reader *reader, const struct section *section)
{
    const char *name = section->name;
    const char *kind = section->kind->name;

    if (!section->kind->add && *name)
        return SOURCE_FAIL(reader->source, section->line, "[%s] takes no name; remove \"%.60s\"",
                           kind, name);
    if (section->kind->add && !*name)
        return SOURCE_FAIL(reader->source, section->line, "the %s has no name; write [%s NAME]",
                           kind, kind);
    if (strlen(name) > CONFIG_NAME_MAX || name[strspn(name, NAME_CHARACTERS)])
        return SOURCE_FAIL(reader->source, section->line,
                           "\"%.80s\" cannot name a %s; use up to %d of A-Z, a-z, 0-9, \"-\", "
                           "\"_\" and \".\"",
                           name, kind, CONFIG_NAME_MAX);
    return true;
}

/* Categories and metrics go into the same table, so they cannot share a name either. */
static bool check_unique(const struct reader *reader, const struct section *section)
{
    for (size_t i = 0; i < reader->count; i++) {
        const struct section *other = &reader->sections[i];

        if (other->kind->add == section->kind->add && strcasecmp(other->name, section->name) == 0)
            return SOURCE_FAIL(reader->source, section->line,
                               "[%s%s%s] is already on line %u; merge the two%s", other->kind->name,
                               *other->name ? " " : "", other->name, other->line,
                               *other->name ? ", or rename one" : "");
    }
    return true;
}

static bool add_section(struct reader *reader, struct section section)
{
    char *name = NULL;

    if (reader->count == CONFIG_SECTIONS_MAX)
        return SOURCE_FAIL(reader->source, section.line,
                           "the file has more than %d sections; merge some", CONFIG_SECTIONS_MAX);
    if (section.kind->add) {
        name = strdup(section.name);
        if (!name || !section.kind->add(reader->config, name, section.line)) {
            free(name);
            return FAIL_MEMORY(reader->source->error);
        }
    }
    section.name = name ? name : "";
    reader->sections[reader->count++] = section;
    memset(reader->key_lines, 0, sizeof(reader->key_lines));
    return true;
}

static bool begin_section(void *context, unsigned line, char *title)
{
    struct reader *reader = context;
    char *name = text_unwrap(title);
    const char *word = strsep(&name, " \t");

    if (!finish_section(reader))
        return false;

    struct section section = {find_kind(reader, line, word), name ? text_unwrap(name) : "", line};

    return section.kind && check_name(reader, &section) && check_unique(reader, &section) &&
           add_section(reader, section);
}

static const struct section_key *find_key(const struct reader *reader, unsigned line,
                                          const struct section_kind *kind, const char *name)
{
    struct suggestions near = {.typed = name};
    char known[64] = "";

    for (size_t i = 0; i < SECTION_KEYS_MAX && kind->keys[i].name; i++) {
        if (strcasecmp(name, kind->keys[i].name) == 0)
            return &kind->keys[i];
        suggestions_offer(&near, kind->keys[i].name);
        snprintf(strchr(known, '\0'), sizeof(known) - strlen(known), "%s%s", i ? ", " : "",
                 kind->keys[i].name);
    }
    source_complain(reader->source, line, "unknown key \"%.60s\"%s; a [%s] section takes: %s", name,
                    hint_from(&near).text, kind->name, known);
    return NULL;
}

static bool assign(struct reader *reader, const struct section_key *key, unsigned *first_line,
                   const struct setting *setting)
{
    if (*first_line)
        return SOURCE_FAIL(reader->source, setting->line,
                           "\"%s\" is already set on line %u; keep one, and separate a list's "
                           "items with commas",
                           key->name, *first_line);
    if (!setting->value[strspn(setting->value, " \t\n\"'")])
        return SOURCE_FAIL(reader->source, setting->line,
                           "\"%s\" has no value; give it one, or remove the line", key->name);
    *first_line = setting->line;
    return key->assign(setting);
}

static bool take_setting(void *context, unsigned line, const char *name, char *value)
{
    struct reader *reader = context;
    struct setting setting = {reader->config, reader->source, line, NULL};

    if (reader->count == 0)
        return SOURCE_FAIL(reader->source, line,
                           "\"%.60s\" stands before any section; put it under [daemon] or "
                           "[session NAME]",
                           name);

    const struct section_kind *kind = reader->sections[reader->count - 1].kind;
    const struct section_key *key = find_key(reader, line, kind, name);

    setting.value = value;
    return key && assign(reader, key, &reader->key_lines[key - kind->keys], &setting);
}

bool sections_read(struct config *config, struct source *source)
{
    CLEANUP(free_pointer) struct reader *reader = malloc(sizeof(*reader));

    if (!reader)
        return FAIL_MEMORY(source->error);
    /* The table is left untouched, so that its pages take no memory. */
    reader->config = config;
    reader->source = source;
    reader->count = 0;
    return syntax_read(source, &(struct syntax_visitor){begin_section, take_setting, reader}) &&
           finish_section(reader);
}
