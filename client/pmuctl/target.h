/* What the command line says to count on: CPUs, processes, threads or cgroups. */
#pragma once

#include "client/pmuctl/options.h"

/* Whether any of -a, -C, -p, -t, -G and --for-each-cgroup is given. */
bool target_is_named(const struct options *options);
bool target_has_cgroups(const struct options *options);
/* Refuses targets that exclude each other. As in perf, -p and -t override -a and -C. */
bool target_check(struct options *options);
/* "all CPUs", "process 7", ... */
void target_describe(const struct options *options, struct buffer *out);
/* Sets all of the target but its cgroups. */
void target_set(const struct options *options, struct pmud_spec *spec);
