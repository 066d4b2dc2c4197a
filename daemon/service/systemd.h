/* Socket activation and readiness. In a build without libsystemd there is neither. */
#pragma once

#include "base/error.h"

/* Gives the listening socket that the service manager passed, or -1 if it passed none. */
bool systemd_take_socket(int *socket, struct error *error);
/* Sends a state such as "READY=1". */
void systemd_notify(const char *state);
