/* The text of one call, or of a batch of them. Failures wait for request_finish(). */
#pragma once

#include "base/buffer.h"
#include "client/lib/failure.h"

struct request {
    struct buffer text;
    bool is_batch;
    /* The calls have consecutive ids. */
    uint64_t first_id;
    size_t count;
};

/* Adds a call, and leaves the caller to append its parameters as one JSON value. */
void request_add(struct request *request, const char *method);
bool request_finish(struct request *request, struct pmud_error *error);

/* Appends a JSON string. */
void append_quoted(struct buffer *out, const char *text, size_t length);
/* Appends `before`, which is JSON text, and then `text` as a JSON string, or null. */
void append_member(struct buffer *out, const char *before, const char *text);
/* Appends the parameters of session.read. */
void append_query(struct buffer *out, const struct pmud_query *query);
/* Appends those of session.open, but not the closing brace. A lack of memory fails the buffer. */
void append_spec(struct buffer *out, const struct pmud_spec *spec);
/*
 * Opens a pidfd for each of the spec's processes or threads, up to PROTO_PIDFDS_MAX, and returns
 * how many. Returns 0, with errno set and none left open, if it cannot open them all.
 */
size_t spec_open_pidfds(const struct pmud_spec *spec, int *pidfds);
