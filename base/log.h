/* A service's log, on standard error. A call makes one line, whatever its arguments hold. */
#pragma once

#include "base/macros.h"

/* The name that begins each line, if it is not "pmud". */
void log_set_program(const char *name);
PRINTF_LIKE(1, 2) void log_line(const char *format, ...);

#define LOG_BURST 10
#define LOG_WINDOW_S 60

/* Guards the lines that clients can cause. Zeroed, it is ready. */
struct log_limit {
    uint64_t window_end;
    unsigned written;
    uint64_t dropped;
};

/* Writes at most LOG_BURST lines in a window, and later says how many it dropped. */
PRINTF_LIKE(3, 4)
void log_limited(struct log_limit *limit, uint64_t now, const char *format, ...);
