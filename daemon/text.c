#include "daemon/text.h"

#include <stdbool.h>
#include <stdint.h>

static bool is_shortest_form(uint32_t point, size_t length)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    return point >= least[length];
}

static bool is_character(uint32_t point)
{
    return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

struct glyph glyph_at(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const struct glyph invalid = {GLYPH_INVALID, 1};

    if (bytes[0] < 0x80)
        return (struct glyph){bytes[0] < ' ' || bytes[0] == 0x7f ? GLYPH_CONTROL : GLYPH_PLAIN, 1};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return invalid;

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t point = bytes[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    if (!is_shortest_form(point, length) || !is_character(point))
        return invalid;
    return (struct glyph){point < 0xa0 ? GLYPH_CONTROL : GLYPH_PLAIN, length};
}
