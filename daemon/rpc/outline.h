/*
 * Finds where JSON values begin and end, without parsing them and without allocating. jansson
 * judges whether they are valid, but it cannot be told a budget (a tree may be 80 times the size of
 * its text), cannot pause inside a batch, and forgets how a number was written.
 */
#pragma once

#include "proto/framer.h"

struct outline {
    /* Without white space around it. */
    struct span value;
    /* What ended it: a comma, a colon or a closing bracket, or NUL at the end of the text. */
    char end;
    size_t nesting;
    /* Itself and all that it holds. */
    size_t values;
};

/* Takes the first value off `rest`, with what ended it. */
struct outline outline_next(struct span *rest);
/* What follows the first byte, which is the bracket of an object or an array. */
struct span outline_inside(struct span container);
