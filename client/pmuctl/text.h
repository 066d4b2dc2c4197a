/*
 * Names and messages come from the daemon and its other clients. These append them so that they
 * stay text: whatever could steer a terminal, or is not UTF-8, is written as an escape like \x1b.
 */
#pragma once

#include "base/buffer.h"

void text_append_safe(struct buffer *out, const char *text);
/* As one field, which no spreadsheet takes for a formula. */
void text_append_csv(struct buffer *out, const char *text);
/* Valid JSON, as one line of ASCII with the same meaning. */
void text_append_json_line(struct buffer *out, const char *json);

/* The rest are for text that is already safe. Widths are in a terminal's columns. */
size_t text_width(const char *text);
/* How many of its first bytes fit. */
size_t text_fit(const char *text, size_t width);
/* The longest ending that fits. */
const char *text_tail(const char *text, size_t width);
void text_append_spaces(struct buffer *out, size_t count);
/* Breaks lines at spaces, for text that starts at column `indent`. A `limit` of 0 is none. */
void text_append_wrapped(struct buffer *out, const char *text, size_t indent, size_t limit);
