/* Labels and numbers, as Prometheus reads them. */
#pragma once

#include "base/buffer.h"

/* name="value". */
void text_append_label(struct buffer *out, const char *name, const char *value);
/* To the nanosecond, without zeroes at the end. */
void text_append_seconds(struct buffer *out, double seconds);
void text_append_ns_as_seconds(struct buffer *out, uint64_t ns);
