/* The names that perf gives to the kernel's generic hardware, cache and software events. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* What the kernel does with a request to count only user or only kernel mode. */
enum mode_filter {
    MODE_FILTER_WORKS,
    MODE_FILTER_IGNORED,
    /* The event only ever happens in the kernel. */
    MODE_FILTER_KERNEL_ONLY,
};

struct perf_event {
    /* The spelling that perf lists. */
    char name[32];
    /* Another that it lists, or NULL. */
    const char *alias;
    char description[80];
    uint32_t type;
    uint64_t config;
    const char *unit;
    enum mode_filter filter;
};

/* Takes any of perf's spellings. */
bool perf_event_find(const char *name, struct perf_event *out);
bool perf_event_from_code(uint32_t type, uint64_t config, struct perf_event *out);
/* The events in turn. Start `cursor` at 0. */
bool perf_event_next(size_t *cursor, struct perf_event *out);
/* Why a name that perf takes is not something to count, or NULL. */
const char *perf_event_refusal(const char *name);

/* An event of another PMU that is a known name even on a machine that lacks it. */
struct known_event {
    const char *pmu;
    const char *name;
    const char *description;
    /* As Linux describes it on x86, for answers about a model. */
    uint64_t config;
    const char *unit;
    double scale;
    /* What a machine needs to have it. */
    const char *needs;
};

/* Ends with an entry that is all zero. */
extern const struct known_event known_events[];
const struct known_event *known_event_find(const char *pmu, const char *name);
/* Whether Linux has a counting PMU of this name on some machine. */
bool is_known_pmu(const char *name);
