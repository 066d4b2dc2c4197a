/*
 * Finds where JSON values begin and end, without parsing them and without allocating. jansson
 * judges whether they are valid, but it cannot be told a budget (a tree may be 80 times the size of
 * its text), cannot pause inside a batch, and forgets how a number was written.
 */
#pragma once

#include "proto/framer.h"

struct json_scan {
    /* Without white space around it. */
    struct span value;
    /* What ended it: a comma, a colon or a closing bracket, or NUL at the end of the text. */
    char end;
    size_t nesting;
    /* Itself and all that it holds. */
    size_t values;
};

/* Takes the first value off `rest`, with what ended it. */
struct json_scan json_scan_next(struct span *rest);
/* What follows the first byte, which is the bracket of an object or an array. */
struct span json_scan_inside(struct span container);
/* The value of an object's first member of this name, written without escapes, or no bytes. */
struct span json_scan_member(struct span object, const char *name);
/* Whether the value is this text in quotes. */
bool json_scan_is_string(struct span value, const char *text);
