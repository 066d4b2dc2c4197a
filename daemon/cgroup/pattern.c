#include "daemon/cgroup/pattern.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/buffer.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

/* Moves on to the next component that means something, and returns its length. */
static size_t next_component(const char **cursor)
{
    for (;;) {
        *cursor += strspn(*cursor, "/");

        size_t length = strcspn(*cursor, "/");

        if (length != 1 || **cursor != '.')
            return length;
        ++*cursor;
    }
}

bool pattern_check(const char *pattern, struct error *error)
{
    const char *cursor = pattern;

    if (!*pattern)
        return FAIL(error, ERROR_INVALID, "a cgroup path is empty; write \"/\" for the root");
    if (strlen(pattern) >= PATH_MAX)
        return FAIL(error, ERROR_LIMIT, "a cgroup path is longer than %d bytes", PATH_MAX - 1);
    if (!strncmp(pattern, USUAL_MOUNT, strlen(USUAL_MOUNT)))
        return FAIL(
            error, ERROR_INVALID,
            "the cgroup path \"%.200s\" begins with the mount point; write it from the cgroup "
            "root down, like \"system.slice/cron.service\"",
            pattern);
    for (size_t length; (length = next_component(&cursor)); cursor += length)
        if (length == 2 && !strncmp(cursor, "..", 2))
            return FAIL(error, ERROR_INVALID,
                        "the cgroup path \"%.200s\" holds \"..\"; write it from the cgroup root "
                        "down, like \"system.slice/cron.service\"",
                        pattern);
    return true;
}

bool pattern_is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?[");
}

static void append_components(struct buffer *out, const char *pattern, const char separator[1])
{
    size_t start = out->length;

    for (size_t length; (length = next_component(&pattern)); pattern += length) {
        buffer_append(out, separator, out->length > start);
        buffer_append(out, pattern, length);
    }
}

char *pattern_normalise(const char *pattern)
{
    struct buffer path = {0};

    buffer_append(&path, "", 0);
    append_components(&path, pattern, "/");
    if (path.failed)
        buffer_free(&path);
    return path.data;
}

/* In the text, each component ends with a NUL, and each pattern with an empty component. */
static bool index_steps(struct patterns *patterns, size_t length, struct error *error)
{
    size_t count = 0;

    for (size_t i = 0; i < length; i++)
        count += !patterns->text[i];
    if (count > PATTERN_STEPS_MAX)
        return FAIL(error, ERROR_LIMIT,
                    "the cgroup paths and their levels come to %zu, and the limit is %d; "
                    "use a glob",
                    count, PATTERN_STEPS_MAX);
    patterns->steps = calloc(count + 1, sizeof(*patterns->steps));
    if (!patterns->steps)
        return FAIL_MEMORY(error);
    for (const char *step = patterns->text; patterns->count < count; step += strlen(step) + 1)
        patterns->steps[patterns->count++] = *step ? step : NULL;
    return true;
}

bool patterns_init(struct patterns *patterns, const char *const *list, size_t count,
                   struct error *error)
{
    struct buffer text = {0};

    for (size_t i = 0; i < count; i++)
        if (!pattern_check(list[i], error))
            return false;
    for (size_t i = 0; i < count; i++) {
        size_t start = text.length;

        append_components(&text, list[i], "");
        buffer_append(&text, "\0", text.length > start ? 2 : 1);
    }
    *patterns = (struct patterns){.text = text.data};
    if (text.failed ? FAIL_MEMORY(error) : index_steps(patterns, text.length, error))
        return true;
    patterns_free(patterns);
    return false;
}

void patterns_free(struct patterns *patterns)
{
    free(patterns->text);
    free(patterns->steps);
    *patterns = (struct patterns){0};
}

static bool has_step(const struct pattern_state *state, size_t step)
{
    return state->words[step / 64] >> (step % 64) & 1;
}

static bool is_any_depth(const struct patterns *patterns, size_t step)
{
    const char *text = patterns->steps[step];

    return text && text[0] == '*' && text[1] == '*' && !text[2];
}

/* "**" may stand for no level at all, so reaching it also reaches the step after it. */
static void reach(const struct patterns *patterns, struct pattern_state *state, size_t step)
{
    do
        state->words[step / 64] |= UINT64_C(1) << (step % 64);
    while (is_any_depth(patterns, step++));
}

struct pattern_state patterns_at_root(const struct patterns *patterns)
{
    struct pattern_state state = {0};

    for (size_t step = 0; step < patterns->count; step++)
        if (step == 0 || !patterns->steps[step - 1])
            reach(patterns, &state, step);
    return state;
}

/* Systemd's names hold backslashes, and any name may hold brackets. */
static bool fits(const char *component, const char *name)
{
    return !strcmp(component, name) || !fnmatch(component, name, FNM_NOESCAPE);
}

bool patterns_enter(const struct patterns *patterns, const struct pattern_state *parent,
                    const char *name, struct pattern_state *child)
{
    bool alive = false;

    *child = (struct pattern_state){0};
    for (size_t step = 0; step < patterns->count; step++) {
        if (!has_step(parent, step) || !patterns->steps[step])
            continue;
        if (is_any_depth(patterns, step))
            reach(patterns, child, step);
        else if (fits(patterns->steps[step], name))
            reach(patterns, child, step + 1);
        else
            continue;
        alive = true;
    }
    return alive;
}

bool patterns_match(const struct patterns *patterns, const struct pattern_state *state)
{
    for (size_t step = 0; step < patterns->count; step++)
        if (!patterns->steps[step] && has_step(state, step))
            return true;
    return false;
}
