#include "client/exporter/plan.h"

#include <string.h>

/* A walk over what should be read. Each step gives a query whose `session` is the label. */
struct wishes {
    const struct options *options;
    const struct pmud_listing *listing;
    size_t position;
    size_t standing_count;
    bool ended;
};

static enum pmud_by key_for(const struct wishes *wishes, size_t index)
{
    if (index < pmud_listing_count(wishes->listing) &&
        pmud_listing_target(wishes->listing, index) == PMUD_TARGET_CGROUPS)
        return PMUD_BY_CGROUP;
    return wishes->options->by;
}

/* A name that the daemon lacks is read all the same, for the daemon's own words on it. */
static bool next_named(struct wishes *wishes, struct pmud_query *query)
{
    if (wishes->position == wishes->options->session_count)
        return false;

    const char *name = wishes->options->sessions[wishes->position++];
    size_t index = 0;

    while (index < pmud_listing_count(wishes->listing) &&
           strcmp(pmud_listing_session(wishes->listing, index), name) != 0)
        index++;
    *query = (struct pmud_query){.session = name, .by = key_for(wishes, index)};
    return true;
}

static bool next_standing(struct wishes *wishes, struct pmud_query *query)
{
    while (wishes->position < pmud_listing_count(wishes->listing)) {
        size_t index = wishes->position++;

        if (!pmud_listing_standing(wishes->listing, index))
            continue;
        *query = (struct pmud_query){.session = pmud_listing_session(wishes->listing, index),
                                     .by = key_for(wishes, index)};
        return true;
    }
    return false;
}

static bool next_wish(struct wishes *wishes, struct pmud_query *query)
{
    const struct options *options = wishes->options;
    bool chosen = options->session_count || options->event_list_count;

    if (wishes->ended)
        return false;
    if (chosen ? next_named(wishes, query) : next_standing(wishes, query)) {
        wishes->standing_count++;
        return true;
    }
    wishes->ended = true;
    *query = (struct pmud_query){.session =
                                     options->event_list_count ? ADHOC_SESSION : FALLBACK_CATEGORY,
                                 .by = options->by};
    return options->event_list_count || !wishes->standing_count;
}

bool plan_is_current(const struct plan *plan, const struct options *options,
                     const struct pmud_listing *listing)
{
    struct wishes wishes = {.options = options, .listing = listing};
    size_t count = 0;

    for (struct pmud_query wish; next_wish(&wishes, &wish); count++)
        if (count == plan->count || wish.by != plan->queries[count].by ||
            strcmp(wish.session, plan->labels[count]) != 0)
            return false;
    return count == plan->count && wishes.standing_count == plan->standing_count;
}

static bool reserve(struct plan *plan, size_t count)
{
    plan->labels = calloc(count, sizeof(*plan->labels));
    plan->queries = calloc(count, sizeof(*plan->queries));
    plan->readings = calloc(count, sizeof(*plan->readings));
    plan->errors = calloc(count, sizeof(*plan->errors));
    return plan->labels && plan->queries && plan->readings && plan->errors;
}

static bool add(struct plan *plan, struct pmud_query query)
{
    char *label = strdup(query.session);

    if (!label)
        return false;
    query.session = label;
    plan->labels[plan->count] = label;
    plan->queries[plan->count++] = query;
    return true;
}

bool plan_make(struct plan *plan, const struct options *options, const struct pmud_listing *listing)
{
    struct wishes wishes = {.options = options, .listing = listing};

    plan_clear(plan);

    bool made = reserve(plan, pmud_listing_count(listing) + options->session_count + 1);

    for (struct pmud_query wish; made && next_wish(&wishes, &wish);)
        made = add(plan, wish);
    plan->standing_count = wishes.standing_count;
    if (!made)
        plan_clear(plan);
    return made;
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
