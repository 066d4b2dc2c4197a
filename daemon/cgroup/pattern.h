/* Cgroup paths and globs, matched one level at a time as the tree is walked. */
#pragma once

#include "base/error.h"

#define PATTERN_STEPS_MAX 1024

/* Every pattern's components, each pattern followed by a NULL. Zeroed, it is empty. */
struct patterns {
    char *text;
    const char **steps;
    size_t count;
};

/* The steps that a path has led to. */
struct pattern_state {
    uint64_t words[PATTERN_STEPS_MAX / 64];
};

bool pattern_check(const char *pattern, struct error *error);
bool pattern_is_glob(const char *pattern);
/* The path without empty and "." components. The caller frees it. NULL when out of memory. */
char *pattern_normalise(const char *pattern);

bool patterns_init(struct patterns *patterns, const char *const *list, size_t count,
                   struct error *error);
void patterns_free(struct patterns *patterns);

struct pattern_state patterns_at_root(const struct patterns *patterns);
/* Returns false if nothing at or below the child can match. */
bool patterns_enter(const struct patterns *patterns, const struct pattern_state *parent,
                    const char *name, struct pattern_state *child);
bool patterns_match(const struct patterns *patterns, const struct pattern_state *state);
