#pragma once

#include "client/lib/message.h"

/* From the result of session.list, which may be absent or of any shape. */
struct pmud_listing *listing_parse(struct message result, struct pmud_error *error);
