#include "client/exporter/plan.h"

#include <stdlib.h>
#include <string.h>

static enum pmud_by key_for(const struct options *options, const struct pmud_listing *listing,
                            size_t index)
{
    if (index < pmud_listing_count(listing) &&
        pmud_listing_target(listing, index) == PMUD_TARGET_CGROUPS)
        return PMUD_BY_CGROUP;
    return options->by;
}

/* Past the end if the daemon lacks it. It is read all the same, for the daemon's words on it. */
static size_t find_session(const struct pmud_listing *listing, const char *name)
{
    size_t index = 0;

    while (index < pmud_listing_count(listing) &&
           strcmp(pmud_listing_session(listing, index), name) != 0)
        index++;
    return index;
}

/* Lists the standing sessions that should be read, and returns their number. */
static size_t choose_standing(const struct options *options, const struct pmud_listing *listing,
                              struct pmud_query *queries)
{
    size_t count = 0;

    for (; count < options->session_count; count++) {
        queries[count].session = options->sessions[count];
        queries[count].by =
            key_for(options, listing, find_session(listing, queries[count].session));
    }
    if (count || options->event_list_count)
        return count;
    for (size_t i = 0; i < pmud_listing_count(listing); i++) {
        if (!pmud_listing_standing(listing, i))
            continue;
        queries[count].session = pmud_listing_session(listing, i);
        queries[count++].by = key_for(options, listing, i);
    }
    return count;
}

static bool has_queries(const struct plan *plan, const struct pmud_query *queries, size_t count)
{
    if (count != plan->count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (queries[i].by != plan->queries[i].by ||
            strcmp(queries[i].session, plan->labels[i]) != 0)
            return false;
    }
    return true;
}

static bool set_queries(struct plan *plan, const struct pmud_query *queries, size_t count)
{
    plan->labels = calloc(count, sizeof(*plan->labels));
    plan->queries = calloc(count, sizeof(*plan->queries));
    plan->readings = calloc(count, sizeof(*plan->readings));
    plan->errors = calloc(count, sizeof(*plan->errors));
    if (!plan->labels || !plan->queries || !plan->readings || !plan->errors)
        return false;
    for (; plan->count < count; plan->count++) {
        char *label = strdup(queries[plan->count].session);

        if (!label)
            return false;
        plan->labels[plan->count] = label;
        plan->queries[plan->count] = queries[plan->count];
        plan->queries[plan->count].session = label;
    }
    return true;
}

enum plan_change plan_update(struct plan *plan, const struct options *options,
                             const struct pmud_listing *listing)
{
    size_t most = pmud_listing_count(listing) + options->session_count + 1;
    struct pmud_query *queries = calloc(most, sizeof(*queries));

    if (!queries)
        return PLAN_NO_MEMORY;

    size_t standing_count = choose_standing(options, listing, queries);
    size_t count = standing_count;
    enum plan_change change = PLAN_UNCHANGED;

    if (options->event_list_count)
        queries[count++] = (struct pmud_query){.session = ADHOC_SESSION, .by = options->by};
    else if (!standing_count)
        queries[count++] = (struct pmud_query){.session = FALLBACK_CATEGORY, .by = options->by};
    if (standing_count != plan->standing_count || !has_queries(plan, queries, count)) {
        plan_clear(plan);
        plan->standing_count = standing_count;
        change = set_queries(plan, queries, count) ? PLAN_CHANGED : PLAN_NO_MEMORY;
    }
    free(queries);
    return change;
}

void plan_drop_readings(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        pmud_reading_free(plan->readings[i]);
        plan->readings[i] = NULL;
    }
}

void plan_clear(struct plan *plan)
{
    plan_drop_readings(plan);
    for (size_t i = 0; i < plan->count; i++)
        free(plan->labels[i]);
    free(plan->labels);
    free(plan->queries);
    free(plan->readings);
    free(plan->errors);
    *plan = (struct plan){0};
}
