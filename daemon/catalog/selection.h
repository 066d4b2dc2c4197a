/* What a list of names came to: events to count, and the metrics and categories over them. */
#pragma once

#include "daemon/machine/temperature.h"
#include "events/formula.h"

struct selected_event {
    /* As the client wrote it, or as its category or metric does. No two are equal. */
    char *name;
    /* That text, if the event is called by its term `name` instead. Otherwise NULL. */
    char *spelling;
    /* Why this machine cannot count it, or NULL. */
    char *reason;
    /* "ns", "joules", "bytes", another unit from sysfs, or NULL. A count times `scale` is in it. */
    char *unit;
    double scale;
    /*
     * Their counts add up to the event's: one for each type of core, or each box of an uncore PMU.
     * To be opened only if there is no `reason`.
     */
    struct encoding *parts;
    size_t part_count;
    /* An event that is read from files has no parts. */
    enum file_event file;
};

static inline bool selected_event_is_level(const struct selected_event *event)
{
    return event->file == FILE_EVENT_PACKAGE_TEMPERATURE ||
           event->file == FILE_EVENT_CORE_TEMPERATURE;
}

struct selected_metric {
    char *name;
    /* Why it can have no value even if its inputs count, or NULL. */
    char *reason;
    /* "fraction" for a share, another unit, or NULL. */
    char *unit;
    struct formula *formula;
    /* The formula written out, or NULL if it has a reason or is too long for that. */
    char *text;
    /* Indexes into the events, parallel to the formula's inputs. */
    size_t *inputs;
    size_t input_count;
    /* It adds up the types of core of a hybrid CPU, so on each CPU the others' events are 0. */
    bool adds_core_types;
    /* Its formula was chosen by #core_wide, and holds only for all threads of a core together. */
    bool needs_whole_cores;
};

struct selected_category {
    size_t *members;
    size_t member_count;
    /* It is a group in braces, whose events stay together as a metric's inputs do. */
    bool is_group;
};

/* Owns all that it points to but the PMUs, so it outlives a reload of the definitions. It may have
 * no event, if its metrics need none. */
struct selection {
    struct selected_event *events;
    size_t event_count;
    struct selected_metric *metrics;
    size_t metric_count;
    struct selected_category *categories;
    size_t category_count;
};

#define SELECTION_EVENTS_MAX 512
#define SELECTION_INPUTS_MAX FORMULA_INPUTS_MAX

void selection_free(struct selection *selection);
void selected_event_clear(struct selected_event *event);

/* Its index, or `event_count`. */
size_t selection_find_event(const struct selection *selection, const char *name);
/* Why the metric can have no value: its own reason, an input's, or NULL. */
const char *selection_metric_reason(const struct selection *selection,
                                    const struct selected_metric *metric);
/* Whether they count the same events under the same names, and make the same metrics of them. */
bool selections_equal(const struct selection *first, const struct selection *second);
