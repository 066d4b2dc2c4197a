#pragma once

#include "client/lib/document.h"

/* The reading keeps the document. `body` may be NULL or of any shape, and is then refused. */
struct pmud_reading *reading_parse(struct document *document, const struct node *body,
                                   struct pmud_error *error);
