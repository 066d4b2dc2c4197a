#pragma once

#include "client/lib/request.h"

/* Appends the parameters of session.open. A spec that lacked memory fails the buffer. */
void spec_write(const struct pmud_spec *spec, struct buffer *out);
