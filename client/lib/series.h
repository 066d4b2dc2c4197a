#pragma once

#include "client/lib/message.h"

/* A total, and an array with a value for each key. Either may be absent. */
struct column {
    const json_t *total;
    const json_t *by_key;
};

/* It borrows from its reading's tree. */
struct pmud_series {
    const char *name;
    const json_t *body;
    struct column status;
    struct column value;
    struct column enabled;
    struct column running;
    /* The values as the daemon wrote them. */
    char *total_text;
    char **texts;
};

/* From a member of `counters` or `metrics`. Call series_free() after a failure too. */
bool series_parse(struct pmud_series *series, const char *name, struct message body,
                  size_t key_count, struct pmud_error *error);
void series_free(struct pmud_series *series);
