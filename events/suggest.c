#include "events/suggest.h"

#include <ctype.h>
#include <sys/param.h>

#define FAR SIZE_MAX
/* A name that merely holds the typed text ranks below every misspelling. */
#define CONTAINED_DISTANCE 4
#define CONTAINED_LENGTH_MIN 3

static int fold(char letter)
{
    return letter && strchr("_.: ", letter) ? '-' : tolower((unsigned char)letter);
}

/* Insertions, deletions, changes and swaps of neighbours, or FAR if more than `limit`. */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    size_t rows[3][SUGGESTION_LENGTH_MAX + 1];

    if (MAX(a_length, b_length) - MIN(a_length, b_length) > limit)
        return FAR;
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        size_t least = row[0] = i;

        for (size_t j = 1; j <= b_length; j++) {
            size_t changed = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));

            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, changed);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > limit)
            return FAR;
    }
    return rows[a_length % 3][b_length] <= limit ? rows[a_length % 3][b_length] : FAR;
}

static size_t distance_to(const char *typed, const char *name)
{
    size_t length = strlen(typed);
    size_t limit = MIN(1 + length / 5, CONTAINED_DISTANCE - 1);
    const char *colon = strchr(name, ':');
    size_t whole = edit_distance(typed, name, limit);
    size_t bare = colon ? edit_distance(typed, colon + 1, limit) : FAR;

    if (MIN(whole, bare) == FAR && length >= CONTAINED_LENGTH_MIN && strcasestr(name, typed))
        return CONTAINED_DISTANCE + strlen(name) - length;
    return MIN(whole, bare);
}

static bool already_holds(const struct suggestions *suggestions, const char *name)
{
    for (size_t i = 0; i < suggestions->count; i++)
        if (edit_distance(suggestions->best[i].name, name, 0) == 0)
            return true;
    return false;
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
    size_t length = strlen(name);
    size_t distance = length > SUGGESTION_LENGTH_MAX ? FAR : distance_to(suggestions->typed, name);
    size_t place = suggestions->count;

    if (distance == FAR || already_holds(suggestions, name))
        return;
    for (; place && suggestions->best[place - 1].distance > distance; place--)
        if (place < SUGGESTIONS_MAX)
            suggestions->best[place] = suggestions->best[place - 1];
    if (place == SUGGESTIONS_MAX)
        return;
    memcpy(suggestions->best[place].name, name, length + 1);
    suggestions->best[place].distance = distance;
    suggestions->count = MIN(suggestions->count + 1, SUGGESTIONS_MAX);
}

void suggestions_format(const struct suggestions *suggestions, struct buffer *out)
{
    for (size_t i = 0; i < suggestions->count; i++) {
        const char *joint = i + 1 == suggestions->count ? " or " : ", ";

        buffer_printf(out, "%s\"%s\"", i ? joint : "", suggestions->best[i].name);
    }
}
