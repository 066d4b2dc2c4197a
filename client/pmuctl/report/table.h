/* Results for people. */
#pragma once

#include "client/names/cgroup_names.h"
#include "client/pmuctl/report/lines.h"
#include "client/pmuctl/table.h"

/* Keeps the columns in line from one interval to the next. It starts zeroed. */
struct table_report {
    struct table_column columns[TABLE_MAX_COLUMNS];
    struct table table;
    struct cgroup_names names;
};

/* `subject` is what is counted: "all CPUs". */
void table_report_print(struct table_report *report, const struct lines *lines, const char *subject,
                        struct output *output);
void table_report_free(struct table_report *report);
