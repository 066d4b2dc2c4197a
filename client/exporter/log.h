/* Messages on standard error. */
#pragma once

#include "base/buffer.h"
#include "client/exporter/snapshot.h"

/* What has been said about the latest snapshot. Zeroed, it is that all is well. */
struct log {
    struct buffer trouble;
};

void log_line(const char *message);
/* Says what is wrong when that changes, not at every scrape. */
void log_snapshot(struct log *log, const struct snapshot *snapshot);
void log_free(struct log *log);
