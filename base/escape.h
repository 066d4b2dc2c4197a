/* Writes other people's text so that it stays text where it goes. It need not be UTF-8. */
#pragma once

#include "base/buffer.h"

enum escape_style {
    /* \xNN for what is not UTF-8, and for what could steer a terminal or forge a line of a log. */
    ESCAPE_TERMINAL,
    /* The inside of a JSON string. A byte that is not UTF-8 becomes %xNN. */
    ESCAPE_JSON,
    /* The same for a path. The % of a "%x" is escaped too, so that different paths stay different.
     */
    ESCAPE_JSON_PATH,
    /* Whole JSON text, as one line of ASCII with the same meaning. */
    ESCAPE_JSON_LINE,
    /* The inside of a Prometheus label. A byte that is not UTF-8 becomes %xNN. */
    ESCAPE_LABEL,
};

/* The most that one byte can become. */
#define ESCAPE_GROWTH 6

/* `to` has room for ESCAPE_GROWTH times the text, and a NUL. Returns the end of what it wrote. */
char *escape_write(char *to, const char *text, enum escape_style style);
void escape_append(struct buffer *out, const char *text, enum escape_style style);
