/* The gzip content coding. */
#pragma once

#include "base/buffer.h"

/* Whether an Accept-Encoding header, which may be NULL, allows it. */
bool gzip_is_accepted(const char *header);
/* Replaces the contents of `out`. False for want of memory. */
bool gzip_compress(const struct buffer *plain, struct buffer *out);
