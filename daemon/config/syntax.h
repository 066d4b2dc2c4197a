/* The INI syntax: sections, and keys whose values may go on over several lines. */
#pragma once

#include "daemon/config/source.h"

/* The visitor may change the texts in place. It fills in the source's error when it fails. */
struct syntax_visitor {
    /* `title` is what stands between the brackets. */
    bool (*section)(void *context, unsigned line, char *title);
    /* `value` has a newline for each line that it moves down. */
    bool (*setting)(void *context, unsigned line, const char *key, char *value);
    void *context;
};

bool syntax_read(struct source *source, const struct syntax_visitor *visitor);
