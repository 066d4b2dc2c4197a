#include "events/name.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/ascii.h"

#define PMU_SYNTAX "write it as pmu/event/ or pmu/term=value,.../"
#define GROUP_SYNTAX "write it as {event,event} or {event,event}:u"

/* In the order of their bits. */
#define MODIFIERS "ukhHGIDpPSWeb"
/* The others are about sampling, or ask for what pmud does in any case. */
#define MODIFIERS_THAT_MATTER "ukhHGID"

static unsigned bit_of(int letter)
{
    static const char letters[] = MODIFIERS;

    return 1U << (strchr(letters, letter) - letters);
}

static void interpret_modifiers(struct event_name *name)
{
    bool user = name->modifiers & bit_of('u');
    bool kernel = name->modifiers & bit_of('k');
    bool host = name->modifiers & bit_of('H');
    bool guest = name->modifiers & bit_of('G');

    name->mode = MODE_ALL;
    if (user != kernel)
        name->mode = user ? MODE_USER : MODE_KERNEL;
    name->pinned = name->modifiers & bit_of('D');
    name->host_only = host && !guest;
    name->guest_only = guest && !host;
    name->refusal = NULL;
    if (name->modifiers & bit_of('h') && !(user && kernel))
        name->refusal = "the hypervisor is counted only with both other modes; leave out :h";
    if (name->modifiers & bit_of('I'))
        name->refusal = "idle time cannot be left out; leave out :I";
}

/* The bits of a text that has only `allowed` letters, or else 0. U and K stand for u and k. */
static unsigned parse_modifiers(const char *text, const char *allowed)
{
    unsigned bits = 0;

    for (; *text; text++) {
        int letter = *text == 'U' || *text == 'K' ? ascii_lower(*text) : *text;

        if (!strchr(allowed, letter))
            return 0;
        bits |= bit_of(letter);
    }
    return bits;
}

/* There may be several suffixes, since a group or an option adds its own. */
static bool cut_suffixes(struct event_name *name, const char *allowed)
{
    bool found = false;

    for (char *colon; (colon = strrchr(name->base, ':')) && colon != name->base;) {
        unsigned bits = parse_modifiers(colon + 1, allowed);

        if (!bits)
            break;
        name->modifiers |= bits;
        *colon = '\0';
        found = true;
    }
    interpret_modifiers(name);
    return found;
}

bool event_name_cut_modifiers(struct event_name *name)
{
    return cut_suffixes(name, MODIFIERS);
}

static void write_suffix(unsigned bits, char suffix[EVENT_SUFFIX_SIZE])
{
    size_t length = 1;

    for (const char *letter = MODIFIERS_THAT_MATTER; *letter; letter++) {
        if (bits & bit_of(*letter))
            suffix[length++] = *letter;
    }
    suffix[0] = length > 1 ? ':' : '\0';
    suffix[length] = '\0';
}

void event_name_inherit(struct event_name *name, const struct event_name *outer,
                        char suffix[EVENT_SUFFIX_SIZE])
{
    unsigned bits = outer->modifiers & ~bit_of('D');

    /* Those that together leave nothing out would widen the name's own. */
    if (outer->mode == MODE_ALL && !outer->refusal)
        bits &= ~parse_modifiers("ukh", MODIFIERS);
    if (!outer->host_only && !outer->guest_only)
        bits &= ~parse_modifiers("HG", MODIFIERS);
    write_suffix(bits & ~name->modifiers, suffix);
    name->modifiers |= bits;
    interpret_modifiers(name);
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    return text + strspn(text, " ");
}

/* Terms that perf takes for any event, and that mean nothing for counting. */
static bool is_ignored_term(const char *key)
{
    static const char *const keys[] = {"period",    "freq",      "call-graph", "stack-size",
                                       "max-stack", "metric-id", "overwrite",  "no-overwrite"};

    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        if (ascii_equal_nocase(key, keys[i]))
            return true;
    }
    return false;
}

static bool take_label(struct event_name *name, char *value, struct error *error)
{
    size_t length = strlen(value);

    if (length >= 2 && *value == '\'' && value[length - 1] == '\'') {
        value[length - 1] = '\0';
        value++;
    }
    if (!*value || strpbrk(value, "{}"))
        return FAIL(error, ERROR_INVALID, "the term \"name\" needs a text without braces");
    memcpy(name->label, value, strlen(value) + 1);
    return true;
}

/* Where a term ends: at a comma outside quotes, or with the text. */
static size_t term_length(const char *text)
{
    bool quoted = false;
    size_t length = 0;

    for (; text[length] && (quoted || text[length] != ','); length++) {
        if (text[length] == '\'')
            quoted = !quoted;
    }
    return length;
}

