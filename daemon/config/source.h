/* The file as clean lines, and messages that point into it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct source {
    const char *path;
    /* The bytes that are still to be read. */
    const char *next;
    const char *end;
    struct error *error;

    /* The current line, without its indentation, comment and ending. */
    struct buffer line;
    unsigned number;
    size_t indent;
};

/* Moves to the next line, which must exist. Fails on bytes that no text file holds. */
bool source_advance(struct source *source);

PRINTF_LIKE(3, 4)
void source_complain(const struct source *source, unsigned line, const char *format, ...);

/* Fills in the error as "PATH:LINE: ..." and is false. */
#define SOURCE_FAIL(source, ...) (source_complain(source, __VA_ARGS__), false)
