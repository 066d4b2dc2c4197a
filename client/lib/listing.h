#pragma once

#include "client/lib/document.h"

/* From the result of session.list, which may be NULL or of any shape. Keeps the document. */
struct pmud_listing *listing_parse(struct document *document, const struct node *result,
                                   struct pmud_error *error);
