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

/* Whether it is still what the options ask of a daemon with these sessions. */
bool plan_is_current(const struct plan *plan, const struct options *options,
                     const struct pmud_listing *listing);
/* Replaces the plan. Without memory it fails, and leaves it empty. */
bool plan_make(struct plan *plan, const struct options *options,
               const struct pmud_listing *listing);
void plan_drop_readings(struct plan *plan);
void plan_clear(struct plan *plan);
