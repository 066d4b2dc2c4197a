#pragma once

#include "client/lib/document.h"

/* A total, and the first of its values by key. Either may be NULL. */
struct column {
    const struct node *total;
    const struct node *by_key;
};

struct pmud_series {
    const char *name;
    const char *unit;
    const char *reason;
    const struct node *raw;
    const struct node *error;
    size_t key_count;
    struct column status;
    struct column value;
    struct column enabled;
    struct column running;
};

/* From a member of `counters` or `metrics`. False if it is malformed. */
bool series_parse(struct pmud_series *series, const struct node *name, size_t key_count);
