/* Command lines that must do the same with perf as with pmuctl. world.h has their variables. */
#pragma once

#include "base/macros.h"

enum comparison {
    /* The same status, and on each stream the same lines and fields. */
    SAME_FIELDS,
    /* The same status and standard output. Both print something on standard error. */
    SAME_STREAMS,
    /* Both fail, say why, and print nothing on standard output. */
    BOTH_REFUSE,
};

struct command_line {
    const char *script;
    /* An event whose counts repeat, and by how much they may differ. */
    const char *event;
    double tolerance;
    enum comparison comparison;
};

struct command_lines {
    const struct command_line *items;
    int count;
};

extern const struct command_lines software_lines, cpu_lines, cgroup_lines, lines_without_pmu,
    hardware_lines;
