/* What the files of this folder share: the means to look up names on one machine. */
#pragma once

#include "daemon/catalog/definitions.h"
#include "daemon/machine/encode.h"
#include "daemon/machine/sysfs.h"

struct resolver {
    struct machine *machine;
    const struct model *model;
    const struct definitions *definitions;
    enum encode_effort effort;
    /* Sysfs has been searched for new PMUs, which once in a call is enough. */
    bool searched;
    /* After a failure, the innermost category or metric that was being unfolded, or NULL. */
    const struct definition *unfolding;
};

/* catalog.c: `model` may be NULL, for this machine. */
bool resolver_init(struct resolver *resolver, struct catalog *catalog, const char *model,
                   enum encode_effort effort, struct error *error);

/* resolve.c */

/* The category or metric that a name stands for, unless an event comes before it. */
const struct definition *resolve_definition(const struct resolver *resolver, const char *name);
/* Fills in all but the event's name. It has to be cleared whatever the outcome. */
enum lookup resolve_event(struct resolver *resolver, const struct event_name *name,
                          struct selected_event *out, struct error *error);

/* parts.c: an event in the making. It goes on taking parts after it has a reason. */

struct draft {
    struct resolver *resolver;
    struct selected_event *event;
    /* Without the suffix. */
    const char *name;
    enum event_mode mode;
    /* A PMU that can count it, and the first that cannot. */
    const struct pmu *able;
    const struct pmu *unable;
    const char *reason;
};

bool draft_add_part(struct draft *draft, const struct pmu *pmu, struct event_code code,
                    struct error *error);
/* Notes that one of its PMUs cannot count it. `reason` is a constant text. */
void draft_note_unable(struct draft *draft, const struct pmu *pmu, const char *reason);
/* Sets the whole event's reason. */
PRINTF_LIKE(3, 4)
bool draft_refuse(struct draft *draft, struct error *error, const char *format, ...);
/* `unit` may be NULL or empty. */
bool draft_set_unit(struct draft *draft, const char *unit, double scale, struct error *error);
bool draft_finish(struct draft *draft, struct error *error);

static inline enum lookup found_if(bool succeeded)
{
    return succeeded ? LOOKUP_FOUND : LOOKUP_FAILED;
}

/* pmu_names.c */

/* "pmu/term=value,.../" */
enum lookup resolve_pmu_event(struct draft *draft, const char *name, struct error *error);
/* An entry of some PMU's `events` folder, without the PMU's name. */
enum lookup resolve_bare_alias(struct draft *draft, const char *name, struct error *error);
/* The length of a PMU's name without the number of its box: that of "uncore_imc" for its "_1". */
size_t pmu_family_length(const struct pmu *pmu);

/* select.c */
struct selection *select_names(struct resolver *resolver, const char *const *names, size_t count,
                               struct error *error);
void selected_event_clear(struct selected_event *event);

/* names.c */

struct known_name {
    enum catalog_kind kind;
    const char *name;
    const char *description;
    /* It is one of libpfm4's thousands, which are too many to try one by one. */
    bool from_libpfm;
    /* Another name for it, or NULL. */
    const char *alias;
};

typedef bool known_name_visitor(void *context, const struct known_name *name, struct error *error);

bool visit_known_names(const struct resolver *resolver, unsigned kinds, known_name_visitor *visit,
                       void *context, struct error *error);
/* Sets ERROR_UNKNOWN_EVENT with near names, and is false. */
bool fail_unknown_name(const struct resolver *resolver, const char *name, struct error *error);
