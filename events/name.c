#include "events/name.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define PMU_SYNTAX "write it as pmu/event/ or pmu/term=value,.../"
/* perf labels its output with this term. Here a counter always goes by the whole name. */
#define LABEL_TERM "name"

static bool parse_mode(const char *suffix, enum event_mode *mode)
{
    static const struct {
        const char *suffix;
        enum event_mode mode;
    } modes[] = {{"u", MODE_USER}, {"k", MODE_KERNEL}, {"uk", MODE_ALL}, {"ku", MODE_ALL}};

    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        if (strcasecmp(suffix, modes[i].suffix) == 0) {
            *mode = modes[i].mode;
            return true;
        }
    }
    return false;
}

static void cut_suffix(struct event_name *name)
{
    char *colon = strrchr(name->base, ':');
    char *slash = strrchr(name->base, '/');

    if (colon && colon != name->base && parse_mode(colon + 1, &name->mode))
        *colon = '\0';
    else if (slash && slash != strchr(name->base, '/') && parse_mode(slash + 1, &name->mode))
        slash[1] = '\0';
}

bool event_name_parse(const char *text, struct event_name *out, struct error *error)
{
    size_t length = strnlen(text, EVENT_NAME_MAX + 1);

    if (length > EVENT_NAME_MAX)
        return FAIL(error, ERROR_LIMIT, "the name \"%.40s...\" is longer than %d bytes", text,
                    EVENT_NAME_MAX);
    if (length == 0)
        return FAIL(error, ERROR_INVALID,
                    "an event's name is empty; `pmuctl list` shows the names to choose from");
    memcpy(out->base, text, length + 1);
    out->mode = MODE_ALL;
    cut_suffix(out);
    return true;
}

const char *event_mode_suffix(enum event_mode mode)
{
    return mode == MODE_USER ? ":u" : mode == MODE_KERNEL ? ":k" : "";
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;

    if (!isxdigit((unsigned char)*text))
        return false;
    errno = 0;
    *number = strtoull(text, &end, base);
    return !*end && !errno;
}

bool event_name_raw_code(const char *name, uint64_t *config)
{
    return tolower((unsigned char)*name) == 'r' && parse_number(name + 1, 16, config);
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    return text + strspn(text, " ");
}

static bool parse_term(char *text, struct event_term *term, struct error *error)
{
    const char *key = trim(strsep(&text, "="));
    const char *value = text ? trim(text) : NULL;

    *term = (struct event_term){.key = key, .value = 1, .has_value = value};
    if (!*key)
        return FAIL(error, ERROR_INVALID, "a term has no name; " PMU_SYNTAX);
    if (!value || strcasecmp(key, LABEL_TERM) == 0)
        return true;
    term->open = strcmp(value, "?") == 0;
    /* As in perf, a leading zero does not mean octal. */
    if (term->open || parse_number(value, strncasecmp(value, "0x", 2) ? 10 : 16, &term->value))
        return true;
    return FAIL(error, ERROR_INVALID,
                "the term \"%s\" needs a number of up to 64 bits, such as 12 or 0x3c, not \"%s\"",
                key, value);
}

static bool parse_terms(char *list, struct event_terms *out, struct error *error)
{
    for (out->count = 0; list;) {
        if (out->count == EVENT_TERMS_MAX)
            return FAIL(error, ERROR_INVALID, "an event may have up to %d terms", EVENT_TERMS_MAX);
        if (!parse_term(strsep(&list, ","), &out->terms[out->count], error))
            return false;
        out->count += strcasecmp(out->terms[out->count].key, LABEL_TERM) != 0;
    }
    return out->count || FAIL(error, ERROR_INVALID, "a name alone is no event; " PMU_SYNTAX);
}

static bool copy_text(const char *text, struct event_terms *out, struct error *error)
{
    if ((size_t)snprintf(out->text, sizeof(out->text), "%s", text) >= sizeof(out->text))
        return FAIL(error, ERROR_INVALID, "an event's terms may be up to %d bytes", EVENT_NAME_MAX);
    return true;
}

bool event_terms_parse(const char *name, struct event_terms *out, struct error *error)
{
    char *rest = out->text;

    if (!copy_text(name, out, error))
        return false;
    out->pmu = strsep(&rest, "/");

    char *list = strsep(&rest, "/");

    if (!rest || *rest || !*out->pmu || !*list)
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" is malformed; " PMU_SYNTAX ", with no suffix but :u or :k", name);
    return parse_terms(list, out, error);
}

bool event_terms_parse_list(const char *list, struct event_terms *out, struct error *error)
{
    out->pmu = NULL;
    return copy_text(list, out, error) && parse_terms(out->text, out, error);
}

static bool take_bit(const char **text, unsigned long *bit)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *bit = strtoul(*text, &end, 10);
    *text = end;
    return *bit < 64;
}

static bool take_range(const char **text, uint64_t *bits)
{
    unsigned long first;

    if (!take_bit(text, &first))
        return false;

    unsigned long last = first;

    if (**text == '-') {
        ++*text;
        if (!take_bit(text, &last) || last < first)
            return false;
    }
    *bits |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
    return true;
}

bool event_field_parse(const char *layout, struct event_field *out)
{
    *out = (struct event_field){0};
    if (strncmp(layout, "config", strlen("config")) != 0)
        return false;
    layout += strlen("config");
    if (*layout == '1' || *layout == '2')
        out->word = (unsigned)(*layout++ - '0');
    if (*layout != ':')
        return false;
    do {
        layout++;
        if (!take_range(&layout, &out->bits))
            return false;
    } while (*layout == ',');
    return !*layout;
}

bool event_field_store(struct event_field field, uint64_t value, uint64_t *word)
{
    *word &= ~field.bits;
    for (uint64_t bits = field.bits; bits; bits &= bits - 1, value >>= 1)
        if (value & 1)
            *word |= bits & -bits;
    return value == 0;
}
