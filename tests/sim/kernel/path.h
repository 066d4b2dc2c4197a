/* Walks the names of a path without copying them. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Moves a path to its next name, and returns that name's length: 0 at the end. */
static inline size_t path_next_name(const char **path)
{
    *path += strspn(*path, "/");
    return strcspn(*path, "/");
}

static inline bool path_name_is(const char *path, size_t length, const char *name)
{
    return strncmp(name, path, length) == 0 && name[length] == '\0';
}
