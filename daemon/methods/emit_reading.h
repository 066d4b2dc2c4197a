#pragma once

#include "daemon/catalog/selection.h"
#include "daemon/session/reading.h"

/* The words for `enum reading_by`, in its order, and then NULL. */
extern const char *const reading_by_names[];

/* Writes the reading's members into an object that the caller opens and closes. */
void emit_reading(struct buffer *out, const struct reading *reading);
/* Writes "unsupported": the reason for each event that cannot be counted. */
void emit_unsupported(struct buffer *out, const struct selection *selection);
