/*
 * The one error convention: a function that can fail takes a `struct error *` last, and returns
 * false or NULL after filling it in. Only daemon/kernel speaks errno.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* Every kind but ERROR_FAULT is a refusal, which the client can fix. */
enum error_kind {
    ERROR_FAULT,
    ERROR_INVALID,
    ERROR_UNKNOWN_EVENT,
    ERROR_UNSUPPORTED,
    ERROR_UNKNOWN_SESSION,
    ERROR_NO_SUCH_TARGET,
    ERROR_PERMISSION_DENIED,
    ERROR_LIMIT,
    ERROR_BUSY,
    /* Within the daemon only: a job is loading what is needed, so wait for it and try again. */
    ERROR_NOT_READY,
};

struct error {
    enum error_kind kind;
    /* The cause and the remedy. May quote a client's bytes: escape it on the way out. */
    char message[512];
};

PRINTF_LIKE(3, 4)
void error_set(struct error *error, enum error_kind kind, const char *format, ...);

/* These fill in the error and are false, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL(error, ERROR_FAULT, "out of memory")

/* The same for a constructor: `return error_no_memory(error);` returns NULL. */
static inline void *error_no_memory(struct error *error)
{
    (void)FAIL_MEMORY(error);
    return NULL;
}
