/* Checks a request against the client's rights and the machine, before anything is opened. */
#pragma once

#include "daemon/session/session.h"
#include "daemon/source/source.h"

/* Also gives a reason to the events that the target rules out. */
bool admit_request(const struct sources *sources, const struct session_request *request,
                   struct error *error);
