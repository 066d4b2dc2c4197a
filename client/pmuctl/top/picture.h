/* Lays a board out as lines of safe text, for a screen of a given size. */
#pragma once

#include "client/pmuctl/top/board.h"

struct picture {
    size_t width;
    size_t height;
    bool unicode;
    /* A cgroup has been opened. */
    bool can_go_back;
    /* At most `height` lines, each with a newline. They may need cutting to the width. */
    struct buffer text;
    /* The line of the column titles, or 0 if there is none. */
    size_t heading_line;
    /* That of the cursor, likewise. */
    size_t cursor_line;
};

/* Also sets the board's page, and keeps its scrolling within the rows. */
void picture_draw(struct picture *picture, struct board *board, const char *subject);
