/* Parses texts for the tests. */
#pragma once

#include "daemon/config/config.h"

/* Asserts that the text is good, and that it comes to this outline: see outline() for its form. */
void assert_reads_as(const char *text, const char *expected);
/* Asserts that the bytes are refused on that line, with these words. */
void assert_refused(const char *bytes, size_t length, unsigned line, const char *words);
/* Asserts that the text is good. */
struct config *parse_good(const char *text);
