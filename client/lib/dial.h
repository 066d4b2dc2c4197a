/* Reaching the daemon's socket, and saying why when that fails. */
#pragma once

#include "client/lib/deadline.h"
#include "client/lib/failure.h"

/* A connected socket, or -1. */
int dial(const char *path, struct deadline deadline, struct pmud_error *error);
