/* --exact: runs the command as often as it takes to count every event without multiplexing. */
#pragma once

#include "client/pmuctl/stat/run.h"

/* Set `runner`, and zero the rest. What one measurement learns of the counters helps the next. */
struct exact {
    struct runner *runner;
    /* How many metrics, groups and events that need counters a run may have. 0 for any number. */
    size_t limit;
};

bool exact_measure(struct exact *exact, struct results *results);
