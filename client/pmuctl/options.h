/* The command line. All commands draw on one table of options, which also gives their help. */
#pragma once

#include <pmud.h>

#include "client/pmuctl/output.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV };

struct options {
    const char *socket;
    bool help;
    bool version;
    /* What -e, --metric, -C, -G and --pinned ask for. */
    struct pmud_spec *spec;
    bool has_events;
    bool all_cpus;
    const char *cpus;
    /* The patterns, for a heading. */
    struct buffer cgroups;
    bool pinned;
    pid_t pid;
    bool has_by;
    enum pmud_by by;
    unsigned interval_ms;
    enum format format;
    const char *output;
    const char *model;
    const char *sort;
    /* What follows the options, with a NULL. */
    char **words;
    size_t word_count;
};

/* Each option has a letter, whether or not it has a short form. */
#define OPTIONS_COMMON "shV"
#define OPTIONS_TARGET "eMaCpGP"

struct syntax {
    /* "pmuctl stat" */
    const char *name;
    const char *letters;
    /* Whether options end at the first word, because the rest is another command line. */
    bool wraps;
};

/* Adds to `options`. argv[0] is skipped. */
bool options_parse(struct options *options, const struct syntax *syntax, int argc, char **argv);
void options_describe(const struct syntax *syntax, struct output *output);
bool options_add_cgroup(struct options *options, const char *pattern);
/* Whether any of -a, -C, -p and -G is given. */
bool options_name_target(const struct options *options);
/* "all CPUs", "process 7", ... */
void options_describe_target(const struct options *options, struct buffer *out);
void options_free(struct options *options);
