/* Prometheus's text format, version 0.0.4. */
#pragma once

#include "base/buffer.h"
#include "client/exporter/collector.h"

/* Replaces the contents of `out`. */
void page_write(const struct snapshot *snapshot, struct buffer *out);
