/* Prints results in the format that the options choose, once or for each interval. */
#pragma once

#include "client/pmuctl/report/lines.h"
#include "client/pmuctl/report/table.h"

/* Set the members up to `subject`, and zero the rest. */
struct report {
    const struct options *options;
    struct output *output;
    /* The events that were asked for, in their order. */
    const struct report_event *events;
    size_t event_count;
    /* Whether --exact could be added to the command line. */
    bool can_be_exact;
    /* What is counted, for the heading: "all CPUs". */
    struct buffer subject;
    /* The sum of the intervals so far. */
    double clock_s;
    size_t prints;
    struct table_report table;
    /* Notes are repeated only when they change. */
    struct buffer notes;
};

/* Sends the output where the options say. `default_fd` is for a table. Call it once. */
bool report_open(struct report *report, int default_fd);
bool report_print(struct report *report, const struct results *results, enum span span);
void report_free(struct report *report);
