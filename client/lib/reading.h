#pragma once

#include "client/lib/message.h"

/* `body` may be absent or of any shape, and is then refused. The reading outlives its text. */
struct pmud_reading *reading_parse(struct message body, struct pmud_error *error);