/* Keeps the terms that choose the event. With none left, as in cycles/name=x/, the slashes go. */
static bool sift_terms(struct event_name *name, char *opening, char *closing, struct error *error)
{
    char *kept = opening + 1;

    *closing = '\0';
    for (char *term = opening + 1; term <= closing && opening + 1 < closing;) {
        size_t length = term_length(term);
        char copy[EVENT_NAME_MAX + 1];
        char *value = copy;

        snprintf(copy, sizeof(copy), "%.*s", (int)length, term);

        const char *key = trim(strsep(&value, "="));

        if (value && ascii_equal_nocase(key, "name")) {
            if (!take_label(name, trim(value), error))
                return false;
        } else if (!is_ignored_term(key)) {
            memmove(kept, term, length);
            kept += length;
            *kept++ = ',';
        }
        term += length + 1;
    }
    if (kept == opening + 1) {
        *opening = '\0';
    } else {
        kept[-1] = '/';
        *kept = '\0';
    }
    return true;
}

/* What is malformed stays as it is, for event_terms_parse() to refuse. */
static bool parse_slashes(struct event_name *name, struct error *error)
{
    event_name_cut_modifiers(name);

    char *opening = strchr(name->base, '/');
    char *closing = strrchr(name->base, '/');
    unsigned bits = parse_modifiers(closing + 1, MODIFIERS);

    if (opening == name->base || opening == closing || (closing[1] && !bits))
        return true;
    name->modifiers |= bits;
    interpret_modifiers(name);
    return sift_terms(name, opening, closing, error);
}

bool event_name_parse(const char *text, struct event_name *out, struct error *error)
{
    size_t length = strlen(text);

    if (length > EVENT_NAME_MAX)
        return FAIL(error, ERROR_LIMIT,
                    "the name \"%.40s...\" has %zu bytes and the limit is %d; shorten it", text,
                    length, EVENT_NAME_MAX);
    if (length == 0)
        return FAIL(error, ERROR_INVALID,
                    "an event's name is empty; `pmuctl list` shows the names to choose from");
    /* perf passes over a slash before the PMU's name, and people's scripts have it. */
    if (*text == '/' && strchr(text + 1, '/') != strrchr(text + 1, '/'))
        text++;
    *out = (struct event_name){0};
    memcpy(out->base, text, strlen(text) + 1);
    if (strchr(out->base, '/'))
        return parse_slashes(out, error);
    cut_suffixes(out, "uk");
    return true;
}

bool event_name_is_group(const char *text)
{
    return strchr(text, '{');
}

bool event_group_parse(const char *text, struct event_group *out, struct error *error)
{
    if (strlen(text) > PROTO_GROUP_MAX)
        return FAIL(error, ERROR_LIMIT, "the group \"%.40s...\" is longer than %d bytes", text,
                    PROTO_GROUP_MAX);

    const char *opening = strchr(text, '{');
    const char *closing = opening ? opening + 1 + strcspn(opening + 1, "{}") : NULL;

    if (!closing || *closing != '}')
        return FAIL(error, ERROR_INVALID,
                    "the group \"%.100s\" lacks its closing brace, or holds another; " GROUP_SYNTAX,
                    text);

    const char *letters = closing + (closing[1] == ':' ? 2 : 1);
    unsigned bits = parse_modifiers(letters, MODIFIERS);

    if (closing[1] && !bits)
        return FAIL(error, ERROR_INVALID, "\"%.40s\" cannot follow a group; " GROUP_SYNTAX,
                    closing + 1);
    snprintf(out->members, sizeof(out->members), "%.*s", (int)(closing - opening - 1), opening + 1);
    out->position = 0;
    write_suffix(bits, out->suffix);
    if (!event_group_next(out))
        return FAIL(error, ERROR_INVALID, "a group is empty; " GROUP_SYNTAX);
    out->position = 0;
    return true;
}

bool event_group_next(struct event_group *group)
{
    const char *rest = group->members + group->position;
    size_t length;
    const char *name = proto_next_name(&rest, &length);

    if (!name)
        return false;
    group->position = (size_t)(rest - group->members);
    /* One that is too long stays so, for event_name_parse() to refuse. */
    group->typed_length = length > EVENT_NAME_MAX ? EVENT_NAME_MAX + 1 : length;
    memcpy(group->member, name, group->typed_length);
    memcpy(group->member + group->typed_length, group->suffix, strlen(group->suffix) + 1);
    return true;
}

const char *event_mode_suffix(enum event_mode mode)
{
    static const char *const suffixes[] = {
        [MODE_ALL] = "", [MODE_USER] = ":u", [MODE_KERNEL] = ":k"};

    return suffixes[mode];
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

static bool parse_term(char *text, struct event_term *term, struct error *error)
{
    const char *key = trim(strsep(&text, "="));
    const char *value = text ? trim(text) : NULL;

    *term = (struct event_term){.key = key, .value = 1, .has_value = value};
    if (!*key)
        return FAIL(error, ERROR_INVALID, "a term has no name; " PMU_SYNTAX);
    if (!value)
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
        out->count++;
    }
    return true;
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
                    "\"%s\" is malformed; " PMU_SYNTAX ", and after that only modifiers such as u",
                    name);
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
