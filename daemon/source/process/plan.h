/* The groups that a process's events are opened in. Every thread has the same ones. */
#pragma once

#include "base/random.h"
#include "daemon/counter/event_list.h"
#include "daemon/mux/divide.h"

/* The group that always runs, so its time is the process's. Software events join it. */
#define PLAN_CLOCK_GROUP 0

struct plan_event {
    const struct encoding *encoding;
    bool alternate;
    size_t group, slot;
};

/* Only plan.c changes it. */
struct plan {
    const struct event_list *list;
    /* The distinct events, and which of them each item of the list is. */
    struct plan_event *events;
    size_t event_count;
    /* Of events that are equally constrained, this one is opened first. */
    size_t first;
    size_t *item_events;
    /* The leaders that the events need, parallel to the list. */
    struct encoding *leaders;
    struct plan_group {
        size_t size;
        bool is_core;
    } * groups;
    size_t group_count, core_groups;
    /* The core PMU if the events are sure to take turns on it, or else NULL. */
    const struct pmu *overfull;
    /* The last member of each core group, to scale by, or NULL. */
    const struct encoding *reference;
    /* Every event that needs no leader has a group of its own. */
    bool ungrouped;
};

/* `extra`, unless NULL, becomes the first event. False when out of memory; free it even then. */
bool plan_init(struct plan *plan, const struct event_list *list, const struct encoding *extra,
               counter_mask in_use, struct random *random);
void plan_free(struct plan *plan);
void plan_ungroup(struct plan *plan);
/* For each thread. */
size_t plan_descriptors(const struct plan *plan);
/* Whether the reference takes one of the core's counters. */
bool plan_spends_counter(const struct plan *plan);
/* About how many core groups an overfull PMU runs at once. */
size_t plan_groups_at_once(const struct plan *plan);
/* Returns how many of the PMU's counters its largest group takes. */
size_t plan_add_demand(const struct plan *plan, const struct pmu *pmu, struct demand *demand);
