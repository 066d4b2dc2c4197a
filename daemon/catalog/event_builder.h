/* Gathers an event's parts, one for each PMU that it counts on, even once it has a reason. */
#pragma once

#include "daemon/catalog/resolver.h"
#include "daemon/catalog/selection.h"

struct event_builder {
    struct resolver *resolver;
    struct selected_event *event;
    const struct event_name *name;
    /* A provider fills this in instead, if the name is a category or a metric. */
    struct resolved_definition *resolved;
    /* A PMU that can count it, and the first that cannot, with why. */
    const struct pmu *able;
    const struct pmu *unable;
    const char *reason;
};

#define LOOKUP_FAIL(error, ...) (error_set(error, __VA_ARGS__), LOOKUP_FAILED)
#define LOOKUP_FAIL_MEMORY(error) ((void)FAIL_MEMORY(error), LOOKUP_FAILED)

/* These give LOOKUP_FOUND or LOOKUP_FAILED, for a provider to return. */
enum lookup event_builder_add_part(struct event_builder *builder, const struct pmu *pmu,
                                   struct event_code code, struct error *error);
/* The same for an event with its unit, its counters and its refusal. */
enum lookup event_builder_add_alias(struct event_builder *builder, const struct pmu *pmu,
                                    const struct pmu_alias *alias, struct error *error);
PRINTF_LIKE(3, 4)
enum lookup event_builder_refuse(struct event_builder *builder, struct error *error,
                                 const char *format, ...);
/* `unit` may be NULL or empty. */
enum lookup event_builder_set_unit(struct event_builder *builder, const char *unit, double scale,
                                   struct error *error);
enum lookup event_builder_finish(struct event_builder *builder, struct error *error);

/* Notes that one of its PMUs cannot count it. `reason` is a constant text. */
void event_builder_note_unable(struct event_builder *builder, const struct pmu *pmu,
                               const char *reason);
