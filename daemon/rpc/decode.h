/* jansson's parser, made safe against a lack of memory. */
#pragma once

#include <jansson.h>

#include "proto/framer.h"

/* Zeroed, it is empty. */
struct decoded {
    /* It lives in the arena: do not change it, and take no reference to it. */
    json_t *tree;
    void *arena;
};

enum decode_result {
    DECODE_OK,
    DECODE_NO_MEMORY,
    DECODE_MALFORMED,
    /* It is JSON, but a tree cannot hold it: a member twice, 1e999, or half a surrogate pair. */
    DECODE_UNUSABLE,
};

/*
 * Parses any JSON value, in which every number becomes a real: an integer beyond 64 bits would
 * otherwise fail the whole parse. `values` is json_scan's count. Free the result in any case.
 */
enum decode_result decode(struct decoded *out, struct span text, size_t values,
                          json_error_t *problem);
void decoded_free(struct decoded *decoded);
