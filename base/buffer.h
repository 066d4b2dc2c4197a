/* A growing run of bytes. A zeroed buffer is empty. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
    /* Set by the first append that finds no memory, so that a writer checks once, at its end. */
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and a NUL. */
static inline bool buffer_reserve(struct buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->length || buffer_grow(buffer, extra);
}

/* Appends leave a NUL after the data. */
static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer_reserve(buffer, length))
        return;
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_u64(struct buffer *buffer, uint64_t number);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents as a string, also when there are none. */
const char *buffer_text(const struct buffer *buffer);
/* Keeps the first `length` bytes and the memory, and forgets a failure. */
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);
