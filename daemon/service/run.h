/* The daemon as a process: its socket, its privilege, its signals and its log. */
#pragma once

#include "daemon/service/daemon.h"

/* Serves until SIGTERM or SIGINT. Of the options it reads the socket's path and the file's. */
bool run_daemon(const struct daemon_options *options, struct error *error);
/* Checks the file. It needs no privilege, and disturbs neither a socket nor a counter. */
bool run_check(const struct daemon_options *options, struct error *error);
