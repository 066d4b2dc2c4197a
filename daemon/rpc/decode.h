/* jansson's parser, made safe against a lack of memory. */
#pragma once

#include <jansson.h>

#include "proto/framer.h"

/*
 * Parses any JSON value, in which every number becomes a real: an integer beyond 64 bits would
 * otherwise fail the whole parse. On failure, the problem's text is empty if memory ran out.
 */
json_t *decode(struct span text, size_t flags, json_error_t *problem);
