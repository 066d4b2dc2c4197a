/*
 * The daemon's side. It talks to the daemon only when asked for a snapshot, and that is also when
 * it notices a reload or reconnects.
 */
#pragma once

#include "client/exporter/plan.h"

/* What one scrape learned. */
struct snapshot {
    /* Why the daemon did not answer, or NULL. If it did not, there are no sessions. */
    const struct pmud_error *failure;
    /* Why the daemon refused its latest reload, or NULL. */
    const char *reload_error;
    size_t count;
    /* For each session: its label, and a reading or else NULL and the cause. */
    char **labels;
    struct pmud_reading **readings;
    struct pmud_error *errors;
};

/* Set `options`, and zero the rest. */
struct collector {
    const struct options *options;
    struct pmud *daemon;
    /* The daemon's name for the bridge's own session, or NULL. */
    char *own_session;
    struct plan plan;
    struct pmud_listing *listing;
    struct pmud_error failure;
    int64_t deadline_ms;
    unsigned timeouts;
};

/* Takes no longer than the options' timeout. The snapshot lasts until the next call. */
struct snapshot collector_collect(struct collector *collector);
/* After a snapshot: why the daemon would not open the bridge's own session, or NULL. */
const struct pmud_error *collector_refusal(const struct collector *collector);
/* Frees all that it holds. It may collect again. */
void collector_disconnect(struct collector *collector);
