/* Names are compared without the locale, in which "I" may not be the capital of "i" (Turkish). */
#pragma once

#include <stdbool.h>

static inline int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static inline bool ascii_equal_nocase(const char *one, const char *other)
{
    for (; ascii_lower(*one) == ascii_lower(*other); one++, other++) {
        if (!*one)
            return true;
    }
    return false;
}
