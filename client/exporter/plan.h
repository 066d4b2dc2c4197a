/* Which sessions a scrape reads, with room for what it reads. */
#pragma once

#include "client/exporter/options.h"

/* Zeroed, it is empty. */
struct plan {
    size_t count;
    /* Standing sessions come first. A last one that is the bridge's own is not among them. */
    size_t standing_count;
    char **labels;
    /* The collector fills in the name of the bridge's own session. */
    struct pmud_query *queries;
    struct pmud_reading **readings;
    struct pmud_error *errors;
};

enum plan_change { PLAN_UNCHANGED, PLAN_CHANGED, PLAN_NO_MEMORY };

/* Makes it what the options ask of a daemon with these sessions. After a failure, clear it. */
enum plan_change plan_update(struct plan *plan, const struct options *options,
                             const struct pmud_listing *listing);
void plan_drop_readings(struct plan *plan);
void plan_clear(struct plan *plan);
