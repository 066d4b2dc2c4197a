/* Libraries that are opened at their first use, since they cost much memory even when idle. */
#pragma once

#include "base/error.h"

/* For a list of functions: declares a member that points to one. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LIBRARY_POINTER(name) __typeof__(name) *name;

struct library_function {
    const char *name;
    void **address;
};

/* Sets each function's address. The library stays open. */
bool library_open(const char *name, const struct library_function *functions, size_t count,
                  struct error *error);
