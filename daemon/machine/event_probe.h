/* Asks the kernel about one event, with test opens that take no counter, and remembers the answer.
 */
#pragma once

#include "daemon/machine/pmu.h"

enum event_probe_depth {
    /* Whether the kernel accepts the event. */
    EVENT_PROBE_ACCEPTANCE,
    /* Also which counters it can use. */
    EVENT_PROBE_CONSTRAINTS,
};

struct event_probe {
    const struct pmu *pmu;
    struct event_code code;
    /* 0, or the negative errno that it was refused with. */
    int status;
    /* How many of it fit in one group, if `measured`; 0 if one takes several counters. */
    unsigned copies;
    bool measured;
    /*
     * If it is limited to some general counters: which, or else 0. The driver does not tell their
     * numbers, so these only overlap with other events' as the real ones do.
     */
    counter_mask counters;
};

/* Fails only for a fault. */
bool event_probe(const struct pmu *pmu, const struct event_code *code, enum event_probe_depth depth,
                 struct event_probe *out, struct error *error);
