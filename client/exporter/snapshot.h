/* What one scrape learned from the daemon. */
#pragma once

#include <pmud.h>

struct snapshot {
    /* Why the daemon did not answer, or NULL. If it did not, there are no sessions. */
    const struct pmud_error *failure;
    size_t count;
    /* For each session: its label, and a reading or else NULL and the cause. */
    char **labels;
    struct pmud_reading **readings;
    struct pmud_error *errors;
};
