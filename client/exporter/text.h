/* The words of a page: labels, numbers and free text. */
#pragma once

#include "base/buffer.h"

/* name="value". The value must be UTF-8, as all the daemon's strings are. */
void text_append_label(struct buffer *out, const char *name, const char *value);
/* To the nanosecond, without zeroes at the end. */
void text_append_seconds(struct buffer *out, double seconds);
void text_append_ns_as_seconds(struct buffer *out, uint64_t ns);
/* Writes every byte but printable ASCII as \xNN, so that it is safe in a comment or a log. */
void text_append_printable(struct buffer *out, const char *text);
