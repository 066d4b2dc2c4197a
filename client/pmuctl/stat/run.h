/* One run of the command, or one span of counting if there is none. */
#pragma once

#include "client/pmuctl/report/report.h"
#include "client/pmuctl/stat/sessions.h"

/* What lasts from one run to the next. Set the first three and `sessions`, and zero the rest. */
struct runner {
    struct context *context;
    const struct request *request;
    struct report *report;
    /* Those of the latest run. */
    struct sessions sessions;
    struct child child;
    unsigned runs;
    /* A signal has cut the latest run short, and asks for no more. */
    bool told_to_end;
};

/*
 * Adds the run's counts to `results`, and the times if they are the first there. With -I it prints
 * each interval, and adds the whole only for --summary.
 */
bool run_once(struct runner *runner, const struct plan *plan, struct results *results);
