/* The command line. All commands draw on one table of options, which also gives their help. */
#pragma once

#include <pmud.h>

#include "client/pmuctl/memory.h"
#include "client/pmuctl/output.h"
#include "events/name.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_PERF_CSV, FORMAT_PERF_JSON };

/* One -G. Where it stands among the events decides which of them it is for. */
struct cgroup_option {
    /* An empty one means no cgroup. */
    struct strings paths;
    /* How many of the options' `events` come before it. */
    size_t events_before;
};

/* One --metric. Its name is among the events too. */
struct own_metric {
    char *name;
    const char *expression;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, ordered by meaning. */
struct options {
    const char *socket;
    bool help, version;
    const char *model;
    const char *sort;
    const char *kubelet_logs;

    /* What to count. Each of `events` is a name, or a group in braces. */
    struct strings events;
    struct own_metric *metrics;
    size_t metric_count;
    unsigned detail;
    bool topdown;
    unsigned topdown_level;
    bool no_events;
    enum event_mode mode;
    bool pinned;

    /* Where to count. */
    bool all_cpus;
    const char *cpus;
    /* Processes, or with `ids_are_threads` single threads. */
    pid_t *ids;
    size_t id_count;
    bool ids_are_threads;
    bool no_inherit;
    /* All the paths and globs of `cgroup_options`. */
    struct strings cgroups;
    struct cgroup_option *cgroup_options;
    size_t cgroup_option_count;
    const char *each_cgroup;

    /* When to count. A `repeats` of 0 is for ever. */
    unsigned repeats;
    bool exact;
    unsigned delay_ms, timeout_ms, interval_ms, interval_count;
    const char *pre, *post;
    bool sync;

    /* What to print. */
    bool has_by;
    enum pmud_by by;
    bool per_thread;
    enum format format;
    const char *separator;
    bool metrics_only, summary, no_summary_label, no_big_numbers, clear_screen, list_runs, quiet;
    const char *output;
    bool append;
    /* 0 for none. */
    unsigned log_fd;

    /* What follows the options, with a NULL. */
    char **words;
    size_t word_count;
    /* "--" stands before the words. */
    bool words_are_literal;
};

/* Every command takes the common options, and some of the other sets. */
enum option_set {
    OPTIONS_COMMON = 0,
    OPTIONS_TARGET = 1 << 0,
    OPTIONS_KEYS = 1 << 1,
    OPTIONS_REPORT = 1 << 2,
    OPTIONS_JSON = 1 << 3,
    OPTIONS_MODEL = 1 << 4,
    OPTIONS_TOP = 1 << 5,
    OPTIONS_STAT = 1 << 6,
};

struct syntax {
    /* "pmuctl stat" */
    const char *name;
    unsigned option_sets;
    /* Whether options end at the first word, because the rest is another command line. */
    bool wraps;
};

#define OPTIONS_DEFAULT ((struct options){.repeats = 1})

/* Adds to `options`. argv[0] is skipped. */
bool options_parse(struct options *options, const struct syntax *syntax, int argc, char **argv);
void options_describe(const struct syntax *syntax, struct output *output);
/* Those of `metrics` that these names stand for or refer to, in an array of flags to free(). */
bool *options_needed_metrics(const struct options *options, const struct strings *names);
/* Adds the names to the spec, and the definitions that they need. */
void options_set_events(const struct options *options, const struct strings *names,
                        struct pmud_spec *spec);
void options_free(struct options *options);
