/* One event, metric or metric group of perf's tables, in pmud's terms. */
#pragma once

#include <jansson.h>

#include "base/error.h"

enum entry_kind { ENTRY_EVENT, ENTRY_METRIC, ENTRY_GROUP };

/* It owns its texts. Those that do not apply are NULL. */
struct table_entry {
    enum entry_kind kind;
    char *name;
    char *description;
    /* The PMU's name without its number, or NULL for any core. "a,b" stands for "aN_bM". */
    char *pmu;
    /* A regular expression that the PMU's `identifier` in sysfs has to fit. */
    char *compat;
    /* An event's terms, such as "event=0x3c,umask=0x1", or a metric's expression in SYNTAX_PERF. */
    char *definition;
    /* A count or a value times `scale` is in this unit. */
    char *unit;
    double scale;
    /* The general counters that the vendor allows an event, one bit each, or 0 if it does not say.
     */
    uint32_t counters;
    /* The vendor's figure for the cycles that an event holds up retirement, or NaN. */
    double mean_latency;
    /* A metric's file and its place there, since its expression is checked only when it is used. */
    char *origin;
    /* Why it cannot be used: its file, its place there, and the cause. */
    char *problem;
    /* A group's metrics, ending with NULL. The names are those metrics' own. */
    const char **members;
    size_t member_count;
};

/*
 * Fills in an event or a metric, all but its `kind`, `name`, `origin` and `problem`. Fails with
 * ERROR_INVALID and the field at fault. The errors that perf's tables are known to have are put
 * right.
 */
bool table_entry_parse(struct table_entry *entry, json_t *fields, struct error *error);
void table_entry_clear(struct table_entry *entry);

/* Whether it is for a core PMU, or else for the PMU of that name. */
bool table_entry_is_for_cores(const struct table_entry *entry);
bool table_entry_fits_pmu(const struct table_entry *entry, const char *pmu_name);
