#pragma once

#include "client/pmuctl/command.h"

/* Prints one of the findings of daemon.diagnose, with its cause and remedy. */
void print_finding(struct output *output, const json_t *finding);
