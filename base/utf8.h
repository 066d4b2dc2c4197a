#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct character {
    uint32_t point;
    size_t length;
    bool valid;
};

/* The first character of a string that is not empty. A byte that is not UTF-8 reads as U+FFFD. */
static inline struct character utf8_decode(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character invalid = {0xfffd, 1, false};
    uint32_t lead = (unsigned char)text[0];
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint32_t point = lead & (0x7fU >> length);

    if (lead < 0x80)
        return (struct character){lead, 1, true};
    if (lead < 0xc0 || lead > 0xf4)
        return invalid;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return invalid;
        point = point << 6 | (text[i] & 0x3f);
    }
    if (point < least[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        return invalid;
    return (struct character){point, length, true};
}
