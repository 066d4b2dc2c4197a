/*
 * A PMU's own words: its `format` and `events` folders, or a model's table in their place. A
 * client's text is only ever compared with the entries of a folder, and never becomes part of a
 * path.
 */
#pragma once

#include "daemon/machine/pmu.h"
#include "daemon/machine/sysfs.h"
#include "events/name.h"

/* An entry of a PMU's `events` folder. */
struct pmu_alias {
    struct event_code code;
    /* Empty for a plain count. A count times `scale` is in this unit. */
    char unit[32];
    double scale;
    /* The general counters that it is limited to, or 0. */
    counter_mask counters;
    /* A term that the user has to give, or empty. */
    char open_term[32];
    /* Why it cannot be counted, or NULL. */
    const char *refusal;
};

bool pmu_visit_aliases(const struct pmu *pmu, name_visitor *visit, void *context,
                       struct error *error);
/* `file` is our own text, or came from a visit. */
enum lookup pmu_read_alias(const struct pmu *pmu, const char *file, struct pmu_alias *out,
                           struct error *error);
/* From terms such as "event=0x3c,umask=1". Those that the PMU does not take give a `refusal`. */
bool pmu_make_alias(const struct pmu *pmu, const char *terms, double scale, const char *unit,
                    struct pmu_alias *out, struct error *error);
enum lookup pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *out,
                           struct error *error);
/* Sets one of the PMU's terms, or config, config1 or config2. ERROR_INVALID if it is too large. */
enum lookup pmu_apply_term(const struct pmu *pmu, const struct event_term *term,
                           struct event_code *code, struct error *error);
bool pmu_visit_terms(const struct pmu *pmu, name_visitor *visit, void *context,
                     struct error *error);
