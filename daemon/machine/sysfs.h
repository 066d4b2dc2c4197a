/*
 * Reads sysfs, and a PMU's own words in it. A client's text is only ever compared with the entries
 * of a folder, and never becomes part of a path.
 */
#pragma once

#include "daemon/machine/machine.h"
#include "events/name.h"

enum lookup { LOOKUP_FAILED, LOOKUP_MISSING, LOOKUP_FOUND };

/* Returns false, with the error set, to end the visit. */
typedef bool name_visitor(void *context, const char *name, struct error *error);

/* A missing file leaves `out` empty. */
PRINTF_LIKE(4, 5)
enum lookup sysfs_read(struct kernel *kernel, struct buffer *out, struct error *error,
                       const char *format, ...);
/* These two leave `out` alone if the file is missing or holds something else. */
PRINTF_LIKE(4, 5)
enum lookup sysfs_read_number(struct kernel *kernel, long *out, struct error *error,
                              const char *format, ...);
PRINTF_LIKE(4, 5)
enum lookup sysfs_read_cpus(struct kernel *kernel, struct cpuset *out, struct error *error,
                            const char *format, ...);
/* Visits the entries in the order of their names. */
PRINTF_LIKE(5, 6)
enum lookup sysfs_list(struct kernel *kernel, name_visitor *visit, void *context,
                       struct error *error, const char *format, ...);

/* An entry of a PMU's `events` folder. */
struct pmu_alias {
    struct event_code code;
    /* Empty for a plain count. A count times `scale` is in this unit. */
    char unit[32];
    double scale;
    /* A term that the user has to give, or empty. */
    char open_term[32];
    /* Why it cannot be counted, or NULL. */
    const char *refusal;
};

struct pmu_state;

bool pmu_visit_aliases(const struct pmu *pmu, name_visitor *visit, void *context,
                       struct error *error);
/* `file` is our own text, or came from a visit. */
enum lookup pmu_read_alias(const struct pmu_state *pmu, const char *file, struct pmu_alias *out,
                           struct error *error);
enum lookup pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *out,
                           struct error *error);
/* Sets one of the PMU's terms, or config, config1 or config2. ERROR_INVALID if it is too large. */
enum lookup pmu_apply_term(const struct pmu *pmu, const struct event_term *term,
                           struct event_code *code, struct error *error);
bool pmu_visit_terms(const struct pmu *pmu, name_visitor *visit, void *context,
                     struct error *error);
