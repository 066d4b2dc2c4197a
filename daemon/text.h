/* Tells what in other people's text must be escaped before it is shown. */
#pragma once

#include <stddef.h>

struct glyph {
    enum { GLYPH_PLAIN, GLYPH_CONTROL, GLYPH_INVALID } kind;
    /* In bytes. The last byte of a control character is its code point. */
    size_t length;
};

/* The first character of a string that is not empty, or its first byte if that is not UTF-8. */
struct glyph glyph_at(const char *text);
