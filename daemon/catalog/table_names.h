/* The events, metrics and metric groups of perf's tables. All may fail with ERROR_NOT_READY. */
#pragma once

#include "daemon/catalog/provider.h"

/* A core's table. Given a `name`, it is missing and not loaded if the index tells that it lacks
 * that. */
enum lookup table_load(struct resolver *resolver, const struct pmu *core, const char *name,
                       const struct table **out, struct error *error);
/* An event of one PMU. One that cannot be encoded gives the builder its reason. */
enum lookup table_find_alias(struct event_builder *builder, const struct pmu *pmu, const char *name,
                             struct pmu_alias *out, struct error *error);
/* The name of the PMU that an event is for: "cpu" for the cores. */
enum lookup table_find_pmu(struct resolver *resolver, const char *event, const char **out,
                           struct error *error);
/*
 * A metric or else a group, by its name or as "pmu/name/". `core` is the type of core that the name
 * was written for, or NULL.
 */
enum lookup table_find_definition(struct resolver *resolver, const struct pmu *core,
                                  const char *name, struct resolved_definition *out,
                                  struct error *error);
/* The vendor's figure for what perf would sample as "EVENT:R", or NaN. */
bool table_mean_latency(struct resolver *resolver, const struct pmu *core, const char *event,
                        double *out, struct error *error);

/* Whether a table that is loaded has an event of that name. */
bool table_has_event(struct resolver *resolver, const char *name);
/* The same for an event of that type of core. */
bool table_has_core_event(struct resolver *resolver, const struct pmu *core, const char *name);
/* What is broken in a table that is loaded and has no name to be reported with, or NULL. */
const char *table_problem_here(struct resolver *resolver);
bool tables_exist(const struct resolver *resolver);
