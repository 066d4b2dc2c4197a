/* Prometheus's text format, version 0.0.4. */
#pragma once

#include "base/buffer.h"
#include "client/exporter/metric_sums.h"
#include "client/names/cgroup_names.h"

/* What each page hands on to the next. Set `names.kubelet_logs`, and zero the rest. */
struct page_history {
    struct cgroup_names names;
    struct metric_sums sums;
};

/* Replaces the contents of `out`. */
void page_write(const struct snapshot *snapshot, struct page_history *history, struct buffer *out);
void page_history_free(struct page_history *history);
