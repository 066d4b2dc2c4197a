/* One set of results, put in the order of the command line. Every format prints from this. */
#pragma once

#include "client/pmuctl/options.h"
#include "client/pmuctl/report/results.h"

enum span {
    SPAN_WHOLE,
    SPAN_INTERVAL,
    /* The whole, after its intervals. */
    SPAN_SUMMARY,
};

/* A name on the command line. It may also be a category, which has no series of its own. */
struct report_event {
    /* As the daemon calls it, and as perf would: that leaves out the suffix of --all-user. */
    char *name, *label;
    /* NULL unless the events have cgroups of their own. */
    const char *cgroup;
};

struct line {
    const struct result_series *series;
    /* As in perf. */
    const char *label;
};

struct lines {
    const struct options *options;
    const struct results *results;
    enum span span;
    /* The time at the end of an interval, from the start of the first. */
    double clock_s;
    /* Nothing has been printed before these. */
    bool is_first;
    /* The counters, and then the metrics. */
    struct line *items;
    size_t count;
};

/* Fills `items`, which are to free(). */
void lines_arrange(struct lines *lines, const struct report_event *events, size_t event_count);
/* Whether the results are the means of several runs. */
bool lines_are_means(const struct lines *lines);
/* A key for people, to free(): "3", "0:1", "nginx-1234". */
char *lines_key_name(const struct lines *lines, size_t key);
