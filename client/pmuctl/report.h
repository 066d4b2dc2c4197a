/* Prints a run's readings as a table, as CSV or as JSON. */
#pragma once

#include "client/pmuctl/command.h"

struct report {
    struct context *context;
    /* What is counted, for the heading: "all CPUs". */
    struct buffer subject;
    size_t readings;
    /* The sum of the intervals so far. */
    double elapsed_s;
    struct table_column columns[TABLE_MAX_COLUMNS];
    struct table table;
    /* Notes are repeated only when they change. */
    struct buffer notes;
};

/* A report starts with its context, and zeroes. */
bool report_print(struct report *report, const struct pmud_reading *reading);
void report_free(struct report *report);
