/* Tells what in other people's text must be escaped before it is shown. */
#pragma once

#include "base/utf8.h"

/* C0, DEL and C1, on which a terminal may act. */
static inline bool is_control(struct character character)
{
    return character.point < ' ' || (character.point >= 0x7f && character.point < 0xa0);
}
