/* The command line of `stat`, worked out: which events to count, and in which cgroups or threads.
 */
#pragma once

#include "client/pmuctl/report/lines.h"

/* The times that perf has as events. pmuctl takes them itself. */
enum time_event { TIME_DURATION, TIME_USER, TIME_SYSTEM, TIME_EVENT_COUNT };

extern const char *const time_event_names[TIME_EVENT_COUNT];

/* A name, or a group in braces, as the daemon is to get it. */
struct request_item {
    char *text;
    /* NULL unless the events have cgroups of their own. */
    const char *cgroup;
    bool pinned;
};

struct request {
    struct request_item *items;
    size_t item_count;
    /* One for each name, also those inside groups and the times. */
    struct report_event *events;
    size_t event_count;
    bool times[TIME_EVENT_COUNT];
    /* Each event has a cgroup of its own, or none. */
    bool has_own_cgroups;
    /* What --for-each-cgroup comes to. */
    struct strings each_cgroup;
    /* Those of --per-thread. */
    struct result_key *threads;
    size_t thread_count;
};

/* Whether the target is the command itself. */
bool request_counts_command(const struct options *options);

/* Fills a zeroed request, which points into the options. Each failure is the user's mistake. */
bool request_read_events(struct request *request, const struct options *options);
/* Then looks for the cgroups of --for-each-cgroup and the threads of --per-thread. */
bool request_find_targets(struct request *request, const struct options *options);
void request_free(struct request *request);
