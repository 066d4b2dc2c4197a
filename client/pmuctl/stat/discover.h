/* Targets that pmuctl looks up by itself, once, as perf does. */
#pragma once

#include "client/pmuctl/options.h"
#include "client/pmuctl/report/results.h"

/* `list` has paths or regular expressions. The paths come out as a reading's keys have them. */
bool discover_cgroups(const char *list, struct strings *paths);
/* The threads of -t, or those that the processes of -p have now. */
bool discover_threads(const struct options *options, struct result_key **threads, size_t *count);
