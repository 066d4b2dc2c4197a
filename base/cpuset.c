#include "base/cpuset.h"

#include <ctype.h>

int cpuset_next(const struct cpuset *set, int cpu)
{
    for (; cpu < CPUSET_SIZE; cpu = (cpu / 64 + 1) * 64) {
        uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

        if (rest)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}

size_t cpuset_count(const struct cpuset *set)
{
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(set->words); i++)
        count += (size_t)__builtin_popcountll(set->words[i]);
    return count;
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < ARRAY_LENGTH(set->words); i++)
        set->words[i] &= other->words[i];
}

void cpuset_subtract(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < ARRAY_LENGTH(set->words); i++)
        set->words[i] &= ~other->words[i];
}

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* These return what is wrong, or NULL. */
static const char *parse_id(const char **cursor, int *id)
{
    const char *text = skip_space(*cursor);

    if (!isdigit((unsigned char)*text))
        return "a CPU number is missing";
    for (*id = 0; isdigit((unsigned char)*text); text++) {
        *id = *id * 10 + (*text - '0');
        if (*id >= CPUSET_SIZE)
            return "CPU numbers end at 8191";
    }
    *cursor = skip_space(text);
    return NULL;
}

static const char *parse_range(struct cpuset *set, const char **cursor)
{
    int first = 0;
    const char *problem = parse_id(cursor, &first);
    int last = first;

    if (!problem && **cursor == '-') {
        ++*cursor;
        problem = parse_id(cursor, &last);
    }
    if (problem)
        return problem;
    if (last < first)
        return "a range runs backwards";
    /* By words, so that a long list of wide ranges stays cheap. */
    for (int word = first / 64; word <= last / 64; word++) {
        uint64_t from = word == first / 64 ? UINT64_MAX << (first % 64) : UINT64_MAX;
        uint64_t to = word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;

        set->words[word] |= from & to;
    }
    return NULL;
}

bool cpuset_parse(struct cpuset *set, const char *text, struct error *error)
{
    const char *cursor = skip_space(text);

    *set = (struct cpuset){0};
    if (!*cursor)
        return true;
    for (;; cursor++) {
        const char *problem = parse_range(set, &cursor);

        if (!problem && *cursor && *cursor != ',')
            problem = "items are separated by commas";
        if (problem)
            return FAIL(error, ERROR_INVALID,
                        "bad CPU list \"%.80s\": %s; write one like \"0-3,8\"", text, problem);
        if (!*cursor)
            return true;
    }
}

void cpuset_format(const struct cpuset *set, struct buffer *out)
{
    const char *separator = "";

    for (int first = cpuset_next(set, 0); first >= 0;) {
        int last = first;

        while (cpuset_has(set, last + 1))
            last++;
        buffer_printf(out, "%s%d", separator, first);
        if (last > first)
            buffer_printf(out, "-%d", last);
        separator = ",";
        first = cpuset_next(set, last + 1);
    }
}
