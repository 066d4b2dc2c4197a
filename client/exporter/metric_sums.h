/*
 * Turns metrics into counters, which Prometheus can take over any range and add up.
 *
 * A metric's value cannot be exported as it is: since the session's start it is stale, and since
 * the last scrape it depends on who else scrapes. So each scrape applies the metric's formula to
 * the increase of its inputs, and adds the result to a sum. A ratio adds its numerator to the sum
 * and its denominator to a weight; the increase of one over that of the other is then its value for
 * that range, however the scrapes cut it. A cgroup session has sums for each cgroup, and any other
 * only for its total, since a formula may mix events of CPUs and of packages.
 */
#pragma once

#include "client/exporter/collector.h"

struct metric_sum {
    const char *session;
    const char *metric;
    /* Empty for a session's total. */
    const char *cgroup;
    /* The sum is `positive - negative`. Neither may fall, or Prometheus would see a restart. */
    double positive;
    /* NaN unless the formula can fall below 0. */
    double negative;
    /* NaN unless the metric is a ratio. */
    double weight;
};

/* Zeroed, it is empty. */
struct metric_sums {
    /* Sorted by session, metric and cgroup. */
    struct metric_state **states;
    size_t count;
};

/* A sum begins at 0, and lasts while each snapshot has it. Without memory some are left out. */
void metric_sums_update(struct metric_sums *sums, const struct snapshot *snapshot);
const struct metric_sum *metric_sums_at(const struct metric_sums *sums, size_t index);
void metric_sums_free(struct metric_sums *sums);
