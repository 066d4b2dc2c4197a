/* Counts the cgroups that patterns match, each with kernel events of its own on every CPU. */
#pragma once

#include "daemon/source/source.h"

/* The patterns must outlive it. */
struct source *cgroup_source_new(struct source_context *context, const char *const *patterns,
                                 size_t count, struct error *error);
