/* Filling in a caller's `struct pmud_error`, which may be NULL. */
#pragma once

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "client/lib/pmud.h"

PRINTF_LIKE(4, 5)
void failure_set(struct pmud_error *error, enum pmud_error_code code, int system_error,
                 const char *format, ...);

/* These fill in the error and are false, for `return FAILURE(error, ...)`. */
#define FAILURE_ERRNO(...) (failure_set(__VA_ARGS__), false)
#define FAILURE(error, code, ...) FAILURE_ERRNO(error, code, 0, __VA_ARGS__)
#define FAILURE_MEMORY(error) FAILURE_ERRNO(error, PMUD_ERROR_SYSTEM, ENOMEM, "out of memory")
#define FAILURE_SYSTEM(error, action)                                                              \
    FAILURE_ERRNO(error, PMUD_ERROR_SYSTEM, errno, "cannot %s: %s", action, strerror(errno))
#define FAILURE_TIMEOUT(error, ms)                                                                 \
    FAILURE(error, PMUD_ERROR_TIMEOUT,                                                             \
            "no answer from pmud in %d ms; try again, and if it is stuck, restart it", ms)
#define FAILURE_PROTOCOL(error, what)                                                              \
    FAILURE(error, PMUD_ERROR_PROTOCOL,                                                            \
            "the daemon sent %s; check that the socket is pmud's, and of this version", what)

/* Passes on the result of an allocation, and reports it if it failed. */
static inline void *failure_if_null(void *memory, struct pmud_error *error)
{
    if (!memory)
        (void)FAILURE_MEMORY(error);
    return memory;
}
